"""Says what a call would do, from the very decision that it would run by."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from pyascend._bindings.report import read_decision
from pyascend._bindings.scalar import cast_scalar
from pyascend._calls.messages import word_wrap
from pyascend._calls.signature import find_signature
from pyascend._dtypes import NumpyDType, to_numpy
from pyascend._errors import Refusal
from pyascend._interop import dask
from pyascend._rules.dtypes import BF16, F16, F32, F64, FLOATS, INTEGERS
from pyascend._settings import get_isa

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall
    from pyascend._bindings.operand import Operand

_PRECISION = {F16: 11, BF16: 8, F32: 24, F64: 53}  # significant bits


class Explanation(NamedTuple):
    """What `explain` returns. Print it to read the plan."""

    shape: tuple[int, ...]
    compute_dtype: NumpyDType
    workspace_size: int
    platform: str
    strategy: str
    routes: tuple[tuple[str, ...], ...]  # the steps between the kernel and each of a, b and out
    threads: int
    text: str

    def __repr__(self) -> str:
        return self.text


def _cast_note(call: CheckedCall, operand: Operand) -> str:
    dtype, compute = operand.dtype_code, call.compute_dtype
    if dtype == compute or call.is_constant:
        return ""
    cast = f" -> {compute.numpy_name}"
    if compute not in FLOATS:
        return cast
    if operand.is_scalar:
        return f"{cast} {float(cast_scalar(operand, to_numpy(compute)))!r}"
    if dtype in INTEGERS and 8 * dtype.itemsize > _PRECISION[compute]:
        return f"{cast}, which rounds integers beyond {2 ** _PRECISION[compute]}"
    return cast


def _input_line(call: CheckedCall, operand: Operand) -> str:
    if operand.is_beyond_64_bits:
        return "an int beyond 64 bits"
    found = f"scalar {operand.as_array()}" if operand.is_scalar else operand.shape
    return f"{operand.dtype} {found}{_cast_note(call, operand)}"


def _note(call: CheckedCall, strategy: str) -> str | None:
    if call.wraps:
        return word_wrap(call)
    if call.is_constant:
        return "the scalar is outside the tensor's range, so all results are the same"
    if strategy == "narrowed":
        return "the values that the inputs have now all fit int16, so it compares in that"
    return None


def _kernel_lines(call: CheckedCall, decision: dict[str, Any]) -> dict[str, str]:
    tiles = "with no tiles" if decision["tile"] is None else f"in tiles of {decision['tile']}"
    kernel = f"{call.operator.operation.name.lower()}, {decision['form']}"
    if call.operator.swaps_operands:
        kernel += ", operands swapped"
    routes = zip(("a", "b", "out"), decision["routes"], strict=True)
    return {
        "merged axes": f"{decision['axes']}, {tiles}",
        "kernel": kernel,
        "routes": "; ".join(f"{name}: {', '.join(steps) or 'direct'}" for name, steps in routes),
    }


def _explain_call(label: str, call: CheckedCall, shape: tuple[int, ...]) -> Explanation:
    decision = read_decision(call)
    lines: dict[str, object] = {
        "a": _input_line(call, call.a),
        "b": _input_line(call, call.b),
        "out": f"{call.out.dtype} {shape}",
        "compute": call.compute_dtype.numpy_name,
    }
    if note := _note(call, decision["strategy"]):
        lines["note"] = note
    if not call.is_empty:
        lines |= _kernel_lines(call, decision)
    lines |= {
        "strategy": decision["strategy"],
        "ISA": get_isa(),
        "threads": decision["threads"],
        "workspace": f"{call.workspace_size} bytes",
    }
    rows = (f"  {key:12} {value}" for key, value in lines.items())
    return Explanation(
        shape=shape,
        compute_dtype=to_numpy(call.compute_dtype),
        workspace_size=call.workspace_size,
        platform=call.platform.name,
        strategy=decision["strategy"],
        routes=decision["routes"],
        threads=decision["threads"],
        text="\n".join([f"{label} on {call.platform.name}", *rows]),
    )


def explain(
    op: str, a: Any, b: Any, *, out: Any = None, dtype: Any = None, platform: str | None = None
) -> Explanation:
    """What `op`, such as "lt", would do with these operands. Raises as the call would."""
    signature = find_signature(op)
    try:
        if signature.in_place and (out is not None or dtype is not None):
            raise Refusal("an in-place call writes into a, so it takes neither out nor dtype")
        if dask.is_lazy(a) or dask.is_lazy(b):
            call, lazy = dask.apply(signature, a, b, out, dtype, platform)
            return _explain_call(op, call, lazy.shape)
        call = signature.check(a, b, out, dtype, platform)
    except Refusal as refusal:
        raise refusal.as_error(op) from refusal.__cause__
    return _explain_call(op, call, call.shape)
