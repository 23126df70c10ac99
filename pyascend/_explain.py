"""Says what a call would do, from the very plan that it would run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from pyascend._dtypes import BF16, BOOL, F16, F32, F64, FLOATS, U8, DType
from pyascend._engine import report
from pyascend._engine.dispatch import get_isa
from pyascend._engine.scalar import cast_scalar
from pyascend._platforms import PLATFORMS

if TYPE_CHECKING:
    from pyascend._engine.call import Call
    from pyascend._engine.door import Door
    from pyascend._engine.operand import Operand

_PRECISION = {F16: 11, BF16: 8, F32: 24, F64: 53}  # significant bits


class Explanation(NamedTuple):
    """What `explain` returns. Print it to read the plan."""

    shape: tuple[int, ...]
    compute_dtype: DType
    workspace_size: int
    platform: str
    strategy: str
    routes: tuple[tuple[str, ...], ...]  # the steps between the kernel and each of a, b and out
    threads: int
    text: str

    def __repr__(self) -> str:
        return self.text


def wrap_warning(call: Call) -> str:
    scalar = call.a if call.a.is_scalar else call.b
    compute = report.compute_dtype(call)
    return (
        f"the scalar {scalar.as_array()} wraps to {cast_scalar(scalar, compute)} in {compute} "
        f"on {PLATFORMS[call.platform].name}"
    )


def _cast_note(operand: Operand, compute: DType) -> str:
    dtype = operand.dtype.newbyteorder("=")
    if dtype == compute:
        return ""
    if compute not in FLOATS or dtype == BOOL:
        return f" -> {compute}"
    if operand.is_scalar:
        return f" -> {compute} {float(cast_scalar(operand, compute))!r}"
    if dtype not in FLOATS and 8 * dtype.itemsize > _PRECISION[compute]:
        return f" -> {compute}, which rounds integers beyond {2 ** _PRECISION[compute]}"
    return f" -> {compute}"


def _input_line(call: Call, operand: Operand, compute: DType) -> str:
    found = f"scalar {operand.as_array()}" if operand.is_scalar else operand.shape
    return f"{operand.dtype} {found}{'' if call.constant else _cast_note(operand, compute)}"


def explain_call(door: Door, call: Call) -> Explanation:
    operator, platform = door.operator, PLATFORMS[call.platform].name
    compute = report.compute_dtype(call)
    if compute == BOOL and operator.compares:
        compute = U8
    lines: dict[str, Any] = {
        "a": _input_line(call, call.a, compute),
        "b": _input_line(call, call.b, compute),
        "out": f"{call.out.dtype} {call.out.shape}",
        "compute": compute,
    }
    if call.wraps:
        lines["note"] = wrap_warning(call)
    if call.constant:
        lines["note"] = "the scalar is outside the tensor's range, so all results are the same"
    plan: dict[str, Any] = {"strategy": "empty", "routes": ((), (), ()), "threads": 1}
    if not call.empty:
        plan = report.read_plan(call)
        if plan["strategy"] == "narrowed":
            lines["note"] = "runs in int16 if all values fit that; otherwise as shown here"
        routes = zip(("a", "b", "out"), plan["routes"], strict=True)
        lines["merged axes"] = f"{plan['axes']}, in tiles of {plan['tile']}"
        lines["kernel"] = f"{operator.kernel.lower()}, {plan['form']}" + (
            ", operands swapped" if operator.swaps_operands else ""
        )
        lines["routes"] = "; ".join(f"{n}: {', '.join(steps) or 'direct'}" for n, steps in routes)
    lines |= {
        "strategy": plan["strategy"],
        "ISA": get_isa(),
        "threads": plan["threads"],
        "workspace": f"{call.workspace_size} bytes",
    }
    text = "\n".join([f"{door.label} on {platform}", *(f"  {k:12} {v}" for k, v in lines.items())])
    facts = plan["strategy"], plan["routes"], plan["threads"]
    return Explanation(call.out.shape, compute, call.workspace_size, platform, *facts, text)
