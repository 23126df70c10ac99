"""The second phase: decides how a checked call runs, and runs it."""

from libc.stdint cimport uint8_t

from codes cimport BOOL, BY_VALUE, COPY, I16, U8, DType, is_comparison, is_reduction
from core.call.check cimport Call, has_constant_result, is_cast_once, view_out_at_input_rank
from core.call.result cimport lay_out_like
from core.call.scalar cimport cast_input
from core.call.view cimport View, element_count, make_scalar
from core.plan.plan cimport Plan, Work
from core.plan.search cimport CHEAPEST, make_plan
from core.run.contiguous cimport plan_row, row_cycles, run_row
from core.run.dispatch cimport active_kernels
from core.run.narrowing cimport can_narrow
from core.run.pool cimport POOL_THREADS, thread_limit
from core.run.sink cimport identity_of
from core.run.tiled cimport has_memory_for, run_plan
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT

# The core runs no start-up code, so a global starts as 0 and cannot start as CHEAPEST.
cdef bint is_forced
cdef int forced_draft


cdef void force_draft(int number) noexcept nogil:
    """For tests and benchmarks: all calls run by the draft of this number, until it is CHEAPEST.

    Each loop that can take a call is in one of its drafts, so this forces a loop too.
    """
    global is_forced, forced_draft
    is_forced, forced_draft = number != CHEAPEST, number


# ---- What there is to do ----

cdef DType choose_loop_dtype(const Call* call) noexcept nogil:
    """The compute dtype, except that bools which compare as uint8 use the loops for bool.

    Those take any byte that is not zero as 1, and so need no cast.
    """
    cdef int i
    if call.compute != U8 or not is_comparison(call.operation):
        return call.compute
    for i in range(FIRST_INPUT, call.operand_count):
        if i == call.scalar_input and call.scalar_rule == BY_VALUE:
            continue  # it is cast to the other input's dtype
        if call.operands[i].view.dtype != BOOL:
            return U8
    return BOOL


cdef inline void describe_work(Work* work, Execution* execution, const Call* call,
                               View* made) noexcept nogil:
    """`made` is storage for the views built here: scalars that are cast now, a reduction's out."""
    cdef bint is_constant = has_constant_result(call)
    cdef int place, i
    work.operation, work.count = call.operation, call.count
    work.kernels, work.threads = active_kernels(), thread_limit()
    work.compute = U8 if is_constant else choose_loop_dtype(call)
    work.views[OUT] = &call.operands[OUT].view
    for place in range(FIRST_INPUT, call.operand_count):
        i = call.kernel_order[place]
        if is_constant:  # compare the bytes 0 and 1, ordered as the tensor and the scalar are
            (<uint8_t*>&execution.scalars[i])[0] = (
                (i == call.scalar_input) == (call.scalar_excess > 0))
        elif is_cast_once(call, i):  # rather than in every tile
            cast_input(call, i, work.compute, &execution.scalars[i])
        else:
            work.views[place] = &call.operands[i].view
            continue
        make_scalar(&made[i], &execution.scalars[i], work.compute)
        work.views[place] = &made[i]
    if is_reduction(call.operation):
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
    work.kernels, work.threads = active_kernels(), thread_limit()
    make_plan(plan, &work, CHEAPEST)
    execution.cycles += plan.cycles


cdef void add_fill(Execution* execution, const Call* call, const View* target) noexcept nogil:
    """Plans to fill `target` with the reduction's identity."""
    cdef View identity
    execution.scalars[OUT] = 0
    (<uint8_t*>&execution.scalars[OUT])[0] = identity_of(call.operation)
    make_scalar(&identity, &execution.scalars[OUT], call.result)
    add_copy(execution, &identity, target)


cdef void add_plans(Execution* execution, const Call* call, Work* work,
                    char* workspace) noexcept nogil:
    cdef View results
    if call.workspace_size:
        results = work.views[OUT][0]
        results.data, results.dtype, results.byte_swapped = workspace, call.result, False
        lay_out_like(&results, &work.views[OUT], 1)
        add_copy(execution, &results, work.views[OUT])
        work.views[OUT] = &results
    execution.is_narrowed = can_narrow(work)
    if execution.is_narrowed:
        work.compute = I16
    cdef Plan* main = next_plan(execution)
    execution.drafts = make_plan(main, work, forced_draft if is_forced else CHEAPEST)
    execution.main = main
    execution.cycles += main.cycles
    if main.tiles_per_result > 1:  # threads may each add to a result
        add_fill(execution, call, work.views[OUT])


cdef void plan_call(Execution* execution, const Call* call, char* workspace) noexcept nogil:
    """To be run at once, as the plan may depend on the inputs' values.

    `workspace` has `call.workspace_size` bytes. For a plan that is only read, it may be NULL, and
    so may the operands' data.
    """
    cdef View made[MAX_OPERANDS]
    cdef Work work
    execution.cycles, execution.threading, execution.is_narrowed = 0, POOL_THREADS, False
    execution.is_one_row, execution.plan_count, execution.main = False, 0, NULL
    if call.count == 0:
        if call.result_count:
            add_fill(execution, call, &call.operands[OUT].view)
        return
    describe_work(&work, execution, call, made)
    execution.is_one_row = (
        call.is_flat and not (call.workspace_size or has_constant_result(call) or is_forced)
        and not is_reduction(work.operation) and plan_row(&execution.row, &work))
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
