"""Copies a small N-D layout between two layouts, with the 2-D mover that suits its strides."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy, memmove

from core.shuffle cimport Pattern, prepare_pattern
from core.view cimport CopyAxis
from kernels.table cimport (
    ELEMENTS, INTERLEAVE, MAX_ITEM, MAX_STEP, PIECE_BYTES, REPEAT, RUNS, SHUFFLE, STEP, TRANSPOSE,
    WINDOW_BYTES, Kernels, Move, Mover,
)


cdef enum:
    VECTORISED_FROM = 16  # elements; on shorter rows STEP and INTERLEAVE run scalar code
    SHUFFLE_FROM = 32  # rows; a shuffle takes up to this many at a time


cdef void simplify(CopyLayout* layout) noexcept nogil:
    """Drops unit axes, sorts the rest so that the target is written in order, and merges them."""
    cdef int count = 0, axis, i
    cdef CopyAxis edge
    for axis in range(layout.rank):
        edge = layout.axes[axis]
        if edge.extent == 1:
            continue
        if edge.target < 0:
            layout.source += (edge.extent - 1) * edge.source
            layout.target += (edge.extent - 1) * edge.target
            edge.source, edge.target = -edge.source, -edge.target
        i = count
        while i > 0 and layout.axes[i - 1].target > edge.target:
            layout.axes[i] = layout.axes[i - 1]
            i -= 1
        layout.axes[i] = edge
        count += 1
    layout.rank = min(count, 1)
    for axis in range(1, count):
        edge = layout.axes[layout.rank - 1]
        if (layout.axes[axis].source == edge.source * edge.extent
                and layout.axes[axis].target == edge.target * edge.extent):
            layout.axes[layout.rank - 1].extent *= layout.axes[axis].extent
        else:
            layout.axes[layout.rank] = layout.axes[axis]
            layout.rank += 1


cdef void fit_items(CopyLayout* layout) noexcept nogil:
    """Splits items that are too wide for a mover, and fuses short runs into wider items."""
    if layout.itemsize > MAX_ITEM:
        layout.axes[layout.rank] = CopyAxis(layout.itemsize // MAX_ITEM, MAX_ITEM, MAX_ITEM)
        layout.rank += 1
        layout.itemsize = MAX_ITEM
    simplify(layout)
    cdef CopyAxis* first = layout.axes
    if (layout.rank > 1 and first.source == first.target == layout.itemsize
            and first.extent * layout.itemsize in (2, 4, 8)):
        layout.itemsize *= first.extent
        first.extent = 1
        simplify(layout)
    while layout.rank < 2:
        layout.axes[layout.rank] = CopyAxis(1, layout.itemsize, layout.itemsize)
        layout.rank += 1


cdef Mover plain_mover(const CopyLayout* layout, int* rows) noexcept nogil:
    """For columns along edge 0. It also says which edge to take as the rows."""
    cdef const CopyAxis* axes = &layout.axes[0]
    cdef int64_t item = layout.itemsize, step = axes[0].source, columns = axes[0].extent
    cdef int axis
    rows[0] = 1
    if (columns <= MAX_STEP and axes[0].target == item and axes[1].target == columns * item
            and axes[1].source == item != step and axes[1].extent >= VECTORISED_FROM):
        return INTERLEAVE
    for axis in range(2, layout.rank):
        if axes[axis].extent > 2 * axes[rows[0]].extent:
            rows[0] = axis
    if axes[0].target != item:
        return ELEMENTS
    if step == item or step == 0:
        return RUNS if step else REPEAT
    if columns >= VECTORISED_FROM and (
            step == -item or (item < step <= MAX_STEP * item and step % item == 0)):
        return STEP
    for axis in range(1, layout.rank):
        if axes[axis].source == item and axes[axis].extent > 1:
            rows[0] = axis
            return TRANSPOSE
    return ELEMENTS


cdef int64_t cycles_per_piece(Mover mover, const CopyLayout* layout) noexcept nogil:
    """Roughly, for PIECE_BYTES of the target. 0 stands for a mover that a shuffle cannot beat."""
    cdef int64_t run = layout.axes[0].extent * layout.itemsize
    if mover == RUNS or mover == REPEAT:
        return (3 if mover == RUNS else 2) * PIECE_BYTES // run
    if mover == INTERLEAVE:
        return 6 if layout.axes[0].extent == 3 and layout.itemsize <= 2 else 0
    if mover == STEP or (mover == TRANSPOSE and min(
            layout.axes[0].extent, layout.axes[1].extent) * layout.itemsize >= WINDOW_BYTES):
        return 0
    return PIECE_BYTES // layout.itemsize


cdef bint arrange_shuffle(CopyLayout* layout, Pattern* pattern, int64_t to_beat) noexcept nogil:
    """If a shuffle is faster, merges the short inner axes into one row, and returns True."""
    cdef CopyAxis* axes = layout.axes
    cdef int64_t row_bytes = layout.itemsize
    cdef int rank = 0
    while rank < layout.rank - 1 and axes[rank].extent < SHUFFLE_FROM:
        if axes[rank].target != row_bytes:
            return False
        row_bytes *= axes[rank].extent
        rank += 1
    if axes[rank].extent < SHUFFLE_FROM or axes[rank].target != row_bytes:
        return False
    prepare_pattern(pattern, axes, rank, layout.itemsize)
    if not 0 < pattern.windows <= (to_beat - 2) * pattern.shuffle.count:
        return False
    memmove(&axes[1], &axes[rank], (layout.rank - rank) * sizeof(CopyAxis))
    layout.rank += 1 - rank
    return True


cdef Mover arrange(const Kernels* kernels, CopyLayout* layout, Pattern* pattern) noexcept nogil:
    """Chooses a mover, and puts the axes that it takes as columns and rows first."""
    cdef int rows
    fit_items(layout)
    cdef Mover mover = plain_mover(layout, &rows)
    cdef int64_t to_beat = cycles_per_piece(mover, layout) if kernels.move[<int>SHUFFLE][1] else 0
    if to_beat > 2 and arrange_shuffle(layout, pattern, to_beat):
        return SHUFFLE
    layout.axes[1], layout.axes[rows] = layout.axes[rows], layout.axes[1]
    return mover


cdef void prepare_copy(Copy* copy, const Kernels* kernels) noexcept nogil:
    """From `copy.layout`. A source stride may be 0 only if the target is dense and in edge order."""
    cdef CopyLayout* layout = &copy.layout
    cdef const CopyAxis* axes = layout.axes
    copy.first_bytes = copy.all_bytes = 0
    while layout.rank > 1 and axes[layout.rank - 1].source == 0:
        # Outer repeats are cheapest made by doubling what is already there.
        layout.rank -= 1
        if axes[layout.rank].extent > 1:
            copy.first_bytes = axes[layout.rank].target
            copy.all_bytes = max(copy.all_bytes, copy.first_bytes * axes[layout.rank].extent)
    copy.mover = arrange(kernels, layout, &copy.pattern)
    copy.kernel = kernels.move[<int>copy.mover][layout.itemsize]
    copy.move = Move(axes[0].extent, axes[1].extent, layout.itemsize, axes[0].source,
                     axes[1].source, axes[0].target, axes[1].target, &copy.pattern.shuffle)


cdef void move_planes(const Copy* copy, int axis, const char* source, char* target) noexcept nogil:
    cdef const CopyAxis* edge = &copy.layout.axes[axis]
    cdef int64_t i
    for i in range(edge.extent):
        if axis == 2:
            copy.kernel(source + i * edge.source, target + i * edge.target, &copy.move)
        else:
            move_planes(copy, axis - 1, source + i * edge.source, target + i * edge.target)


cdef void run_copy(const Copy* copy, const char* source, char* target) noexcept nogil:
    cdef int64_t done = copy.first_bytes
    if copy.layout.rank == 2:
        copy.kernel(source + copy.layout.source, target + copy.layout.target, &copy.move)
    else:
        move_planes(copy, copy.layout.rank - 1, source + copy.layout.source, target + copy.layout.target)
    while done < copy.all_bytes:
        memcpy(target + done, target, min(done, copy.all_bytes - done))
        done *= 2
