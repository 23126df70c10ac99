"""Moves the rows that a mask chooses between an array, where they are spread, and a packed list.

A row is what one bit stands for: an element, or all of the array's axes after the mask's. Long rows
are copied run by run. For short ones, each block of bits takes the way that suits its density.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from codes cimport DType, itemsize_of
from core.call.view cimport View, divide_up, magnitude, shifted
from core.filter.hits cimport (
    Block, Hits, count_first, find_bit, hits_before, may_overrun, next_block, no_block,
    share_blocks,
)
from core.filter.sequence cimport (
    LISTS, SMALLEST_CAPACITY, Reader, Sequence, address_of, copy_range, make_sequence, read,
    start_reader,
)
from core.run.dispatch cimport active_kernels
from core.run.pool cimport WorkCursor, parallel_for, take_items
from core.run.staging cimport Scratch, thread_scratch
from kernels.filter_table cimport (
    BLOCK_WORDS, OVERRUN, WORD_BITS, FilterKernels, LaneKernel, ListedRows,
)


cdef enum:
    LONG_ROW = SMALLEST_CAPACITY // WORD_BITS  # elements; a word of shorter rows can be staged
    LONG_LINE = 64  # rows
    TINY = 256  # elements


cdef struct Job:
    const Hits* hits
    bint gathers
    DType dtype  # of the side that is written
    bint casts  # a gather does so, and then reads everything through its Reader
    char* packed  # where the result of a gather starts, or the values of a scatter
    int64_t row_length, row_bytes  # the bytes are those of the side that is written
    Sequence array, values  # only a scatter has values
    # The rest is for short rows. Each is some parts of adjacent elements.
    Sequence rows  # the first element of each
    int64_t part_count, part_bytes
    int64_t part_offsets[LONG_ROW]


cdef bint start_job_reader(Reader* reader, const Job* job) noexcept nogil:
    """A gather without a cast swaps bytes afterwards, when there are fewer."""
    return start_reader(reader, &job.array if job.gathers else &job.values, job.dtype,
                        job.array.view.byte_swapped and not job.casts)


cdef inline void finish_gather(const Job* job, int64_t first, int64_t count) noexcept nogil:
    cdef int64_t itemsize = job.array.itemsize
    if job.gathers and job.array.view.byte_swapped and not job.casts:
        active_kernels().swap_bytes[itemsize](job.packed + first * itemsize, count)


cdef void move_run(const Job* job, Reader* reader, int64_t spread, int64_t packed,
                   int64_t count) noexcept nogil:
    """Moves `count` elements, which start at these places in the two sequences."""
    cdef int64_t itemsize = itemsize_of(job.dtype), stop = spread + count
    cdef Scratch* scratch = reader.scratch
    while spread < stop:
        count = min(stop - spread, reader.capacity)
        if not job.gathers:
            copy_range(&job.array, spread, count, read(reader, packed, count), False, scratch)
        elif job.casts:
            memcpy(job.packed + packed * itemsize, read(reader, spread, count), count * itemsize)
        else:
            copy_range(&job.array, spread, count, job.packed + packed * itemsize, True, scratch)
        finish_gather(job, packed, count)
        spread += count
        packed += count


# ---- Long rows ----

cdef void move_long_rows(const void* context, WorkCursor* cursor) noexcept nogil:
    """The items are the array's elements, so that threads can share even one row."""
    cdef const Job* job = <const Job*>context
    cdef int64_t length = job.row_length, first, stop, stop_row, row, run_stop, packed, start, count
    cdef Reader reader
    if not start_job_reader(&reader, job):
        return
    while take_items(cursor, &first, &stop):
        stop_row = divide_up(stop, length)
        row = find_bit(job.hits, True, first // length, stop_row)
        packed = hits_before(job.hits, row) * length + max(first - row * length, <int64_t>0)
        while row < stop_row:
            run_stop = find_bit(job.hits, False, row, stop_row)
            start = max(row * length, first)
            count = min(run_stop * length, stop) - start
            reader.stop = (start if job.gathers else packed) + count
            move_run(job, &reader, start, packed, count)
            packed += count
            row = find_bit(job.hits, True, run_stop, stop_row)


# ---- Short rows ----

cdef void find_parts(Job* job, const View* array) noexcept nogil:
    cdef int64_t count = 1, size = job.array.itemsize, i
    cdef int axis
    job.part_offsets[0] = 0
    for axis in reversed(range(job.hits.rank, array.rank)):
        if count == 1 and array.strides[axis] == size:
            size *= array.shape[axis]
        else:
            for i in range(count, count * array.shape[axis]):
                job.part_offsets[i] = job.part_offsets[i - count] + array.strides[axis]
            count *= array.shape[axis]
    job.part_count, job.part_bytes = count, size


cdef inline void move_listed(const Job* job, const ListedRows* rows) noexcept nogil:
    if job.gathers:
        active_kernels().filter.take(rows)
    else:
        active_kernels().filter.put(rows)


cdef void move_adjacent_rows(const Job* job, const Block* block, char* spread, char* packed,
                             int64_t* indices) noexcept nogil:
    cdef const FilterKernels* kernels = &active_kernels().filter
    cdef int64_t size = job.row_bytes
    cdef LaneKernel by_vectors = NULL
    if size <= 8 and block.count > size * block.word_count and may_overrun(block):
        by_vectors = kernels.compress[size] if job.gathers else kernels.expand[size]
    if by_vectors != NULL:
        by_vectors(block.words, block.word_count, spread, packed)
        return
    kernels.list_hits(block.words, block.word_count, block.count, 0, indices)
    cdef ListedRows rows = ListedRows(spread, packed, indices, block.count, size, size, size, True)
    move_listed(job, &rows)


cdef void list_offsets(const Block* block, const View* rows, int64_t* offsets) noexcept nogil:
    """In bytes. There must be room for two more lists after this one."""
    cdef const FilterKernels* kernels = &active_kernels().filter
    cdef int64_t* coordinates = offsets + block.count
    cdef int64_t* indices = coordinates + block.count
    cdef int64_t first = block.first, count = block.count, extent, stride, i
    cdef int axis
    kernels.list_hits(block.words, block.word_count, count, 0, indices)
    memset(offsets, 0, count * sizeof(int64_t))
    for axis in reversed(range(rows.rank)):
        extent, stride = rows.shape[axis], rows.strides[axis]
        kernels.divide(indices, count, first % extent, extent, coordinates, 1)
        first //= extent
        for i in range(count):
            offsets[i] += coordinates[i] * stride


cdef void move_parts(const Job* job, ListedRows rows) noexcept nogil:
    """`rows` describes the first part of each."""
    cdef char* spread = rows.spread
    cdef int64_t part
    for part in range(job.part_count):
        rows.spread = spread + job.part_offsets[part]
        move_listed(job, &rows)
        rows.packed += job.part_bytes


cdef void move_strided_rows(const Job* job, const Block* block, char* packed,
                            int64_t* indices) noexcept nogil:
    """Line by line, where a line is the mask's last axis. Short lines would take too many calls."""
    cdef const View* view = &job.rows.view
    cdef int64_t extent = view.shape[view.rank - 1], step = view.strides[view.rank - 1]
    cdef int64_t done = 0, position, line_stop
    cdef ListedRows rows = ListedRows(
        view.data, packed, indices, block.count, job.part_bytes, 1, job.row_bytes, False)
    if view.rank > 1 and extent < LONG_LINE:
        list_offsets(block, view, indices)
        move_parts(job, rows)
        return
    active_kernels().filter.list_hits(block.words, block.word_count, block.count, 0, indices)
    rows.spread_step, rows.has_runs = step, step == job.part_bytes == job.row_bytes
    while done < block.count:
        position = block.first + indices[done]
        line_stop = min(indices[done] + extent - position % extent, block.size)
        rows.spread = shifted(address_of(view, position), -indices[done] * step)
        rows.packed, rows.indices = packed + done * job.row_bytes, indices + done
        rows.count = count_first(block.words, line_stop) - done
        move_parts(job, rows)
        done += rows.count


cdef inline bint pays_to_stage(const Job* job, const Block* block) noexcept nogil:
    """Whether to gather from a copy of the whole block, as the movers make that with vectors."""
    cdef const View* rows = &job.rows.view
    if not job.gathers or 4 * block.count < block.size:
        return False
    if job.row_length > 1:
        return job.part_count > 1
    return rows.rank > 1 or magnitude(rows.strides[0]) <= 4 * job.row_bytes


cdef void move_block(const Job* job, Reader* reader, const Block* block) noexcept nogil:
    cdef int64_t length = job.row_length, spread = block.first * length
    cdef int64_t first = block.before * length, count = block.count * length
    cdef int64_t* indices = <int64_t*>reader.scratch.buffers[<int>LISTS]
    reader.stop = (block.range_stop if job.gathers else block.hits_stop) * length
    if block.count == block.size:
        move_run(job, reader, spread, first, count)
        return
    cdef char* packed = (
        job.packed + block.before * job.row_bytes if job.gathers else read(reader, first, count))
    if job.casts or (not job.array.is_dense and pays_to_stage(job, block)):
        move_adjacent_rows(job, block, read(reader, spread, block.size * length), packed, indices)
    elif job.array.is_dense:
        move_adjacent_rows(job, block, job.array.view.data + block.first * job.row_bytes, packed,
                           indices)
    else:
        move_strided_rows(job, block, packed, indices)
    finish_gather(job, first, count)


cdef void move_short_rows(const void* context, WorkCursor* cursor) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Block block = no_block()
    cdef int64_t words = BLOCK_WORDS
    cdef Reader reader
    if not start_job_reader(&reader, job):
        return
    if reader.stages or job.part_count > 1:  # the parts of a block's rows should stay in cache
        words = min(words, LONG_ROW // job.row_length)
    while next_block(job.hits, cursor, words, &block):
        move_block(job, &reader, &block)


# ---- Both directions ----

cdef inline bint is_plain(const View* view, DType dtype) noexcept nogil:
    return view.rank == 1 and view.dtype == dtype and not view.byte_swapped


cdef bint move_if_tiny(const Job* job) noexcept nogil:
    """As one list. Handing out blocks would take longer than the work."""
    cdef const Hits* hits = job.hits
    cdef const View* array = &job.array.view
    cdef int64_t indices[TINY + OVERRUN]
    if not (hits.size * job.row_length <= TINY and is_plain(array, job.dtype)
            and (job.array.is_dense or job.row_length == 1)
            and (job.gathers or job.values.is_dense and is_plain(&job.values.view, job.dtype))):
        return False
    active_kernels().filter.list_hits(hits.words, divide_up(hits.size, WORD_BITS), hits.set_bits, 0,
                                      indices)
    cdef ListedRows rows = ListedRows(
        array.data, job.packed, &indices[0], hits.set_bits, job.row_bytes,
        job.row_length * array.strides[0], job.row_bytes, job.array.is_dense)
    move_listed(job, &rows)
    return True


cdef bint run_job(Job* job, const View* array) noexcept nogil:
    cdef const Hits* hits = job.hits
    cdef int axis
    job.row_length = 1
    for axis in range(hits.rank, array.rank):
        job.row_length *= array.shape[axis]
    job.row_bytes = job.row_length * itemsize_of(job.dtype)
    make_sequence(&job.array, array, array.rank)
    if hits.count == 0 or job.row_length == 0 or move_if_tiny(job):
        return True
    if thread_scratch() == NULL:
        return False
    cdef int64_t cycles = hits.size // 8 + hits.set_bits * (1 + job.row_bytes // 8)
    if job.row_length >= LONG_ROW:
        parallel_for(move_long_rows, job, sizeof(Job), hits.size * job.row_length, cycles,
                     hits.threading)
        return True
    make_sequence(&job.rows, array, hits.rank)
    find_parts(job, array)
    share_blocks(hits, move_short_rows, job, sizeof(Job), cycles)
    return True


cdef bint gather(const Hits* hits, const View* source, char* out, DType dtype) noexcept nogil:
    cdef Job job
    job.hits, job.gathers, job.packed = hits, True, out
    job.dtype, job.casts = dtype, dtype != source.dtype
    return run_job(&job, source)


cdef bint scatter(const Hits* hits, const View* target, const View* values) noexcept nogil:
    cdef Job job
    job.hits, job.gathers, job.dtype, job.casts = hits, False, target.dtype, False
    job.packed = values.data
    make_sequence(&job.values, values, values.rank)
    return run_job(&job, target)
