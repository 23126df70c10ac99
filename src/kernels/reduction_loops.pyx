"""The loops of any, all and count_nonzero. Each counts true bytes, and adds the counts to `out`.

Where `out` has a step of 0 a row gives one count. Otherwise its pitch is 0, and a column gives one.
`any` asks for a count above 0, and `all` for a count equal to the number of elements. Those
two stop once their answers are known, and so they search a long row instead of counting it.
"""

from libc.stdint cimport int8_t, int64_t
from libc.string cimport memchr, memset

from codes cimport ALL, ANY, COUNT_NONZERO, Operation
from kernels.loop cimport LoopArgs
from kernels.table cimport PIECE_BYTES, WINDOW_BYTES
from machine cimport SMALLEST_PAGE
from operands cimport FIRST_INPUT, OUT

include "elements.pxi"
include "describing.pxi"


cdef extern from "counting.h" nogil:
    ctypedef unsigned char byte_vector "whole_vector"  # its operators work on each byte

    byte_vector load_whole(const void* source)
    void store_whole(void* target, byte_vector bytes)
    byte_vector repeated_byte(int byte)
    byte_vector at_most(byte_vector bytes, byte_vector limits)
    byte_vector sum_within_lanes(byte_vector bytes, size_t width)
    byte_vector negated(byte_vector bytes)
    int64_t sum_of_bytes(byte_vector bytes)
    bint has_zero_byte(byte_vector bytes)
    bint has_true_byte(byte_vector bytes)
    void narrow_lanes(const void* pieces, size_t width, void* out)


cdef enum:
    MOST_ADDITIONS = 252  # of truth values to a byte, which must not overflow; a multiple of UNROLL
    BATCH = 4096  # counts that are made before they are added to `out`
    PREFETCHED_ROW_BYTES = 512  # from this length on, the CPU prefetches along a row
    FOLDED_BYTES = 3 * VECTOR_BYTES  # narrower rows are laid side by side until they fill this


cdef struct Plane:
    const u8* data
    int64_t columns, rows, pitch


# ---- From counts to `out` ----

cdef inline int64_t result_size(Operation operation) noexcept nogil:
    return sizeof(i64) if operation == COUNT_NONZERO else 1


cdef inline void add_count(char* out, int64_t count, int64_t if_all,
                           Operation operation) noexcept nogil:
    """`if_all` is what the count would be if all its elements were true."""
    if operation == ANY:
        out[0] |= count != 0
    elif operation == ALL:
        out[0] &= count == if_all
    else:
        (<i64*>out)[0] += count


cdef inline void add_counts(char* out, int64_t step, const u8* counts, int64_t length, u8 if_all,
                            Operation operation) noexcept nogil:
    cdef int64_t itemsize = result_size(operation), i
    if step == itemsize:  # the same loop, but with a constant step it is vectorised
        for i in range(length):
            add_count(out + i * itemsize, counts[i], if_all, operation)
    else:
        for i in range(length):
            add_count(out + i * step, counts[i], if_all, operation)


# ---- Searching a row for an element that decides `any` or `all` ----

cdef inline byte_vector merge(byte_vector x, byte_vector y, Operation operation) noexcept nogil:
    if operation == ANY:
        return x | y
    return at_most(x, y)


cdef inline bint decides(byte_vector bytes, Operation operation) noexcept nogil:
    return has_true_byte(bytes) if operation == ANY else has_zero_byte(bytes)


cdef inline bint search_row(const u8* row, int64_t length, Operation operation) noexcept nogil:
    """Of at least a vector. The last one may overlap the one before it."""
    cdef const u8* last = row + length - VECTOR_BYTES
    cdef byte_vector seen = load_whole(row)
    cdef int i
    while last - row >= UNROLL * VECTOR_BYTES:
        seen = load_whole(row)
        for i in range(1, UNROLL):
            seen = merge(seen, load_whole(row + i * VECTOR_BYTES), operation)
        if decides(seen, operation):
            return True
        row += UNROLL * VECTOR_BYTES
    while row < last:
        seen = merge(seen, load_whole(row), operation)
        row += VECTOR_BYTES
    return decides(merge(seen, load_whole(last), operation), operation)


cdef inline void search_rows(Plane plane, char* out, int64_t out_pitch,
                             Operation operation) noexcept nogil:
    cdef bint undecided = operation == ALL
    cdef int64_t row
    for row in range(plane.rows):
        if out[row * out_pitch] == undecided:
            out[row * out_pitch] = undecided ^ search_row(
                plane.data + row * plane.pitch, plane.columns, operation)


# ---- A count for each row ----

cdef inline int64_t rows_with_room(Plane plane, int64_t size) noexcept nogil:
    """How many of the first rows may be read as `size` bytes, gaps and later rows included."""
    cdef int64_t span = (plane.rows - 1) * plane.pitch + plane.columns
    if not 0 < plane.pitch <= SMALLEST_PAGE or span < size:
        return 0
    return (span - size) // plane.pitch + 1


cdef inline byte_vector ones_between(int64_t first, int64_t stop) noexcept nogil:
    cdef u8[VECTOR_BYTES] limits
    cdef u8 i
    for i in range(VECTOR_BYTES):
        limits[i] = (i >= <u8>first) & (i < <u8>stop)
    return load_whole(limits)


cdef inline void count_long_rows(Plane plane, char* out, int64_t out_pitch) noexcept nogil:
    """Of at least a vector. The last vector of a row leaves out what the one before has counted."""
    cdef int64_t whole = (plane.columns - 1) // VECTOR_BYTES * VECTOR_BYTES, row, count, done, stop
    cdef byte_vector limits = ones_between(whole + VECTOR_BYTES - plane.columns, VECTOR_BYTES)
    cdef byte_vector ones = repeated_byte(1), sums
    cdef const u8* bytes
    for row in range(plane.rows):
        bytes, count, done = plane.data + row * plane.pitch, 0, 0
        sums = at_most(load_whole(bytes + plane.columns - VECTOR_BYTES), limits)
        while True:
            stop = min(whole, done + MOST_ADDITIONS * VECTOR_BYTES)
            while done + 2 * VECTOR_BYTES <= stop:
                sums += (at_most(load_whole(bytes + done), ones)
                         + at_most(load_whole(bytes + done + VECTOR_BYTES), ones))
                done += 2 * VECTOR_BYTES
            if done < stop:
                sums += at_most(load_whole(bytes + done), ones)
                done = stop
            count += sum_of_bytes(sums)
            if done == whole:
                break
            sums = repeated_byte(0)
        (<i64*>(out + row * out_pitch))[0] += count


cdef inline void count_in_lanes(Plane plane, int64_t width, const int8_t* picks, u8* counts,
                                Operation operation) noexcept nogil:
    """LANES rows, each of which is shuffled into a lane of `width` bytes and summed there.

    `any` and `all` need no sum: their "count" is 0 unless an element decides the row.
    """
    cdef const char* window = <const char*>plane.data
    cdef byte_vector[LONG_VECTORS] lanes
    cdef int64_t i
    for i in range(LANES * width // PIECE_BYTES):
        store_picked(<char*>lanes + i * PIECE_BYTES,
                     pick_more(nothing_picked(), window, window + LANES // 2 * plane.pitch, picks))
        window += WINDOW_BYTES // width * plane.pitch
    for i in range(LANES * width // VECTOR_BYTES):
        if operation == COUNT_NONZERO:
            lanes[i] = sum_within_lanes(at_most(lanes[i], repeated_byte(1)), width)
        elif operation == ALL:
            lanes[i] = negated(lanes[i])
    narrow_lanes(lanes, width, counts)


cdef inline int64_t count_tiny_rows(Plane plane, int64_t width, char* out, int64_t out_pitch,
                                    Operation operation) noexcept nogil:
    """For a pitch of at most `width`. Returns how many of the first rows it has done."""
    cdef int64_t rows = rows_with_room(plane, WINDOW_BYTES) // LANES * LANES, done = 0, i
    cdef int8_t[PIECE_BYTES] picks
    cdef u8[LANES] counts
    for i in range(PIECE_BYTES):  # `all` pads a lane with its row's first byte, the others with 0
        picks[i] = i % WINDOW_BYTES // width * plane.pitch
        if i % width < plane.columns:
            picks[i] += i % width
        elif operation != ALL:
            picks[i] = -1
    while done < rows:
        count_in_lanes(plane, width, picks, counts, operation)
        add_counts(out + done * out_pitch, out_pitch, counts, LANES, 0, operation)
        plane.data += LANES * plane.pitch
        done += LANES
    return rows


cdef inline void count_short_rows(Plane plane, char* out, int64_t out_pitch,
                                  Operation operation) noexcept nogil:
    """Of less than a vector. The last few have no vector's room after them."""
    cdef byte_vector limits = ones_between(0, plane.columns)
    cdef int64_t done = 0, roomy = rows_with_room(plane, VECTOR_BYTES), row, count, i
    if PICKS_BYTES and plane.rows > LANES and plane.columns <= plane.pitch <= 8:
        if plane.pitch <= 2:
            done = count_tiny_rows(plane, 2, out, out_pitch, operation)
        elif plane.pitch <= 4:
            done = count_tiny_rows(plane, 4, out, out_pitch, operation)
        else:
            done = count_tiny_rows(plane, 8, out, out_pitch, operation)
    for row in range(done, roomy):
        count = sum_of_bytes(at_most(load_whole(plane.data + row * plane.pitch), limits))
        add_count(out + row * out_pitch, count, plane.columns, operation)
    for row in range(max(done, roomy), plane.rows):
        count = 0
        for i in range(plane.columns):
            count += plane.data[row * plane.pitch + i] != 0
        add_count(out + row * out_pitch, count, plane.columns, operation)


# ---- A count for each column ----

cdef inline void add_rows(Plane plane, int rows, u8* counts) noexcept nogil:
    """The first `rows`. The last vector of columns overlaps the one before; its counts do not."""
    cdef int64_t done = 0, column
    cdef byte_vector sums
    cdef int row
    while done < plane.columns:
        column, sums = min(done, plane.columns - VECTOR_BYTES), load_whole(counts + done)
        for row in range(rows):
            sums += at_most(load_whole(plane.data + row * plane.pitch + column), repeated_byte(1))
        store_whole(counts + done, sums)
        done += VECTOR_BYTES


cdef void count_in_bytes(Plane plane, u8* counts) noexcept nogil:
    """For at most MOST_ADDITIONS rows, of at least a vector and at most BATCH columns."""
    cdef int64_t last = (plane.columns - 1) // VECTOR_BYTES * VECTOR_BYTES
    memset(counts, 0, last + VECTOR_BYTES)
    # Going through several long rows side by side would mislead the CPU's prefetcher.
    cdef int64_t groups = plane.rows // UNROLL if plane.columns < PREFETCHED_ROW_BYTES else 0
    for _ in range(groups):
        add_rows(plane, UNROLL, counts)
        plane.data += UNROLL * plane.pitch
    for _ in range(plane.rows - groups * UNROLL):
        add_rows(plane, 1, counts)
        plane.data += plane.pitch
    store_whole(counts + plane.columns - VECTOR_BYTES, load_whole(counts + last))


cdef inline void count_wide_columns(Plane plane, int64_t folds, char* out,
                                    Operation operation) noexcept nogil:
    """Takes `folds` rows at a time as one, which must be at least a vector long."""
    cdef int64_t itemsize = result_size(operation), rows = plane.rows // folds
    cdef u8[BATCH] counts
    cdef Plane part = Plane(plane.data, (folds - 1) * plane.pitch + plane.columns, 0,
                            folds * plane.pitch)
    cdef int64_t fold
    while rows and (operation == COUNT_NONZERO or memchr(out, operation == ALL, plane.columns)):
        part.rows = min(rows, <int64_t>MOST_ADDITIONS)
        count_in_bytes(part, counts)
        for fold in range(folds):
            add_counts(out, itemsize, counts + fold * plane.pitch, plane.columns, part.rows,
                       operation)
        part.data += part.rows * part.pitch
        rows -= part.rows


cdef inline void count_columns(Plane plane, char* out, Operation operation) noexcept nogil:
    """Of at most BATCH columns."""
    cdef int64_t itemsize = result_size(operation), done = 0, folds, row, i
    if plane.columns <= plane.pitch < VECTOR_BYTES:
        folds = FOLDED_BYTES // plane.pitch
        count_wide_columns(plane, folds, out, operation)
        done = plane.rows // folds * folds
    elif plane.columns >= VECTOR_BYTES:
        count_wide_columns(plane, 1, out, operation)
        return
    for row in range(done, plane.rows):
        for i in range(plane.columns):
            add_count(out + i * itemsize, plane.data[row * plane.pitch + i] != 0, 1, operation)


# ---- The loops ----

cdef inline void reduce(char** data, const LoopArgs* args, Operation operation) noexcept nogil:
    cdef Plane plane = Plane(<const u8*>data[FIRST_INPUT], args.columns, args.rows,
                             args.pitches[FIRST_INPUT])
    cdef int64_t done = 0
    if args.steps[OUT] == 0 and plane.columns < VECTOR_BYTES:
        count_short_rows(plane, data[OUT], args.pitches[OUT], operation)
    elif args.steps[OUT] == 0 and operation == COUNT_NONZERO:
        count_long_rows(plane, data[OUT], args.pitches[OUT])
    elif args.steps[OUT] == 0:
        search_rows(plane, data[OUT], args.pitches[OUT], operation)
    else:
        while done < args.columns:
            plane.columns = args.columns - done
            if plane.columns > BATCH:  # half a batch leaves a rest of at least a vector
                plane.columns = BATCH if plane.columns >= 2 * BATCH else BATCH // 2
            count_columns(plane, data[OUT] + done * args.steps[OUT], operation)
            plane.data += plane.columns
            done += plane.columns


cdef void add(Kernels* table, Signature listed, LoopFunction run) noexcept nogil:
    add_loop(table, listed, run, 1, ONLY_ADJACENT, ADJACENT_OR_CONSTANT)


include "listed_reduction_loops.pxi"


cdef public void add_reduction_loops(Kernels* table) noexcept nogil:
    add_listed_loops(table)
