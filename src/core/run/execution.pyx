"""The second phase: decides how a checked call runs, and runs it."""

from libc.stdint cimport uint8_t

from codes cimport (
    BOOL, BY_VALUE, COPY, FILL, I16, REDUCE_SHAPE, U8, DType, count_operands, itemsize_of,
    may_narrow,
)
from core.call.check cimport Call, has_constant_result, is_cast_once, view_out_at_input_rank
from core.call.result cimport lay_out_like
from core.call.scalar cimport cast_input
from core.call.view cimport View, element_count, make_scalar
from core.plan.plan cimport Plan, Work
from core.plan.search cimport CHEAPEST, make_plan
from core.run.accumulator cimport identity_of
from core.run.contiguous cimport plan_row, row_cycles, run_row
from core.run.dispatch cimport active_kernels
from core.run.narrowing cimport can_narrow
from core.run.pool cimport POOL_THREADS, thread_limit
from core.run.tiled cimport has_memory_for, run_plan
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT


cdef enum:  # the inputs of FILL
    FILL_MASK = 1
    FILL_VALUE = 2


# The core runs no start-up code, so a global starts as 0 and cannot start as CHEAPEST.
cdef bint is_forced
cdef int forced_draft


cdef void force_draft(int number) noexcept nogil:
    """For tests and benchmarks: all calls run by the draft of this number, until it is CHEAPEST.

    A draft has one kind of loop, so this forces a loop too.
    """
    global is_forced, forced_draft
    is_forced, forced_draft = number != CHEAPEST, number


# ---- What there is to do ----

cdef DType choose_loop_dtype(const Call* call) noexcept nogil:
    """The compute dtype, except that bools which compare as uint8 use the loops for bool.

    Those take any byte that is not zero as 1, and so need no cast.
    """
    cdef int i
    if call.compute != U8 or not may_narrow(call.operation):
        return call.compute
    for i in range(FIRST_INPUT, call.operand_count):
        if i == call.scalar_input and call.scalar_rule == BY_VALUE:
            continue  # it is cast to the other input's dtype
        if call.operands[i].view.dtype != BOOL:
            return U8
    return BOOL


cdef inline void describe_work(Work* work, Execution* execution, const Call* call,
                               View* made) noexcept nogil:
    """`made` is storage for the views built here: scalars that are cast now, and another `out`."""
    cdef int place, i
    work.operation = FILL if call.writes_chosen else call.operation
    work.compute, work.count = choose_loop_dtype(call), call.count
    work.kernels, work.threads, work.attributes = active_kernels(), thread_limit(), &call.attributes
    work.views[OUT] = &call.operands[OUT].view
    for place in range(FIRST_INPUT, count_operands(work.operation)):
        i = call.kernel_order[place]
        work.views[place] = &call.operands[i].view
        if is_cast_once(call, i):  # rather than in every tile
            cast_input(call, i, work.compute, &execution.scalars[place])
            make_scalar(&made[place], &execution.scalars[place], work.compute)
            work.views[place] = &made[place]
    if call.writes_chosen and work.views[OUT].byte_swapped:  # swap the value, and not `out`
        work.kernels.swap_bytes[itemsize_of(work.compute)](&execution.scalars[FILL_VALUE], 1)
        made[OUT] = work.views[OUT][0]
        made[OUT].byte_swapped, work.views[OUT] = False, &made[OUT]
    if call.shape_rule == REDUCE_SHAPE:
        view_out_at_input_rank(call, &made[OUT])
        work.views[OUT] = &made[OUT]
        if call.result_count == call.count:  # each result is the truth of one element
            work.operation = COPY


# ---- The plans, added in the reverse of the order in which they run ----

cdef Plan* next_plan(Execution* execution) noexcept nogil:
    execution.plan_count += 1
    return &execution.plans[execution.plan_count - 1]


cdef void add_copy(Execution* execution, const View* source, const View* target) noexcept nogil:
    cdef Plan* plan = next_plan(execution)
    cdef Work work
    work.operation, work.compute, work.count = COPY, source.dtype, element_count(target)
    work.views[OUT], work.views[FIRST_INPUT] = target, source
    work.kernels, work.threads, work.attributes = active_kernels(), thread_limit(), NULL
    make_plan(plan, &work, CHEAPEST)
    execution.cycles += plan.cycles


cdef void add_constant(Execution* execution, bint truth, DType dtype,
                       const View* target) noexcept nogil:
    """Plans to set all of `target` to 0 or 1. For 1, the dtype must be bool."""
    cdef View constant
    execution.scalars[OUT] = 0
    (<uint8_t*>&execution.scalars[OUT])[0] = truth
    make_scalar(&constant, &execution.scalars[OUT], dtype)
    add_copy(execution, &constant, target)


cdef void add_main(Execution* execution, Work* work) noexcept nogil:
    cdef Plan* main = next_plan(execution)
    execution.is_narrowed = can_narrow(work)
    if execution.is_narrowed:
        work.compute = I16
    execution.drafts = make_plan(main, work, forced_draft if is_forced else CHEAPEST)
    execution.main = main
    execution.cycles += main.cycles


cdef void add_plans(Execution* execution, const Call* call, Work* work,
                    char* workspace) noexcept nogil:
    """The workspace holds the results. For a fill, which must write in place, it holds the mask."""
    cdef int moved = FILL_MASK if work.operation == FILL else OUT
    cdef const View* original = work.views[moved]
    cdef View copy
    if call.workspace_size:
        copy = original[0]
        copy.data, copy.byte_swapped = workspace, False
        copy.dtype = call.result if moved == OUT else original.dtype
        lay_out_like(&copy, &original, 1)
        work.views[moved] = &copy
    if call.workspace_size and moved == OUT:
        add_copy(execution, &copy, original)
    add_main(execution, work)
    if call.workspace_size and moved != OUT:
        add_copy(execution, original, &copy)
    if execution.main.tiles_per_result > 1:  # threads may each add to a result
        add_constant(execution, identity_of(call.operation), call.result, work.views[OUT])


cdef void plan_call(Execution* execution, const Call* call, char* workspace) noexcept nogil:
    """To be run at once, as the plan may depend on the inputs' values.

    `workspace` has `call.workspace_size` bytes. For a plan that is only read, it may be NULL, and
    so may the operands' data.
    """
    cdef const View* out = &call.operands[OUT].view
    cdef View made[MAX_OPERANDS]
    cdef Work work
    execution.cycles, execution.threading, execution.is_narrowed = 0, POOL_THREADS, False
    execution.is_one_row, execution.plan_count, execution.main = False, 0, NULL
    if call.count == 0:
        if call.result_count:
            add_constant(execution, identity_of(call.operation), call.result, out)
        return
    if has_constant_result(call):
        add_constant(execution, call.constant, BOOL, out)
        execution.main, execution.drafts = &execution.plans[0], 1
        return
    describe_work(&work, execution, call, made)
    execution.is_one_row = (
        call.is_flat and not (call.workspace_size or is_forced)
        and call.result_count == call.count and plan_row(&execution.row, &work))
    if execution.is_one_row:
        execution.cycles = row_cycles(&execution.row)
    else:
        add_plans(execution, call, &work, workspace)


cdef bint execute(const Execution* execution) noexcept nogil:
    """Returns False, with `out` untouched, if there is no memory for the staging buffers."""
    cdef int i
    if execution.is_one_row:
        run_row(&execution.row, execution.threading)
        return True
    for i in range(execution.plan_count):
        if not has_memory_for(&execution.plans[i]):
            return False
    for i in reversed(range(execution.plan_count)):
        run_plan(&execution.plans[i], execution.threading)
    return True
