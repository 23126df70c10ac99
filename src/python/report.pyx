"""Reads the core's decision on a call out as plain Python values, for `explain`."""

from codes cimport (
    COPY, ELEMENT_LOOP, FILL_LOOP, ONE_PASS_LOOP, REDUCTION_LOOP, Operation, count_operands,
)
from core.call.check cimport has_constant_result
from core.plan.copy cimport Copy
from core.plan.plan cimport (
    DENSE, FOLDED, ROWS, SPANNED, STRIDED, TRANSPOSED, OperandPlan, Plan, is_spread, is_staged,
    shareable_cycles, uses_per_staging,
)
from core.plan.search cimport CHEAPEST
from core.run.contiguous cimport Row, row_threads
from core.run.execution cimport Execution, force_draft, plan_call
from core.run.pool cimport threads_for
from core.run.staging cimport plan_copy
from kernels.loop cimport Loop, contains
from kernels.table cimport ELEMENTS, REPEAT, RUNS, SHUFFLE, TRANSPOSE
from operands cimport FIRST_INPUT, OUT
from pyascend._bindings.call cimport CheckedCall
from pyascend._bindings.operand cimport as_tuple

from contextlib import contextmanager

cdef dict STRATEGY_NAMES = {
    DENSE: "dense", ROWS: "rows", FOLDED: "folded", TRANSPOSED: "transposed", SPANNED: "spanned",
    STRIDED: "strided",
}
cdef dict MOVER_NAMES = {
    RUNS: "runs", REPEAT: "repeat", TRANSPOSE: "transpose", SHUFFLE: "shuffle",
    ELEMENTS: "elements",
}
STRATEGIES = (*STRATEGY_NAMES.values(), "constant", "narrowed", "empty")
MOVERS = tuple(MOVER_NAMES.values())


cdef str name_form(const Loop* loop, list steps):
    """The loop that runs. `steps` has each operand's, in the loop's order."""
    if loop.kind == REDUCTION_LOOP:
        return "down the columns" if steps[OUT] else "along the rows"
    if loop.kind == FILL_LOOP:
        return "only the chosen elements" if steps[FIRST_INPUT] else "only the chosen rows"
    if loop.operation == COPY:  # a reduction in which each result has one element
        return "as a cast to bool"
    if loop.kind == ELEMENT_LOOP:
        return "element by element"
    form = "-".join(["vector" if step else "scalar" for step in steps[FIRST_INPUT:]])
    return f"{form}, in one pass" if loop.kind == ONE_PASS_LOOP else form


cdef list conversion_in(const Loop* loop, int operand, int dtype):
    return ["cast"] if contains(loop.access[operand].converted, dtype) else []


cdef list route_of(const Plan* plan, int operand):
    """The steps that an operand's elements take, in order."""
    cdef const OperandPlan* planned = &plan.operands[operand]
    cdef Copy copy
    if operand == OUT and plan.loop.kind == REDUCTION_LOOP:
        return ["accumulated", "cast"] if planned.cast else ["accumulated"]
    steps = ["scalar"] if planned.is_scalar else []
    if planned.needs_copy:
        copy.pattern.rank = -1
        plan_copy(plan, operand, plan.tile, &copy)
        steps.append(MOVER_NAMES[copy.mover])
    if planned.byte_swapped:
        steps.append("byte swap")
    if planned.cast:
        steps.append("cast")
    if operand == OUT:
        return steps[::-1]
    if is_staged(planned) and uses_per_staging(plan, operand) > 1:
        steps.append("cached")
    if plan.loop.kind == ONE_PASS_LOOP:  # it takes these steps itself
        if is_spread(planned):
            steps.append("repeat")
        elif plan.loop_args.steps[operand] not in (0, planned.loop_itemsize):
            steps.append("step")
        steps += conversion_in(plan.loop, operand, planned.loop_dtype)
    return steps


cdef list copy_route(const Plan* copy):
    return route_of(copy, FIRST_INPUT) + route_of(copy, OUT)


cdef dict read_row(const Row* row):
    cdef int i
    steps = [row.steps[i] for i in range(count_operands(<Operation>row.loop.operation))]
    return {
        "strategy": STRATEGY_NAMES[DENSE],
        "axes": (row.count,),
        "tile": None,
        "loop": (row.loop.operation, row.loop.compute, row.loop.kind),
        "form": name_form(row.loop, steps),
        "routes": [([] if step else ["scalar"]) + conversion_in(row.loop, i, row.dtypes[i])
                   for i, step in enumerate(steps)],
        "threads": row_threads(row),
    }


cdef dict read_plan(const Plan* plan):
    cdef int axis, i
    steps = [plan.loop_args.steps[i] for i in range(plan.space.operand_count)]
    return {
        "strategy": STRATEGY_NAMES[plan.strategy],
        "axes": tuple([plan.space.axes[axis].extent for axis in range(plan.space.rank)])[::-1],
        "tile": as_tuple(plan.tile, plan.space.rank)[::-1],
        "loop": (plan.loop.operation, plan.loop.compute, plan.loop.kind),
        "form": name_form(plan.loop, steps),
        "routes": [route_of(plan, i) for i in range(plan.space.operand_count)],
        "threads": threads_for(plan.tile_count, shareable_cycles(plan)),
    }


def read_decision(CheckedCall checked not None):
    """For a call that passed its checks. Axes come outermost first, as in NumPy.

    The routes are those of the inputs, in the call's order, and then that of `out`.
    """
    cdef Execution execution
    cdef int operands = checked.call.operand_count, place
    plan_call(&execution, &checked.call, NULL)
    if execution.is_one_row:
        facts = read_row(&execution.row) | {"drafts": 0}
    elif execution.main:
        facts = read_plan(execution.main) | {"drafts": execution.drafts}
    else:
        return {"strategy": "empty", "routes": ((),) * operands, "threads": 1, "drafts": 0}
    loop_routes = facts["routes"]
    if has_constant_result(&checked.call):
        facts |= {"strategy": "constant", "form": "as a constant"}
        del loop_routes[FIRST_INPUT:]
    elif checked.call.workspace_size and checked.call.writes_chosen:
        loop_routes[FIRST_INPUT][:0] = [*copy_route(&execution.plans[1]), "workspace"]
    elif checked.call.workspace_size:
        loop_routes[OUT] += ["workspace", *copy_route(&execution.plans[0])]
    if execution.is_narrowed:
        facts["strategy"] = "narrowed"
    routes = [()] * operands
    for place, route in enumerate(loop_routes):
        routes[checked.call.kernel_order[place]] = tuple(route)
    return facts | {"routes": (*routes[FIRST_INPUT:], routes[OUT]), "cycles": execution.cycles}


@contextmanager
def forced_draft(int number):
    """For tests and benchmarks: every call in the process runs by the planner's draft `number`.

    A call that has fewer takes its last. Within this block a decision's "drafts" counts them all.
    """
    if number < 0:
        raise ValueError(f"drafts are numbered from 0, not from {number}")
    force_draft(number)
    try:
        yield
    finally:
        force_draft(CHEAPEST)
