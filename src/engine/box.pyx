"""Copies a small N-D box between two layouts, with the 2-D mover that suits its strides."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from pyascend._engine.view cimport MAX_RANK, shifted
from pyascend._kernels.table cimport (
    ELEMENTS, INTERLEAVE, MAX_ITEM, MAX_STEP, REPEAT, RUNS, STEP, TRANSPOSE, Kernels, Move,
    MoveKernel, Mover,
)


cdef enum:
    VECTORISED_FROM = 16  # elements; on shorter rows STEP and INTERLEAVE run scalar code


cdef void simplify(Box* box) noexcept nogil:
    """Drops unit edges, sorts the rest so that the target is written in order, and merges them."""
    cdef int count = 0, axis, i
    cdef Edge edge
    for axis in range(box.rank):
        edge = box.edges[axis]
        if edge.extent == 1:
            continue
        if edge.target < 0:
            box.source = shifted(box.source, (edge.extent - 1) * edge.source)
            box.target = shifted(box.target, (edge.extent - 1) * edge.target)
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


cdef Mover arrange(Box* box) noexcept nogil:
    """Chooses a mover, and puts the edges that it takes as columns and rows first."""
    fit_items(box)
    cdef Edge* edges = box.edges
    cdef int64_t item = box.itemsize, step = edges[0].source, columns = edges[0].extent
    cdef int rows = 1, axis
    cdef Mover mover = ELEMENTS
    for axis in range(2, box.rank):
        if edges[axis].extent > 2 * edges[rows].extent:
            rows = axis
    if edges[0].target != item:
        pass
    elif step == item:
        mover = RUNS
    elif (columns <= MAX_STEP and edges[1].extent >= VECTORISED_FROM
          and edges[1].source == item and edges[1].target == columns * item):
        return INTERLEAVE
    elif step == 0:
        mover = REPEAT
    elif columns >= VECTORISED_FROM and (
            step == -item or (item < step <= MAX_STEP * item and step % item == 0)):
        mover = STEP
    else:
        for axis in range(1, box.rank):
            if edges[axis].source == item and edges[axis].extent > 1:
                mover, rows = TRANSPOSE, axis
    edges[1], edges[rows] = edges[rows], edges[1]
    return mover


cdef void move_all(MoveKernel kernel, Box* box) noexcept nogil:
    cdef Edge* edges = box.edges
    cdef Move move = Move(edges[0].extent, edges[1].extent, box.itemsize,
                          edges[0].source, edges[1].source, edges[0].target, edges[1].target)
    cdef int64_t index[MAX_RANK + 2]
    cdef int64_t source = 0, target = 0
    cdef int axis
    for axis in range(2, box.rank):
        index[axis] = 0
    while True:
        kernel(box.source + source, box.target + target, &move)
        for axis in range(2, box.rank):
            index[axis] += 1
            source += edges[axis].source
            target += edges[axis].target
            if index[axis] < edges[axis].extent:
                break
            index[axis] = 0
            source -= edges[axis].extent * edges[axis].source
            target -= edges[axis].extent * edges[axis].target
        else:
            return


cdef void copy(const Kernels* kernels, Box* box) noexcept nogil:
    """Uses up `box`. A source stride may be 0 only if the target is dense and in edge order."""
    cdef char* target = box.target
    cdef int64_t done = 0, total = 0
    while box.rank > 1 and box.edges[box.rank - 1].source == 0:
        # Outer repeats are cheapest made by doubling what is already there.
        box.rank -= 1
        if box.edges[box.rank].extent > 1:
            done = box.edges[box.rank].target
            total = max(total, done * box.edges[box.rank].extent)
    cdef Mover mover = arrange(box)
    move_all(kernels.move[<int>mover][box.itemsize], box)
    while done < total:
        memcpy(target + done, target, min(done, total - done))
        done *= 2
