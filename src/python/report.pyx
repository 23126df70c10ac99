"""Reads the core's decision on a call out as plain Python values, for `explain`."""

from core.call.check cimport has_constant_result
from core.call.view cimport OPERANDS, OUT, A, B
from core.plan.copy cimport Copy
from core.plan.plan cimport (
    DENSE, FOLDED, ROWS, SPANNED, STRIDED, TRANSPOSED, OperandPlan, Plan, is_staged,
    shareable_cycles, uses_per_staging,
)
from core.run.contiguous cimport Row, row_threads
from core.run.execution cimport CONTIGUOUS, NO_WORK, THROUGH_WORKSPACE, Execution, plan_call
from core.run.pool cimport threads_for
from core.run.staging cimport plan_copy
from kernels.table cimport (
    ANY_STEPS, ELEMENTS, INTERLEAVE, REPEAT, RUNS, SCALAR_VECTOR, SHUFFLE, STEP, TRANSPOSE,
    VECTOR_SCALAR, VECTOR_VECTOR, form_of,
)
from operands cimport FIRST_INPUT
from pyascend._bindings.call cimport CheckedCall
from pyascend._bindings.operand cimport as_tuple

cdef dict STRATEGY_NAMES = {
    DENSE: "dense", ROWS: "rows", FOLDED: "folded", TRANSPOSED: "transposed", SPANNED: "spanned",
    STRIDED: "strided",
}
cdef dict MOVER_NAMES = {
    RUNS: "runs", REPEAT: "repeat", STEP: "step", INTERLEAVE: "interleave", TRANSPOSE: "transpose",
    SHUFFLE: "shuffle", ELEMENTS: "elements",
}
cdef dict FORM_NAMES = {
    VECTOR_VECTOR: "vector-vector", VECTOR_SCALAR: "vector-scalar", SCALAR_VECTOR: "scalar-vector",
    ANY_STEPS: "element by element",
}
STRATEGIES = (*STRATEGY_NAMES.values(), "constant", "narrowed", "empty")
MOVERS = tuple(MOVER_NAMES.values())


cdef list route_of(const Plan* plan, int operand):
    """The steps that an operand's elements take, in order."""
    cdef const OperandPlan* route = &plan.operands[operand]
    cdef Copy copy
    steps = ["scalar"] if route.is_scalar else []
    if route.needs_copy:
        copy.pattern.rank = -1
        plan_copy(plan, operand, plan.tile, &copy)
        steps.append(MOVER_NAMES[copy.mover])
    if route.byte_swapped:
        steps.append("byte swap")
    if route.cast:
        steps.append("cast")
    if operand == OUT:
        steps.reverse()
        if plan.kernel_args.one:
            steps.insert(0, "wide")
    elif is_staged(route) and uses_per_staging(plan, operand) > 1:
        steps.append("cached")
    return steps


cdef dict read_row(const Row* row):
    cdef int i
    return {
        "strategy": STRATEGY_NAMES[DENSE],
        "axes": (row.count,),
        "tile": None,
        "form": FORM_NAMES[form_of(row.steps[A] == 0, row.steps[B] == 0)],
        "routes": [[] if row.steps[i] else ["scalar"] for i in range(OPERANDS)],
        "threads": row_threads(row),
    }


cdef dict read_plan(const Plan* plan):
    cdef int axis, i
    return {
        "strategy": STRATEGY_NAMES[plan.strategy],
        "axes": tuple([plan.space.axes[axis].extent for axis in range(plan.space.rank)])[::-1],
        "tile": as_tuple(plan.tile, plan.space.rank)[::-1],
        "form": FORM_NAMES[plan.kernel_args.form],
        "routes": [route_of(plan, i) for i in range(OPERANDS)],
        "threads": threads_for(plan.tile_count, shareable_cycles(plan)),
    }


def read_decision(CheckedCall checked not None):
    """For a call that passed its checks. Axes come outermost first, as in NumPy."""
    cdef Execution execution
    plan_call(&execution, &checked.call, NULL)
    if execution.path == NO_WORK:
        return {"strategy": "empty", "routes": ((), (), ()), "threads": 1}
    facts = read_row(&execution.row) if execution.path == CONTIGUOUS else read_plan(&execution.plan)
    a, b, out = facts["routes"]
    if checked.call.kernel_order[FIRST_INPUT] != FIRST_INPUT:
        a, b = b, a
    if execution.path == THROUGH_WORKSPACE:
        out += ["workspace", *route_of(&execution.copy_out, A), *route_of(&execution.copy_out, OUT)]
    facts["routes"] = (tuple(a), tuple(b), tuple(out))
    if has_constant_result(&checked.call):
        facts["strategy"] = "constant"
    elif execution.is_narrowed:
        facts["strategy"] = "narrowed"
    return facts
