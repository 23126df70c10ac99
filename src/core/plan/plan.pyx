"""Decides how a call runs: it drafts a few plans, and keeps the one that should cost the least.

The drafts differ in the order of the axes, in how many of them make up a row, and in how the
operands reach the kernel. Most calls need no copies, and their first draft is their last.
"""

from libc.stdint cimport INT64_MAX, int64_t, uint8_t

from codes cimport BOOL, DType, Operation, is_comparison, is_integer, itemsize_of
from core.call.view cimport OPERANDS, OUT, A, B, View, element_count
from core.plan.axes cimport (
    AxisOrder, IterSpace, find_memory_order, follow_operand, is_ascending, make_space,
    move_axis_first,
)
from core.plan.costs cimport plan_cycles, streaming_cycles
from core.plan.routes cimport route_densely, route_in_place, route_with_gaps
from core.plan.tiling cimport choose_tiles
from core.run.dispatch cimport active_kernels
from core.run.prefetch cimport choose_prefetching
from kernels.table cimport find_binary_kernel, find_cast_kernel


cdef enum:  # in elements
    LONG_ROW = 256  # short axes fold until a row has this many
    SHORT_ROW = 16  # below this, starting a strided row costs as much as running it
    TINY_CALL = 128  # is done, element by element, sooner than a copy is prepared


cdef enum:
    WORTH_ANOTHER_DRAFT = 3000  # cycles that it might save; a draft takes several hundred


cdef struct Search:
    Plan draft
    Plan* best
    int64_t good_enough  # in cycles; it rises with each draft, so that small calls try few


cdef bint same_bits(DType source, DType target) noexcept nogil:
    if is_integer(source) and is_integer(target):
        return itemsize_of(source) == itemsize_of(target)
    return source == target


cdef DType choose_result(Plan* plan, Operation operation, DType out) noexcept nogil:
    """The dtype that the kernel writes. A comparison gives bytes, or the inputs' width."""
    cdef uint8_t true = 1
    plan.kernel_args.full_width_out, plan.kernel_args.one = True, 0
    if not is_comparison(operation):
        return plan.compute
    if itemsize_of(out) == itemsize_of(plan.compute) > 1:
        plan.kernels.cast[<int>BOOL][<int>out](&true, &plan.kernel_args.one, 1)
        return out
    plan.kernel_args.full_width_out = False
    return out if itemsize_of(out) == 1 else BOOL


cdef void choose_casts(Plan* plan, const View** views, DType result) noexcept nogil:
    cdef OperandPlan* operand
    cdef DType source, target
    cdef int i
    for i in range(OPERANDS):
        operand = &plan.operands[i]
        operand.dtype, operand.byte_swapped = views[i].dtype, views[i].byte_swapped
        operand.itemsize = itemsize_of(operand.dtype)
        if i == OUT:
            source, target = result, operand.dtype
            operand.kernel_itemsize = itemsize_of(result)
        else:
            source, target = operand.dtype, plan.compute
            operand.kernel_itemsize = itemsize_of(plan.compute)
        operand.cast = NULL
        if not same_bits(source, target):
            operand.cast = find_cast_kernel(plan.kernels, source, target)


cdef bint is_over(const Search* search) noexcept nogil:
    return search.best.cycles <= search.good_enough


cdef void keep_if_best(Search* search) noexcept nogil:
    """For a draft that has its routes."""
    choose_tiles(&search.draft)
    search.draft.cycles = plan_cycles(&search.draft)
    if search.draft.cycles < search.best.cycles:
        search.best[0] = search.draft
    search.good_enough += WORTH_ANOTHER_DRAFT


cdef void try_rows(Search* search, int row_rank) noexcept nogil:
    if not is_over(search):
        route_densely(&search.draft, row_rank)
        keep_if_best(search)
    if not is_over(search) and route_with_gaps(&search.draft):
        keep_if_best(search)


cdef int axes_to_fold(const IterSpace* space, int64_t length) noexcept nogil:
    """How many of the first axes make a row of this length, or else all of them."""
    cdef int64_t folded = 1
    cdef int rank = 0
    while rank < space.rank and folded < length:
        folded *= space.axes[rank].extent
        rank += 1
    return rank


cdef void try_order(Search* search) noexcept nogil:
    """Tries the shortest row that fills a vector step, and a long one."""
    cdef int fewest = axes_to_fold(&search.draft.space, search.draft.kernels.lanes)
    cdef int most = axes_to_fold(&search.draft.space, LONG_ROW)
    try_rows(search, fewest)
    if most != fewest:
        try_rows(search, most)


cdef void try_strided(Search* search) noexcept nogil:
    cdef IterSpace* space = &search.draft.space
    cdef int longest = 0, axis
    for axis in range(1, space.rank):
        if space.axes[longest].extent < min(space.axes[axis].extent, <int64_t>SHORT_ROW):
            longest = axis
    move_axis_first(space, longest)
    route_in_place(&search.draft)
    keep_if_best(search)


cdef void try_all(Search* search) noexcept nogil:
    cdef Plan* draft = &search.draft
    cdef IterSpace voted
    cdef AxisOrder order
    cdef int operand
    try_order(search)
    if is_over(search):
        return
    # Each operand that lost the vote gets its own order tried, unless the last one suits it too.
    voted = draft.space
    for operand in reversed(range(OPERANDS)):
        find_memory_order(&voted, operand, &order)
        if not is_ascending(&order) and follow_operand(&draft.space, operand):
            try_order(search)
    draft.space = voted
    try_strided(search)


cdef void make_plan(Plan* plan, Operation operation, DType compute,
                    const View* a, const View* b, const View* out) noexcept nogil:
    """The inputs must broadcast to `out`, which must not be empty."""
    cdef const View* views[OPERANDS]
    cdef Search search
    cdef Plan* draft = &search.draft
    cdef int64_t count = element_count(out)
    views[A], views[B], views[OUT] = a, b, out
    draft.kernels, draft.compute = active_kernels(), compute
    draft.kernel = find_binary_kernel(draft.kernels, operation, compute)
    choose_casts(draft, views, choose_result(draft, operation, out.dtype))
    make_space(&draft.space, views)
    plan.cycles = INT64_MAX
    search.best, search.good_enough = plan, streaming_cycles(draft, count)

    if count < TINY_CALL:
        try_strided(&search)
    else:
        try_all(&search)
    choose_prefetching(plan)
