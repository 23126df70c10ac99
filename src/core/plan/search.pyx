"""Decides how a call runs: it drafts a few plans, and keeps the one that should cost the least.

The drafts differ in the order of the axes, in how many of them make up a row, and in their loop.
Most calls need no staging, and their first draft is their last.
"""

from libc.stdint cimport INT64_MAX, int64_t

from codes cimport (
    ELEMENT_LOOP, FILL_LOOP, ONE_PASS_LOOP, REDUCTION_LOOP, VECTOR_LOOP, LoopKind, count_operands,
    first_loop_kind, itemsize_of,
)
from core.call.view cimport View
from core.plan.axes cimport (
    Axis, AxisOrder, IterSpace, find_memory_order, follow_operand, is_ascending, make_space,
    move_axis_first,
)
from core.plan.costs cimport plan_cycles, streaming_cycles
from core.plan.gaps cimport route_through_gaps
from core.plan.plan cimport (
    OperandPlan, Plan, Work, is_reduced, is_spread, is_staged, loop_step, loop_stride,
)
from core.plan.routes cimport route_to_loop
from core.plan.tiling cimport choose_tiles
from kernels.loop cimport LoopArgs, one_row
from operands cimport FIRST_INPUT, OUT


cdef enum:  # in elements
    LONG_ROW = 256  # short axes fold until a row has this many
    SHORT_ROW = 16  # below this, starting a strided row costs as much as running it
    TINY_CALL = 128  # a smaller call is done, element by element, before a copy is even prepared


cdef enum:
    WORTH_ANOTHER_DRAFT = 3000  # cycles that it might save; a draft takes several hundred


cdef struct Search:
    Plan draft
    Plan* best
    LoopKind kind  # of the loop that can take any call
    # The search stops at a plan of this many cycles. The limit rises with each draft, so that small
    # calls try few.
    int64_t good_enough
    int drafts  # so far
    int forced  # the draft to keep whatever it costs, or CHEAPEST


cdef bint is_over(const Search* search) noexcept nogil:
    return search.forced == CHEAPEST and search.best.cycles <= search.good_enough


cdef void keep_if_best(Search* search) noexcept nogil:
    """For a draft that has its routes."""
    choose_tiles(&search.draft)
    search.draft.cycles = plan_cycles(&search.draft)
    cdef bint is_best = search.draft.cycles < search.best.cycles
    if search.forced != CHEAPEST:  # each draft up to the forced one replaces the last
        is_best = search.drafts <= search.forced
    if is_best:
        search.best[0] = search.draft
    search.good_enough += WORTH_ANOTHER_DRAFT
    search.drafts += 1


cdef bint stages_an_input(const Plan* plan) noexcept nogil:
    cdef int i
    for i in range(FIRST_INPUT, plan.space.operand_count):
        if is_staged(&plan.operands[i]):
            return True
    return False


cdef void try_rows(Search* search, int row_rank) noexcept nogil:
    cdef Plan* draft = &search.draft
    if is_over(search):
        return
    route_to_loop(draft, search.kind, row_rank)
    if stages_an_input(draft):  # a one-pass loop may avoid that staging, so try it first
        if route_to_loop(draft, ONE_PASS_LOOP, row_rank):
            keep_if_best(search)
            if is_over(search):
                return
        route_to_loop(draft, search.kind, row_rank)
    keep_if_best(search)
    if not is_over(search) and route_through_gaps(draft):
        keep_if_best(search)


cdef void find_memory_orders(Plan* plan) noexcept nogil:
    cdef int i
    for i in range(plan.space.operand_count):
        find_memory_order(&plan.space, i, &plan.operands[i].memory_order)


cdef bint can_fold(const Search* search, int axis) noexcept nogil:
    """Whether a row can take in this axis, after those before it."""
    cdef const Axis* axes = &search.draft.space.axes[0]
    if search.kind == FILL_LOOP:  # it writes `out` where it lies, with one step
        return axes[axis].strides[OUT] == axes[axis - 1].strides[OUT] * axes[axis - 1].extent
    return is_reduced(&search.draft, axis) == is_reduced(&search.draft, 0)


cdef int axes_to_fold(const Search* search, int64_t length) noexcept nogil:
    """How many of the first axes make a row of this length, or else all that can be in a row."""
    cdef const IterSpace* space = &search.draft.space
    cdef int64_t folded = space.axes[0].extent
    cdef int rank = 1
    while rank < space.rank and folded < length and can_fold(search, rank):
        folded *= space.axes[rank].extent
        rank += 1
    return rank


cdef void try_order(Search* search) noexcept nogil:
    """Tries the shortest row that the loop takes without padding, and a long one."""
    cdef int64_t shortest = search.draft.kernels.lanes if search.kind == VECTOR_LOOP else 1
    cdef int fewest = axes_to_fold(search, shortest), most = axes_to_fold(search, LONG_ROW)
    find_memory_orders(&search.draft)
    try_rows(search, fewest)
    if most != fewest:
        try_rows(search, most)


cdef int first_long_axis(const IterSpace* space, int64_t long_enough) noexcept nogil:
    """The innermost one that is long enough, or else the longest."""
    cdef int longest = 0, axis
    for axis in range(1, space.rank):
        if space.axes[longest].extent < min(space.axes[axis].extent, long_enough):
            longest = axis
    return longest


cdef void try_element_loop(Search* search) noexcept nogil:
    move_axis_first(&search.draft.space, first_long_axis(&search.draft.space, SHORT_ROW))
    find_memory_orders(&search.draft)
    route_to_loop(&search.draft, ELEMENT_LOOP, 1)
    keep_if_best(search)


cdef void search_elementwise(Search* search) noexcept nogil:
    cdef Plan* draft = &search.draft
    cdef IterSpace voted
    cdef AxisOrder order
    cdef int operand
    try_order(search)
    if is_over(search):
        return
    # Also try the memory order of each operand that was outvoted, unless the last order suits it.
    voted = draft.space
    for operand in range(voted.operand_count):
        find_memory_order(&voted, operand, &order)
        if not is_ascending(&order) and follow_operand(&draft.space, operand):
            try_order(search)
    if not is_over(search):  # it is the fastest on wide steps, as in a[::7]
        draft.space = voted
        try_element_loop(search)


cdef void search_in_leading_order(Search* search) noexcept nogil:
    """That of a reduction's input, or of a fill's `out`.

    If its inner axes are all short, it may be better transposed.
    """
    cdef int long_axis = first_long_axis(&search.draft.space, LONG_ROW)
    try_order(search)
    if long_axis > 0:
        move_axis_first(&search.draft.space, long_axis)
        try_order(search)


cdef void set_loop_args(Plan* plan, const Work* work) noexcept nogil:
    cdef LoopArgs* args = &plan.loop_args
    cdef int i
    args[0] = one_row(plan.operation, <LoopKind>plan.loop.kind, 0)
    args.attributes = work.attributes
    for i in range(plan.space.operand_count):
        args.steps[i], args.pitches[i] = loop_step(plan, i), loop_stride(plan, i, plan.rows_axis)
        args.dtypes[i] = plan.operands[i].loop_dtype
        if is_spread(&plan.operands[i]):
            args.spread_input = i


cdef int make_plan(Plan* plan, const Work* work, int forced) noexcept nogil:
    """Returns how many drafts it made.

    Unless `forced` is CHEAPEST it makes them all, and keeps the one of that number, or the last.
    """
    cdef Search search
    cdef Plan* draft = &search.draft
    cdef OperandPlan* operand
    cdef int i
    search.kind = first_loop_kind(work.operation)
    draft.kernels, draft.threads = work.kernels, work.threads
    draft.operation, draft.compute = work.operation, work.compute
    make_space(&draft.space, <const View**>work.views, count_operands(work.operation),
               FIRST_INPUT if search.kind == REDUCTION_LOOP else OUT)
    for i in range(draft.space.operand_count):
        operand = &draft.operands[i]
        operand.dtype, operand.byte_swapped = work.views[i].dtype, work.views[i].byte_swapped
        operand.itemsize = itemsize_of(operand.dtype)
    plan.cycles = INT64_MAX
    search.best, search.good_enough = plan, streaming_cycles(draft, work.count)
    search.drafts, search.forced = 0, forced

    if search.kind != VECTOR_LOOP:
        search_in_leading_order(&search)
    elif work.count < TINY_CALL and forced == CHEAPEST:
        try_element_loop(&search)
    else:
        search_elementwise(&search)
    set_loop_args(plan, work)
    return search.drafts
