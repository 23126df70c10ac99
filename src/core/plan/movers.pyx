"""Chooses the mover for a copy: each one that suits the strides is costed, in rough cycles."""

from libc.stdint cimport INT64_MAX, int64_t

from core.call.view cimport divide_up, magnitude
from core.plan.axes cimport SOURCE, TARGET, Axis
from core.plan.shuffle cimport MAX_GROUP_BYTES, estimate_windows, rows_in_group
from kernels.table cimport (
    ELEMENTS, MAX_WINDOWS, PIECE_BYTES, REPEAT, RUNS, SHUFFLE, SQUARE_BYTES, TRANSPOSE, Kernels,
    Mover,
)
from machine cimport CACHE_LINE


cdef enum:  # in cycles
    MOVER_CALL = 15
    ROW_START = 3
    PIECE_START = 10  # a shuffle loads the windows of a piece


cdef enum:
    SHORT_ROW = 16  # elements; below this, starting a row costs as much as moving it


cdef int longest_axis_but(const CopyLayout* layout, int taken) noexcept nogil:
    """The innermost one, unless another is much longer."""
    cdef int longest = 1 if taken == 0 else 0, axis
    for axis in range(longest + 1, layout.rank):
        if axis != taken and layout.axes[axis].extent > 2 * layout.axes[longest].extent:
            longest = axis
    return longest


cdef int64_t scattered_load_cycles(const CopyLayout* layout) noexcept nogil:
    """One more for each element of a long row, if each is loaded from another cache line."""
    cdef int64_t count = 1
    cdef int axis
    if layout.axes[0].extent < SHORT_ROW or magnitude(layout.axes[0].strides[SOURCE]) < CACHE_LINE:
        return 0
    for axis in range(layout.rank):
        count *= layout.axes[axis].extent
    return count


cdef void consider(MoverChoice* best, const CopyLayout* layout, Mover mover, int columns, int rows,
                   int64_t plane_cycles) noexcept nogil:
    cdef int64_t cycles = MOVER_CALL + plane_cycles
    cdef int axis
    for axis in range(layout.rank):
        if mover == SHUFFLE and axis < rows:
            continue
        if axis != columns and axis != rows:
            cycles *= layout.axes[axis].extent
    if mover in (ELEMENTS, SHUFFLE):
        cycles += scattered_load_cycles(layout)
    if cycles < best.cycles:
        best[0] = MoverChoice(mover, columns, rows, cycles)


cdef void consider_elements(MoverChoice* best, const CopyLayout* layout) noexcept nogil:
    cdef int columns = 0
    if layout.axes[0].extent < SHORT_ROW:
        columns = longest_axis_but(layout, 0)
        if layout.axes[columns].extent < layout.axes[0].extent:
            columns = 0
    cdef int rows = longest_axis_but(layout, columns)
    cdef int64_t row_cycles = 2 * ROW_START + layout.axes[columns].extent * 3 // 4
    consider(best, layout, ELEMENTS, columns, rows, layout.axes[rows].extent * row_cycles)


cdef void consider_rows(MoverChoice* best, const CopyLayout* layout) noexcept nogil:
    """The movers that fill a row of the target from one row of the source."""
    cdef int64_t itemsize = layout.itemsize, step = layout.axes[0].strides[SOURCE]
    cdef int64_t pieces = divide_up(layout.axes[0].extent * itemsize, PIECE_BYTES)
    cdef int rows = longest_axis_but(layout, 0)
    cdef int64_t count = layout.axes[rows].extent
    if step == itemsize:
        consider(best, layout, RUNS, 0, rows, count * (1 + pieces))
    elif step == 0:
        consider(best, layout, REPEAT, 0, rows, count * (1 + pieces))


cdef void consider_transpose(MoverChoice* best, const CopyLayout* layout) noexcept nogil:
    """A side that is too short for a square is taken in half squares, with as many loads."""
    cdef int64_t side = SQUARE_BYTES // layout.itemsize, least = max(side // 2, <int64_t>2)
    cdef int64_t columns = layout.axes[0].extent, rows, width, height, squares
    cdef int axis
    for axis in range(1, layout.rank):
        rows = layout.axes[axis].extent
        if layout.axes[axis].strides[SOURCE] != layout.itemsize or min(columns, rows) < least:
            continue
        width = side if columns >= side else least
        height = side if rows >= side else least
        squares = divide_up(columns, width) * divide_up(rows, height)
        consider(best, layout, TRANSPOSE, 0, axis, MOVER_CALL + squares * side)


cdef void consider_shuffles(MoverChoice* best, const CopyLayout* layout) noexcept nogil:
    """A shuffle repeats a pattern of the first axes, which are dense in the target."""
    cdef int64_t row_bytes = layout.itemsize, group, windows, pieces, groups
    cdef const Axis* rows
    cdef int axis, planes
    for axis in range(layout.rank):
        rows = &layout.axes[axis]
        if rows.strides[TARGET] != row_bytes or row_bytes > MAX_GROUP_BYTES:
            return
        row_bytes *= rows.extent
        if rows.strides[SOURCE] == 0:
            continue
        group = rows_in_group(rows)
        if rows.extent < group or group * rows.strides[TARGET] > MAX_GROUP_BYTES:
            continue
        windows = estimate_windows(layout.axes, axis, layout.itemsize)
        if windows > MAX_WINDOWS:
            return
        pieces = divide_up(group * rows.strides[TARGET], PIECE_BYTES)
        groups = divide_up(rows.extent, group)
        planes = min(axis + 1, layout.rank - 1)
        if planes != axis:
            groups *= layout.axes[planes].extent
        consider(best, layout, SHUFFLE, planes, axis,
                 pieces * (PIECE_START + 2 * windows + groups * (4 + 5 * windows) // 4))


cdef MoverChoice choose_mover(const CopyLayout* layout, const Kernels* kernels,
                              bint may_shuffle) noexcept nogil:
    """For a layout of at least two axes, in the target's order."""
    cdef MoverChoice best = MoverChoice(ELEMENTS, 0, 1, INT64_MAX)
    consider_elements(&best, layout)
    if layout.axes[0].strides[TARGET] != layout.itemsize:
        return best
    consider_rows(&best, layout)
    consider_transpose(&best, layout)
    if may_shuffle and kernels.move[<int>SHUFFLE][1] != NULL:
        consider_shuffles(&best, layout)
    return best
