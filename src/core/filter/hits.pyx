"""Turns a mask into bits and counts them, and then hands them to the threads block by block."""

from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free, malloc

from codes cimport is_float, itemsize_of
from core.call.view cimport View, divide_up, element_count
from core.filter.sequence cimport Reader, Sequence, make_sequence, read, start_reader
from core.run.dispatch cimport active_kernels
from core.run.pool cimport Task, Threading, WorkCursor, parallel_for, take_items
from core.run.staging cimport thread_scratch
from kernels.filter_table cimport WORD_BITS, FilterKernels
from machine cimport trailing_zeros_64


cdef enum:
    SMALLEST_SHARE_SHIFT = 6
    TINY_MASK = 256  # bytes


cdef struct Counting:
    Hits* hits
    uint64_t tested_bits
    Sequence mask


cdef inline int64_t word_count(const Hits* hits) noexcept nogil:
    return divide_up(hits.size, WORD_BITS)


# ---- Counting ----

cdef uint64_t tested_bits_of(const View* mask) noexcept nogil:
    """All but a float's sign, as -0 is false. Testing them needs no byte swap."""
    cdef uint64_t sign = 0x80
    if not mask.byte_swapped:
        sign <<= 8 * (itemsize_of(mask.dtype) - 1)
    return ~sign if is_float(mask.dtype) else ~<uint64_t>0


cdef void count_shares(const void* context, WorkCursor* cursor) noexcept nogil:
    cdef const Counting* job = <const Counting*>context
    cdef const FilterKernels* kernels = &active_kernels().filter
    cdef Hits* hits = job.hits
    cdef int64_t share_words = <int64_t>1 << hits.share_shift, first, stop, position, count, share
    cdef Reader reader
    if not start_reader(&reader, &job.mask, job.mask.view.dtype, job.mask.view.byte_swapped):
        return
    while take_items(cursor, &first, &stop):
        position = first * share_words * WORD_BITS
        reader.stop = min(stop * share_words * WORD_BITS, hits.size)
        while position < reader.stop:
            count = min(reader.stop - position, reader.capacity)
            kernels.to_bits[job.mask.itemsize](read(&reader, position, count), count,
                                               job.tested_bits, hits.words + position // WORD_BITS)
            position += count
        for share in range(first, stop):
            hits.before_share[share + 1] = kernels.count_bits(
                hits.words + share * share_words,
                min(share_words, word_count(hits) - share * share_words))


cdef bint count_in_shares(Hits* hits, const Counting* job) noexcept nogil:
    cdef int64_t shares, share, cycles = hits.size * job.mask.itemsize // 16
    if word_count(hits) > INLINE_WORDS:
        hits.words = <uint64_t*>malloc(word_count(hits) * sizeof(uint64_t))
    if hits.words == NULL or thread_scratch() == NULL:
        return False
    while word_count(hits) > <int64_t>MAX_SHARES << hits.share_shift:
        hits.share_shift += 1
    shares = (word_count(hits) - 1 >> hits.share_shift) + 1
    if not job.mask.is_dense:
        cycles += hits.size
    parallel_for(count_shares, job, sizeof(Counting), shares, cycles, hits.threading)
    for share in range(shares):
        hits.before_share[share + 1] += hits.before_share[share]
    hits.set_bits = hits.before_share[shares]
    return True


cdef inline void pack_if_tiny(Sequence* mask, char* room) noexcept nogil:
    """Makes a short line of strided bytes dense. Planning their copy would take longer."""
    cdef View* view = &mask.view
    cdef const char* data = view.data
    cdef int64_t size = view.shape[0], stride = view.strides[0], i
    if mask.is_dense or view.rank > 1 or mask.itemsize > 1 or size > TINY_MASK:
        return
    for i in range(size):
        room[i] = data[i * stride]
    view.data, view.strides[0], mask.is_dense = room, 1, True


cdef bint count_hits(Hits* hits, const View* mask, bint finds_rows,
                     Threading threading) noexcept nogil:
    cdef const FilterKernels* kernels = &active_kernels().filter
    cdef Counting job
    cdef char room[TINY_MASK]
    cdef int64_t repeats = 1
    cdef int rank = mask.rank
    while finds_rows and rank and (mask.shape[rank - 1] == 1 or mask.strides[rank - 1] == 0):
        rank -= 1
        repeats *= mask.shape[rank]
    job.hits, job.tested_bits = hits, tested_bits_of(mask)
    make_sequence(&job.mask, mask, rank)
    hits.threading, hits.rank, hits.size = threading, rank, element_count(&job.mask.view)
    hits.words, hits.share_shift, hits.before_share[0] = hits.inline_words, SMALLEST_SHARE_SHIFT, 0
    if hits.size == 0 or repeats == 0:
        hits.count = hits.set_bits = 0
        return True
    pack_if_tiny(&job.mask, room)
    if job.mask.is_dense and hits.size < WORD_BITS << SMALLEST_SHARE_SHIFT:  # less than a share
        kernels.to_bits[job.mask.itemsize](job.mask.view.data, hits.size, job.tested_bits,
                                           hits.words)
        hits.set_bits = kernels.count_bits(hits.words, word_count(hits))
    elif not count_in_shares(hits, &job):
        return False
    hits.count = hits.set_bits * repeats
    return True


cdef void release_hits(Hits* hits) noexcept nogil:
    if hits.words != hits.inline_words:
        free(hits.words)


# ---- Reading the bits ----

cdef int64_t count_first(const uint64_t* words, int64_t bits) noexcept nogil:
    """How many of the first so many bits are set."""
    cdef int64_t count = active_kernels().filter.count_bits(words, bits // WORD_BITS)
    cdef uint64_t rest
    if bits % WORD_BITS:
        rest = words[bits // WORD_BITS] << WORD_BITS - bits % WORD_BITS
        count += active_kernels().filter.count_bits(&rest, 1)
    return count


cdef int64_t hits_before(const Hits* hits, int64_t position) noexcept nogil:
    cdef int64_t share = position // WORD_BITS >> hits.share_shift
    cdef int64_t word = share << hits.share_shift
    return hits.before_share[share] + count_first(hits.words + word, position - word * WORD_BITS)


cdef int64_t find_bit(const Hits* hits, bint value, int64_t position, int64_t stop) noexcept nogil:
    """The first bit from `position` on that has this value, or else `stop`."""
    cdef uint64_t word
    while position < stop:
        word = hits.words[position // WORD_BITS]
        word = (word if value else ~word) >> position % WORD_BITS
        if word:
            return min(position + trailing_zeros_64(word), stop)
        position += WORD_BITS - position % WORD_BITS
    return stop


cdef inline int item_shift(const Hits* hits) noexcept nogil:
    """Threads take single words, or whole shares if counting within one would take long."""
    return 0 if hits.share_shift == SMALLEST_SHARE_SHIFT else hits.share_shift


cdef void share_blocks(const Hits* hits, Task task, const void* job, size_t job_size,
                       int64_t cycles) noexcept nogil:
    """Runs a task that calls `next_block` until that returns False."""
    parallel_for(task, job, job_size, (word_count(hits) - 1 >> item_shift(hits)) + 1, cycles,
                 hits.threading)


cdef bint take_range(const Hits* hits, WorkCursor* cursor, Block* block) noexcept nogil:
    cdef int64_t item_bits = <int64_t>WORD_BITS << item_shift(hits), first, stop
    if not take_items(cursor, &first, &stop):
        return False
    block.first, block.range_stop = first * item_bits, min(stop * item_bits, hits.size)
    block.before = hits_before(hits, block.first)
    block.hits_stop = hits_before(hits, block.range_stop)
    return True


cdef bint next_block(const Hits* hits, WorkCursor* cursor, int64_t most_words,
                     Block* block) noexcept nogil:
    """Moves on to this thread's next block that has a hit."""
    block.first += block.size
    block.before += block.count
    while block.before == block.hits_stop:
        if not take_range(hits, cursor, block):
            return False
    while hits.words[block.first // WORD_BITS] == 0:
        block.first += WORD_BITS
    block.words = hits.words + block.first // WORD_BITS
    block.size = min(most_words * WORD_BITS, block.range_stop - block.first)
    block.word_count = divide_up(block.size, WORD_BITS)
    block.count = active_kernels().filter.count_bits(block.words, block.word_count)
    return True
