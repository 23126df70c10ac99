"""Says what a call would do, from the very decision that it would run by."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.float_mode import ieee_mode
from pyascend._bindings.operand import Operand
from pyascend._bindings.report import read_decision
from pyascend._bindings.scalar import cast_scalar
from pyascend._calls import dask
from pyascend._calls.arguments import Arguments, bind_arguments
from pyascend._calls.gradients import refuse_lost_gradients
from pyascend._calls.messages import word_wrap
from pyascend._calls.signature import OpSignature, find_signature
from pyascend._dtypes import NumpyDType, to_numpy
from pyascend._errors import Refusal
from pyascend._interop import torch
from pyascend._interop.basics import Use
from pyascend._rules.dtypes import FLOATS, INTEGERS, PRECISION, holds
from pyascend._rules.loops import Operation
from pyascend._rules.operators import Role, ShapeRule
from pyascend._rules.platforms import HOST
from pyascend._settings import get_isa
from pyascend._verdict.examination import WHY_IT_WAITS, Verdict, refuse_out_in_place, verdict


class _Fields(NamedTuple):
    shape: tuple[int, ...]
    compute_dtype: NumpyDType
    workspace_size: int
    platform: str
    strategy: str
    routes: tuple[tuple[str, ...], ...]  # the steps between the kernel and each input and out
    threads: int
    text: str


class Explanation(_Fields):
    """What `explain` returns. Print it to read the plan."""

    # These are no fields, so that the tuple keeps its length.
    _device: Verdict | None = None
    _drafts = 0  # how many plans the planner weighed
    _loop: tuple[int, int, int] | None = None  # its Operation, compute DType and LoopKind

    @property
    def device(self) -> Verdict | None:
        """What the chip itself would do with the call. None on Host."""
        return self._device

    def __repr__(self) -> str:
        return self.text


def _cast_note(call: CheckedCall, operand: Operand, role: Role) -> str:
    dtype, compute = operand.dtype_code, call.compute_dtype
    if dtype == compute or role is Role.MASK or call.has_constant_result:
        return ""
    cast = f" -> {compute.numpy_name}"
    if compute not in FLOATS:
        return cast
    if operand.is_scalar:
        return f"{cast} {float(cast_scalar(operand, to_numpy(call.promoted_dtype)))!r}"
    if dtype in INTEGERS and not holds(compute, dtype):
        return f"{cast}, which rounds integers beyond {2 ** PRECISION[compute]}"
    return cast


def _input_line(call: CheckedCall, operand: Operand, role: Role) -> str:
    found = f"scalar {operand.as_array()}" if operand.is_scalar else operand.shape
    return f"{operand.dtype} {found}{_cast_note(call, operand, role)}"


def _note(call: CheckedCall, strategy: str) -> str | None:
    if call.wraps:
        return word_wrap(call)
    if call.has_constant_result:
        return "all results are the same, whatever the tensor holds"
    if strategy == "narrowed":
        return "the values that the inputs have now all fit int16, so it compares in that"
    return None


def _kernel_lines(call: CheckedCall, decision: dict[str, Any]) -> dict[str, str]:
    tiles = "with no tiles" if decision["tile"] is None else f"in tiles of {decision['tile']}"
    kernel = f"{Operation(decision['loop'][0]).name.lower()}, {decision['form']}"
    if call.operator.kernel_order == (1, 0):
        kernel += ", operands swapped"
    routes = zip(
        (*(parameter.name for parameter in call.operator.inputs), "out"),
        decision["routes"],
        strict=True,
    )
    return {
        "merged axes": f"{decision['axes']}, {tiles}",
        "kernel": kernel,
        "routes": "; ".join(f"{name}: {', '.join(steps) or 'direct'}" for name, steps in routes),
    }


def _plan_lines(
    call: CheckedCall, shape: tuple[int, ...], decision: dict[str, Any]
) -> dict[str, object]:
    lines: dict[str, object] = {
        parameter.name: _input_line(call, operand, parameter.role)
        for parameter, operand in zip(call.operator.inputs, call.inputs, strict=True)
    }
    if call.operator.shape_rule is ShapeRule.REDUCE:
        lines["reduced axes"] = call.reduced_axes
    lines |= {"out": f"{call.out.dtype} {shape}", "compute": call.compute_dtype.numpy_name}
    if note := _note(call, decision["strategy"]):
        lines["note"] = note
    if call.is_filter:
        lines["hits"] = "unknown without the data" if call.hits is None else call.hits
    elif not call.is_empty:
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
    if device.waits:
        yield "chip waits", WHY_IT_WAITS
    for note in device.notes:
        yield "chip note", note
    if device.advice:
        yield "advice", device.advice


def _decide(call: CheckedCall) -> dict[str, Any]:
    decision: dict[str, Any]
    if call.is_filter:
        routes = ((),) * (len(call.inputs) + 1)
        decision = {"strategy": "filter", "routes": routes, "drafts": 0}
        decision["threads"] = call.filter_threads
    else:
        decision = read_decision(call)
    if call.reads_torch:
        decision["threads"] = min(decision["threads"], sys.modules["torch"].get_num_threads())
    return decision


def _explain_call(
    label: str, call: CheckedCall, shape: tuple[int, ...], device: Verdict | None
) -> Explanation:
    decision = _decide(call)
    lines = [] if device is None else list(_device_lines(device))
    with ieee_mode():  # or a subnormal scalar may print as zero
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
    explanation._device, explanation._drafts = device, decision["drafts"]
    explanation._loop = decision.get("loop")
    return explanation


def _check(signature: OpSignature, arguments: Arguments) -> tuple[CheckedCall, tuple[int, ...]]:
    refuse_out_in_place(signature, arguments.out, arguments.dtype)
    if dask.stays_lazy(arguments):
        return dask.check(signature, arguments)
    inputs = [
        value if use is Use.WRITTEN else dask.wrapped_stand_in(value, name)
        for value, name, use in zip(
            arguments.inputs, signature.input_names, signature.uses, strict=True
        )
    ]
    if signature.operator.carries_values:
        inputs = list(map(torch.without_kept_gradient, inputs))
    refuse_lost_gradients(signature, inputs)
    call = signature.check(arguments._replace(inputs=tuple(inputs)))
    if call.inputs_have_memory:
        call = signature.counted(call)
    return call, call.shape


def explain(
    op: str,
    *operands: Any,
    out: Any = None,
    dtype: Any = None,
    platform: str | None = None,
    **named: Any,
) -> Explanation:
    """What `op`, such as "lt", would do with that function's arguments. Raises as it would."""
    signature = find_signature(op)
    arguments = bind_arguments(signature.operator, operands, named, out, dtype, platform)
    try:
        call, shape = _check(signature, arguments)
    except Refusal as refusal:
        raise refusal.as_error(op) from refusal.__cause__
    device = None
    if call.platform is not HOST:
        keywords = {"out": out, "dtype": dtype, **arguments.attributes}
        device = verdict(op, *call.inputs, platform=call.platform.name, **keywords)
    return _explain_call(op, call, shape, device)
