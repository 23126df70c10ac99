"""The second phase: decides how a checked call runs, and runs it."""

from libc.stdint cimport uint8_t

from codes cimport BOOL, BY_VALUE, I16, OR, U8, DType
from core.call.check cimport Call, has_constant_result, is_cast_once
from core.call.result cimport lay_out_like
from core.call.scalar cimport cast_input
from core.call.view cimport INPUTS, OPERANDS, OUT, A, B, View, make_scalar
from core.plan.narrowing cimport can_narrow
from core.plan.plan cimport make_plan
from core.run.contiguous cimport plan_row, row_cycles, run_row
from core.run.pool cimport OWN_POOL, Crew
from core.run.tiled cimport run_plan
from operands cimport FIRST_INPUT, OUT as CALL_OUT


cdef DType choose_kernel_dtype(const Call* call) noexcept nogil:
    """The compute dtype, but for one case: the bool kernel casts to uint8 as it compares."""
    cdef int side
    if call.compute != U8:
        return call.compute
    for side in range(FIRST_INPUT, call.operand_count):
        if side == call.scalar_input and call.scalar_rule == BY_VALUE:
            continue  # it is cast to the other input's dtype
        if call.operands[side].view.dtype != BOOL:
            return U8
    return BOOL


cdef void stand_in_for_inputs(Execution* execution, const Call* call, View* views) noexcept nogil:
    """For a constant result: any two bytes in the inputs' order give the same answer."""
    cdef int side = call.scalar_input - FIRST_INPUT
    cdef int greater = side if call.scalar_excess > 0 else 1 - side
    for side in range(INPUTS):
        (<uint8_t*>&execution.scalars[side])[0] = 1 if side == greater else 0
        make_scalar(&views[side], &execution.scalars[side], U8)


cdef void plan_through_workspace(Execution* execution, const Call* call, DType dtype,
                                 const View** views, char* workspace) noexcept nogil:
    cdef const View* out = views[OUT]
    cdef View results = out[0], zero
    results.data, results.dtype, results.byte_swapped = workspace, call.result, False
    lay_out_like(&results, &out, 1)
    make_plan(&execution.plan, call.operation, dtype, views[A], views[B], &results)
    execution.zero = 0
    make_scalar(&zero, &execution.zero, call.result)
    make_plan(&execution.copy_out, OR, call.result, &results, &zero, out)
    execution.path = THROUGH_WORKSPACE
    execution.cycles = execution.plan.cycles + execution.copy_out.cycles


cdef void plan_call(Execution* execution, const Call* call, char* workspace) noexcept nogil:
    """To be run at once, as the plan may depend on the inputs' values.

    `workspace` has `call.workspace_size` bytes. For a plan that is only read, it may be NULL, and
    so may the operands' data.
    """
    cdef const View* views[OPERANDS]  # in the kernel's order
    cdef View scalars[INPUTS]
    cdef DType dtype = choose_kernel_dtype(call)
    cdef int i
    execution.path, execution.cycles, execution.is_narrowed = NO_WORK, 0, False
    execution.crew = OWN_POOL
    if call.count == 0:
        return

    views[OUT] = &call.operands[CALL_OUT].view
    for i in range(INPUTS):
        views[i] = &call.operands[FIRST_INPUT + i].view
    if has_constant_result(call):
        stand_in_for_inputs(execution, call, scalars)
        views[A], views[B], dtype = &scalars[A], &scalars[B], U8
    else:
        for i in range(INPUTS):
            if is_cast_once(call, FIRST_INPUT + i):  # rather than in every tile
                cast_input(call, FIRST_INPUT + i, dtype, &execution.scalars[i])
                make_scalar(&scalars[i], &execution.scalars[i], dtype)
                views[i] = &scalars[i]
    if call.kernel_order[FIRST_INPUT] != FIRST_INPUT:
        views[A], views[B] = views[B], views[A]

    if call.workspace_size:
        plan_through_workspace(execution, call, dtype, views, workspace)
    elif (call.is_flat and not has_constant_result(call) and views[A].dtype == views[B].dtype == dtype
          and views[OUT].dtype == call.result):
        plan_row(&execution.row, call.operation, dtype, views, call.count)
        execution.path, execution.cycles = CONTIGUOUS, row_cycles(&execution.row)
    else:
        execution.is_narrowed = can_narrow(call.operation, dtype, views, call.count)
        if execution.is_narrowed:
            dtype = I16
        make_plan(&execution.plan, call.operation, dtype, views[A], views[B], views[OUT])
        execution.path, execution.cycles = TILED, execution.plan.cycles


cdef bint execute(const Execution* execution) noexcept nogil:
    """Returns False, with `out` untouched, if there is no memory for the staging buffers."""
    cdef Crew crew = execution.crew
    if execution.path == CONTIGUOUS:
        run_row(&execution.row, crew)
    elif execution.path == TILED:
        return run_plan(&execution.plan, crew)
    elif execution.path == THROUGH_WORKSPACE:
        return run_plan(&execution.plan, crew) and run_plan(&execution.copy_out, crew)
    return True
