"""Reads a call's plan out as plain Python values, for `explain`."""

from pyascend._engine.axes cimport OPERANDS, OUT
from pyascend._engine.box cimport Copy
from pyascend._engine.call cimport Call
from pyascend._engine.plan cimport Plan, Stream
from pyascend._engine.pool cimport threads_for
from pyascend._engine.stage cimport plan_copy
from pyascend._engine.view cimport as_tuple

from pyascend import _dtypes
from pyascend._engine import plan as plan_module
from pyascend._kernels import table


cdef list route_of(const Plan* plan, int operand):
    cdef const Stream* stream = &plan.streams[operand]
    cdef Copy copy
    copy.pattern.rank = -1
    steps = ["scalar"] if stream.scalar else []
    if stream.moved:
        plan_copy(plan, operand, plan.tile, &copy)
        steps.append(table.Mover(<int>copy.mover).name.lower())
    if stream.swapped:
        steps.append("byte swap")
    if stream.cast:
        steps.append("cast")
    if operand == OUT:
        return (["wide"] if plan.kernel_call.one else []) + steps[::-1]
    return steps + (["cached"] if (stream.moved or stream.cast) and stream.slots > 1 else [])


def compute_dtype(Call call not None):
    return _dtypes.ALL[call.compute]


def read_plan(Call call not None):
    """The call must not be empty. Axes come outermost first, as in NumPy."""
    cdef const Plan* plan = &call.plan
    cdef int axis
    return {
        "strategy": "constant" if call.constant else "narrowed" if call.may_narrow else (
            plan_module.Strategy(<int>plan.strategy).name.lower()),
        "axes": tuple([plan.space.axes[axis].extent for axis in range(plan.space.rank)])[::-1],
        "tile": as_tuple(plan.tile, plan.space.rank)[::-1],
        "form": ("vector-vector", "vector-scalar", "scalar-vector")[<int>plan.kernel_call.form],
        "routes": tuple([tuple(route_of(plan, operand)) for operand in (
            call.swap, 1 - call.swap, OPERANDS - 1)]),
        "threads": threads_for(plan.tile_count, plan.cost),
    }
