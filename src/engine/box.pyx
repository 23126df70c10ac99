"""Copies a small N-D box between two layouts, with the 2-D mover that suits its strides."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy, memmove

from pyascend._engine.shuffle cimport Pattern, prepare_pattern
from pyascend._engine.view cimport Edge
from pyascend._kernels.table cimport (
    ELEMENTS, INTERLEAVE, MAX_ITEM, MAX_STEP, PIECE_BYTES, REPEAT, RUNS, SHUFFLE, STEP, TRANSPOSE,
    WINDOW_BYTES, Kernels, Move, Mover,
)


cdef enum:
    VECTORISED_FROM = 16  # elements; on shorter rows STEP and INTERLEAVE run scalar code
    SHUFFLE_FROM = 32  # rows; a shuffle takes up to this many at a time


cdef void simplify(Box* box) noexcept nogil:
    """Drops unit edges, sorts the rest so that the target is written in order, and merges them."""
    cdef int count = 0, axis, i
    cdef Edge edge
    for axis in range(box.rank):
        edge = box.edges[axis]
        if edge.extent == 1:
            continue
        if edge.target < 0:
            box.source += (edge.extent - 1) * edge.source
            box.target += (edge.extent - 1) * edge.target
            edge.source, edge.target = -edge.source, -edge.target
        i = count
        while i > 0 and box.edges[i - 1].target > edge.target:
            box.edges[i] = box.edges[i - 1]
            i -= 1
        box.edges[i] = edge
        count += 1
    box.rank = min(count, 1)
    for axis in range(1, count):
        edge = box.edges[box.rank - 1]
        if (box.edges[axis].source == edge.source * edge.extent
                and box.edges[axis].target == edge.target * edge.extent):
            box.edges[box.rank - 1].extent *= box.edges[axis].extent
        else:
            box.edges[box.rank] = box.edges[axis]
            box.rank += 1


cdef void fit_items(Box* box) noexcept nogil:
    """Splits items that are too wide for a mover, and fuses short runs into wider items."""
    if box.itemsize > MAX_ITEM:
        box.edges[box.rank] = Edge(box.itemsize // MAX_ITEM, MAX_ITEM, MAX_ITEM)
        box.rank += 1
        box.itemsize = MAX_ITEM
    simplify(box)
    cdef Edge* first = box.edges
    if (box.rank > 1 and first.source == first.target == box.itemsize
            and first.extent * box.itemsize in (2, 4, 8)):
        box.itemsize *= first.extent
        first.extent = 1
        simplify(box)
    while box.rank < 2:
        box.edges[box.rank] = Edge(1, box.itemsize, box.itemsize)
        box.rank += 1


cdef Mover plain_mover(const Box* box, int* rows) noexcept nogil:
    """For columns along edge 0. It also says which edge to take as the rows."""
    cdef const Edge* edges = &box.edges[0]
    cdef int64_t item = box.itemsize, step = edges[0].source, columns = edges[0].extent
    cdef int axis
    rows[0] = 1
    if (columns <= MAX_STEP and edges[0].target == item and edges[1].target == columns * item
            and edges[1].source == item != step and edges[1].extent >= VECTORISED_FROM):
        return INTERLEAVE
    for axis in range(2, box.rank):
        if edges[axis].extent > 2 * edges[rows[0]].extent:
            rows[0] = axis
    if edges[0].target != item:
        return ELEMENTS
    if step == item or step == 0:
        return RUNS if step else REPEAT
    if columns >= VECTORISED_FROM and (
            step == -item or (item < step <= MAX_STEP * item and step % item == 0)):
        return STEP
    for axis in range(1, box.rank):
        if edges[axis].source == item and edges[axis].extent > 1:
            rows[0] = axis
            return TRANSPOSE
    return ELEMENTS


cdef int64_t cycles_per_piece(Mover mover, const Box* box) noexcept nogil:
    """Roughly, for PIECE_BYTES of the target. 0 stands for a mover that a shuffle cannot beat."""
    cdef int64_t run = box.edges[0].extent * box.itemsize
    if mover == RUNS or mover == REPEAT:
        return (3 if mover == RUNS else 2) * PIECE_BYTES // run
    if mover == INTERLEAVE:
        return 6 if box.edges[0].extent == 3 and box.itemsize <= 2 else 0
    if mover == STEP or (mover == TRANSPOSE and min(
            box.edges[0].extent, box.edges[1].extent) * box.itemsize >= WINDOW_BYTES):
        return 0
    return PIECE_BYTES // box.itemsize


cdef bint arrange_shuffle(Box* box, Pattern* pattern, int64_t to_beat) noexcept nogil:
    """If a shuffle is faster, merges the short inner edges into one row, and returns True."""
    cdef Edge* edges = box.edges
    cdef int64_t row_bytes = box.itemsize
    cdef int rank = 0
    while rank < box.rank - 1 and edges[rank].extent < SHUFFLE_FROM:
        if edges[rank].target != row_bytes:
            return False
        row_bytes *= edges[rank].extent
        rank += 1
    if edges[rank].extent < SHUFFLE_FROM or edges[rank].target != row_bytes:
        return False
    prepare_pattern(pattern, edges, rank, box.itemsize)
    if not 0 < pattern.windows <= (to_beat - 2) * pattern.shuffle.count:
        return False
    memmove(&edges[1], &edges[rank], (box.rank - rank) * sizeof(Edge))
    box.rank += 1 - rank
    return True


cdef Mover arrange(const Kernels* kernels, Box* box, Pattern* pattern) noexcept nogil:
    """Chooses a mover, and puts the edges that it takes as columns and rows first."""
    cdef int rows
    fit_items(box)
    cdef Mover mover = plain_mover(box, &rows)
    cdef int64_t to_beat = cycles_per_piece(mover, box) if kernels.move[<int>SHUFFLE][1] else 0
    if to_beat > 2 and arrange_shuffle(box, pattern, to_beat):
        return SHUFFLE
    box.edges[1], box.edges[rows] = box.edges[rows], box.edges[1]
    return mover


cdef void prepare_copy(Copy* copy, const Kernels* kernels) noexcept nogil:
    """From `copy.box`. A source stride may be 0 only if the target is dense and in edge order."""
    cdef Box* box = &copy.box
    cdef const Edge* edges = box.edges
    copy.first_bytes = copy.all_bytes = 0
    while box.rank > 1 and edges[box.rank - 1].source == 0:
        # Outer repeats are cheapest made by doubling what is already there.
        box.rank -= 1
        if edges[box.rank].extent > 1:
            copy.first_bytes = edges[box.rank].target
            copy.all_bytes = max(copy.all_bytes, copy.first_bytes * edges[box.rank].extent)
    copy.mover = arrange(kernels, box, &copy.pattern)
    copy.kernel = kernels.move[<int>copy.mover][box.itemsize]
    copy.move = Move(edges[0].extent, edges[1].extent, box.itemsize, edges[0].source,
                     edges[1].source, edges[0].target, edges[1].target, &copy.pattern.shuffle)


cdef void move_planes(const Copy* copy, int axis, const char* source, char* target) noexcept nogil:
    cdef const Edge* edge = &copy.box.edges[axis]
    cdef int64_t i
    for i in range(edge.extent):
        if axis == 2:
            copy.kernel(source + i * edge.source, target + i * edge.target, &copy.move)
        else:
            move_planes(copy, axis - 1, source + i * edge.source, target + i * edge.target)


cdef void run_copy(const Copy* copy, const char* source, char* target) noexcept nogil:
    cdef int64_t done = copy.first_bytes
    if copy.box.rank == 2:
        copy.kernel(source + copy.box.source, target + copy.box.target, &copy.move)
    else:
        move_planes(copy, copy.box.rank - 1, source + copy.box.source, target + copy.box.target)
    while done < copy.all_bytes:
        memcpy(target + done, target, min(done, copy.all_bytes - done))
        done *= 2
