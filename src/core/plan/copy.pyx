"""Copies a tile between two layouts, as planes that a two-dimensional mover takes."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy, memmove

from core.plan.axes cimport SOURCE, TARGET, Axis, copy_axis, merge_axes
from core.plan.costs cimport BYTES_PER_CYCLE
from core.plan.movers cimport MoverChoice, choose_mover
from core.plan.shuffle cimport prepare_pattern
from kernels.table cimport MAX_ITEM, RUNS, SHUFFLE, CastKernel, Kernels, Move


cdef void simplify(CopyLayout* layout) noexcept nogil:
    """Drops unit axes, sorts the rest so that the target is written in order, and merges them."""
    cdef Axis* axes = layout.axes
    cdef Axis axis
    cdef int count = 0, place, i
    for i in range(layout.rank):
        axis = axes[i]
        if axis.extent == 1:
            continue
        if axis.strides[TARGET] < 0:
            layout.source += (axis.extent - 1) * axis.strides[SOURCE]
            layout.target += (axis.extent - 1) * axis.strides[TARGET]
            axis = copy_axis(axis.extent, -axis.strides[SOURCE], -axis.strides[TARGET])
        place = count
        while place > 0 and axes[place - 1].strides[TARGET] > axis.strides[TARGET]:
            axes[place] = axes[place - 1]
            place -= 1
        axes[place] = axis
        count += 1
    layout.rank = merge_axes(axes, count)


cdef void add_unit_axes(CopyLayout* layout) noexcept nogil:
    """A mover wants columns and rows."""
    while layout.rank < 2:
        layout.axes[layout.rank] = copy_axis(1, layout.itemsize, layout.itemsize)
        layout.rank += 1


cdef int64_t drop_outer_repeat(CopyLayout* layout) noexcept nogil:
    """An outermost broadcast is cheapest made by doubling. Returns the bytes that repeat, or 0."""
    if layout.rank < 2 or layout.axes[layout.rank - 1].strides[SOURCE] != 0:
        return 0
    layout.rank -= 1
    return layout.axes[layout.rank].strides[TARGET]


cdef void fit_items(CopyLayout* layout) noexcept nogil:
    """Splits items that are too wide for a mover, and fuses short runs into wider items."""
    cdef Axis* first = layout.axes
    if layout.itemsize > MAX_ITEM:
        layout.axes[layout.rank] = copy_axis(layout.itemsize // MAX_ITEM, MAX_ITEM, MAX_ITEM)
        layout.rank += 1
        layout.itemsize = MAX_ITEM
        simplify(layout)
    elif (layout.rank > 1 and first.strides[SOURCE] == first.strides[TARGET] == layout.itemsize
          and first.extent * layout.itemsize in (2, 4, 8)):
        layout.itemsize *= first.extent
        first.extent = 1
        simplify(layout)
    add_unit_axes(layout)


cdef int64_t copy_cycles(CopyLayout* layout, const Kernels* kernels) noexcept nogil:
    """What `prepare_copy` would make of the layout should cost this. The layout is changed."""
    simplify(layout)
    cdef int64_t doubled = drop_outer_repeat(layout)
    if doubled:
        doubled *= layout.axes[layout.rank].extent
    fit_items(layout)
    return choose_mover(layout, kernels, True).cycles + doubled // BYTES_PER_CYCLE


cdef void swap_axes(CopyLayout* layout, int x, int y) noexcept nogil:
    layout.axes[x], layout.axes[y] = layout.axes[y], layout.axes[x]


cdef void put_plane_first(CopyLayout* layout, MoverChoice choice) noexcept nogil:
    cdef Axis* axes = layout.axes
    if choice.mover == SHUFFLE:  # its pattern holds the axes before its rows, so those go
        layout.rank -= choice.rows
        memmove(axes, &axes[choice.rows], layout.rank * sizeof(Axis))
        add_unit_axes(layout)
        swap_axes(layout, 0, 1)
        return
    swap_axes(layout, 0, choice.columns)
    swap_axes(layout, 1, choice.columns if choice.rows == 0 else choice.rows)


cdef void set_move(Copy* copy) noexcept nogil:
    cdef const Axis* columns = &copy.layout.axes[0]
    cdef const Axis* rows = &copy.layout.axes[1]
    copy.move = Move(
        columns=columns.extent, rows=rows.extent, itemsize=copy.layout.itemsize,
        source_step=columns.strides[SOURCE], source_pitch=rows.strides[SOURCE],
        target_step=columns.strides[TARGET], target_pitch=rows.strides[TARGET],
        shuffle=&copy.pattern.shuffle, cast=NULL)


cdef void prepare_copy(Copy* copy, const Kernels* kernels) noexcept nogil:
    """From `copy.layout`. A source stride may be 0 only within a dense row of the target."""
    cdef CopyLayout* layout = &copy.layout
    simplify(layout)
    copy.first_bytes, copy.all_bytes = drop_outer_repeat(layout), 0
    if copy.first_bytes:
        copy.all_bytes = copy.first_bytes * layout.axes[layout.rank].extent
    fit_items(layout)

    cdef MoverChoice choice = choose_mover(layout, kernels, True)
    if choice.mover == SHUFFLE:
        if not prepare_pattern(&copy.pattern, layout.axes, choice.rows, layout.itemsize):
            choice = choose_mover(layout, kernels, False)
    put_plane_first(layout, choice)
    copy.mover, copy.kernel = choice.mover, kernels.move[<int>choice.mover][layout.itemsize]
    set_move(copy)


cdef void cast_rows(const void* source, void* target, const Move* move) noexcept nogil:
    cdef int64_t row
    for row in range(move.rows):
        move.cast(<const char*>source + row * move.source_pitch,
                  <char*>target + row * move.target_pitch, move.columns)


cdef void prepare_cast(Copy* copy, CastKernel cast, int64_t source_itemsize,
                       int64_t target_itemsize) noexcept nogil:
    """From `copy.layout`. A cast takes a row of elements that are adjacent on both sides."""
    cdef CopyLayout* layout = &copy.layout
    cdef Axis* axes = layout.axes
    simplify(layout)
    if layout.rank and (axes[0].strides[SOURCE] != source_itemsize
                        or axes[0].strides[TARGET] != target_itemsize):
        memmove(&axes[1], axes, layout.rank * sizeof(Axis))  # a short tile has rows of one
        axes[0] = copy_axis(1, source_itemsize, target_itemsize)
        layout.rank += 1
    add_unit_axes(layout)
    copy.mover, copy.kernel, copy.first_bytes, copy.all_bytes = RUNS, cast_rows, 0, 0
    set_move(copy)
    copy.move.cast = cast


cdef void move_planes(const Copy* copy, int axis, const char* source, char* target) noexcept nogil:
    """Recurses over the axes from `axis` down to the two that the mover takes."""
    cdef const Axis* along = &copy.layout.axes[axis]
    cdef int64_t i
    if axis < 2:
        copy.kernel(source, target, &copy.move)
        return
    for i in range(along.extent):
        move_planes(copy, axis - 1, source + i * along.strides[SOURCE],
                    target + i * along.strides[TARGET])


cdef void run_copy(const Copy* copy, const char* source, char* target) noexcept nogil:
    cdef const CopyLayout* layout = &copy.layout
    cdef int64_t done = copy.first_bytes
    if layout.rank == 2:  # the usual case, without a call in between
        copy.kernel(source + layout.source, target + layout.target, &copy.move)
    else:
        move_planes(copy, layout.rank - 1, source + layout.source, target + layout.target)
    while done < copy.all_bytes:
        memcpy(target + done, target, min(done, copy.all_bytes - done))
        done *= 2
