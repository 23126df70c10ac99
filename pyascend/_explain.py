"""Says what a call would do, from the very decision that it would run by."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from pyascend._bindings.report import read_decision
from pyascend._bindings.scalar import cast_scalar
from pyascend._calls.messages import word_wrap
from pyascend._calls.signature import find_signature
from pyascend._dtypes import NumpyDType, to_numpy
from pyascend._errors import Refusal
from pyascend._interop import dask
from pyascend._rules.dtypes import FLOATS, INTEGERS, PRECISION, holds
from pyascend._rules.platforms import HOST
from pyascend._settings import get_isa
from pyascend._verdict.examination import Verdict, refuse_out_in_place, verdict

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall
    from pyascend._bindings.operand import Operand


class _Fields(NamedTuple):
    shape: tuple[int, ...]
    compute_dtype: NumpyDType
    workspace_size: int
    platform: str
    strategy: str
    routes: tuple[tuple[str, ...], ...]  # the steps between the kernel and each of a, b and out
    threads: int
    text: str


class Explanation(_Fields):
    """What `explain` returns. Print it to read the plan."""

    _device: Verdict | None = None  # not a field, so that the tuple keeps its length

    @property
    def device(self) -> Verdict | None:
        """What the chip itself would do with the call. None on Host."""
        return self._device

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
    if dtype in INTEGERS and not holds(compute, dtype):
        return f"{cast}, which rounds integers beyond {2 ** PRECISION[compute]}"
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


def _plan_lines(
    call: CheckedCall, shape: tuple[int, ...], decision: dict[str, Any]
) -> dict[str, object]:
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
    return lines | {
        "strategy": decision["strategy"],
        "ISA": get_isa(),
        "threads": decision["threads"],
        "workspace": f"{call.workspace_size} bytes",
    }


def _device_lines(device: Verdict) -> Iterator[tuple[str, object]]:
    if device.device_status != 0:
        yield "chip status", device.device_status
    for stage in device.stages:
        yield "chip stage", stage
    for note in device.notes:
        yield "chip note", note
    if device.advice:
        yield "advice", device.advice


def _explain_call(
    label: str, call: CheckedCall, shape: tuple[int, ...], device: Verdict | None
) -> Explanation:
    decision = read_decision(call)
    lines = [] if device is None else list(_device_lines(device))
    lines += _plan_lines(call, shape, decision).items()
    rows = (f"  {key:12} {value}" for key, value in lines)
    explanation = Explanation(
        shape=shape,
        compute_dtype=to_numpy(call.compute_dtype),
        workspace_size=call.workspace_size,
        platform=call.platform.name,
        strategy=decision["strategy"],
        routes=decision["routes"],
        threads=decision["threads"],
        text="\n".join([f"{label} on {call.platform.name}", *rows]),
    )
    explanation._device = device
    return explanation


def explain(
    op: str, a: Any, b: Any, *, out: Any = None, dtype: Any = None, platform: str | None = None
) -> Explanation:
    """What `op`, such as "lt", would do with these operands. Raises as the call would."""
    signature = find_signature(op)
    try:
        refuse_out_in_place(signature, out, dtype)
        if dask.is_lazy(a) or dask.is_lazy(b):
            call, shape = dask.check(signature, a, b, out, dtype, platform)
        else:
            a = a if signature.in_place else dask.wrapped_stand_in(a, "a")
            b = dask.wrapped_stand_in(b, "b")
            call = signature.check(a, b, out, dtype, platform)
            shape = call.shape
    except Refusal as refusal:
        raise refusal.as_error(op) from refusal.__cause__
    device = None
    if call.platform is not HOST:
        device = verdict(op, call.a, call.b, out=out, dtype=dtype, platform=call.platform.name)
    return _explain_call(op, call, shape, device)
