"""Words the core's faults. A message names the argument, what was found and what is allowed."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from pyascend._bindings.scalar import cast_scalar
from pyascend._dtypes import to_numpy
from pyascend._rules import dtypes
from pyascend._rules.faults import Fault, why_unlisted
from pyascend._rules.resolution import Input, Kind, lone_scalar, resolve_dtypes, ruling_operator

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall
    from pyascend._bindings.operand import Operand

Names = tuple[str, ...]


def as_input(operand: Operand) -> Input:
    """What the rules may know of an operand."""
    if operand.is_scalar:
        return Input(operand.dtype_code, Kind.SCALAR)
    return Input(operand.dtype_code, Kind.TENSOR if operand.ndim else Kind.ZERO_D)


def _dtype_name(operand: Operand) -> str:
    code = operand.dtype_code
    return str(operand.dtype) if code == dtypes.NO_DTYPE else code.numpy_name


def _culprit(call: CheckedCall, names: Names) -> tuple[Operand, str]:
    return (call.a, call.b, call.out)[call.culprit], names[call.culprit]


def _outside_list(
    call: CheckedCall, names: Names, taker: str, allowed: Collection[dtypes.DType]
) -> str:
    operand, name = _culprit(call, names)
    return (
        f"{name} has dtype {_dtype_name(operand)}, but on {call.platform.name} {taker} "
        f"{dtypes.names(allowed)}; cast it to one of those"
    )


def _no_compute_dtype(call: CheckedCall, names: Names) -> str:
    a, b = as_input(call.a), as_input(call.b)
    operator, scalar_side = ruling_operator(call.operator, a, b), lone_scalar(a, b)
    a_name, b_name = names[:2]
    if scalar_side == 0:
        a, b, a_name, b_name = b, a, b_name, a_name
    first, second = a.dtype.numpy_name, b.dtype.numpy_name
    with_own_dtype = resolve_dtypes(operator, call.platform, a, b._replace(dtype=a.dtype))
    if b.dtype in dtypes.FLOATS and not operator.compares:
        why = f"{operator.cann_name} takes no floats; pass an integer"
    elif with_own_dtype.fault is not Fault.NO_FAULT:
        why = f"{operator.cann_name} takes no scalar with {first}; pass a 0-d {first} tensor"
    else:
        why = (
            f"{dtypes.names(dtypes.WIDE_UNSIGNED)} mix with no other dtype; cast both to one dtype"
        )
    found = f"has dtype {second}" if scalar_side is None else f"is a scalar of dtype {second}"
    return (
        f"{a_name} has dtype {first} and {b_name} {found}, which have no compute dtype on "
        f"{call.platform.name}: {why}"
    )


def _word_dtype_fault(call: CheckedCall, names: Names) -> str | None:
    operator = ruling_operator(call.operator, as_input(call.a), as_input(call.b))
    platform = call.platform
    match call.fault:
        case Fault.UNLISTED_OPERATOR:
            cause = why_unlisted(operator, platform)
        case Fault.TENSOR_DTYPE:
            taken = operator.input_dtypes(platform)
            cause = _outside_list(call, names, f"{operator.cann_name} takes", taken)
        case Fault.SCALAR_DTYPE:
            cause = _outside_list(call, names, "a scalar may be", platform.available(dtypes.INPUTS))
        case Fault.OUT_DTYPE:
            cause = _outside_list(call, names, "a result may be", platform.available(dtypes.ALL))
        case Fault.NO_COMPUTE_DTYPE:
            cause = _no_compute_dtype(call, names)
        case Fault.BOOL_OUT:
            cause = (
                f"{names[2]} has dtype bool, which cannot hold {operator.cann_name}'s "
                f"{call.compute_dtype.numpy_name} result; any other dtype is allowed"
            )
        case _:
            return None
    if operator is not call.operator:
        return f"{cause} (a scalar on the left makes this {operator.cann_name})"
    return cause


def _no_broadcast(call: CheckedCall, names: Names) -> str:
    pairs = enumerate(zip(reversed(call.a.shape), reversed(call.b.shape), strict=False), 1)
    axis, x, y = next((-i, x, y) for i, (x, y) in pairs if x != y and 1 not in (x, y))
    return (
        f"{names[0]} has shape {call.a.shape} and {names[1]} has shape {call.b.shape}, which do "
        f"not broadcast: on axis {axis} the sizes {x} and {y} must be equal, or one of them 1"
    )


def word_fault(call: CheckedCall, names: Names) -> str:
    """The cause of a refused call, whose inputs and output have these names."""
    if (cause := _word_dtype_fault(call, names)) is not None:
        return cause
    operand, name = _culprit(call, names)
    match call.fault:
        case Fault.RANK_TOO_HIGH:
            return f"{name} has rank {operand.ndim}; at most 8 is allowed"
        case Fault.NO_BROADCAST:
            return _no_broadcast(call, names)
        case Fault.TOO_MANY_ELEMENTS:
            return (
                f"{names[0]} and {names[1]} broadcast to shape {call.shape}; "
                "at most 2**56 elements are allowed"
            )
        case Fault.OUT_SHAPE:
            return (
                f"{name} has shape {operand.shape}, but it must have the broadcast shape "
                f"{call.shape}"
            )
        case Fault.UNSOUND_MEMORY:
            return f"{name} {operand.current_fault()}"
        case Fault.READ_ONLY_OUT:
            return f"{name} {operand.why_read_only}, but the result needs writable memory"
        case Fault.SELF_OVERLAP:
            return (
                f"{name} overlaps itself (shape {operand.shape}, strides {operand.strides} bytes), "
                "but each result needs memory of its own"
            )
        case Fault.SCALAR_TOO_WIDE:
            return (
                f"{name} is {operand.as_array()}, which does not fit the width of "
                f"{call.compute_dtype.numpy_name}, signed or unsigned"
            )
    raise NotImplementedError(f"{call.fault.name} has no message")


def word_wrap(call: CheckedCall) -> str:
    """For a call whose scalar wraps."""
    scalar = call.a if call.a.is_scalar else call.b
    compute = to_numpy(call.compute_dtype)
    return (
        f"the scalar {scalar.as_array()} wraps to {cast_scalar(scalar, compute)} in {compute} "
        f"on {call.platform.name}"
    )
