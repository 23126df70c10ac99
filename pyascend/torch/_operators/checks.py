"""An eager call's checks, for tensors that may be fake, batched or of symbolic size.

The core decides and words each refusal, as it does for an eager call. It is shown stand-ins:
operands that have no memory, but are otherwise like the tensors.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import torch

from pyascend import _dtypes
from pyascend._bindings.call import CheckedCall
from pyascend._bindings.operand import Operand, describe
from pyascend._calls.arguments import Arguments
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature
from pyascend._errors import Refusal
from pyascend._interop import torch as interop
from pyascend._rules.aclnn_forms import CallOption
from pyascend._rules.operators import DtypeRule, Role, ShapeRule
from pyascend.torch._operators import dynamo
from pyascend.torch._operators.scalars import SYMBOLS, with_own_type


@contextmanager
def refusals_as_errors(signature: OpSignature) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise refusal.as_error(signature.label) from None


def has_own_dispatch(tensor: torch.Tensor) -> bool:
    return type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


def result_device(tensors: Sequence[torch.Tensor]) -> torch.device | None:
    """None if they are on different devices. As in torch, a 0-d CPU tensor goes with any."""
    devices = {tensor.device for tensor in tensors if tensor.ndim or not tensor.is_cpu}
    if len(devices) > 1:
        return None
    return devices.pop() if devices else torch.device("cpu")


def input_shape(call: CheckedCall, inputs: Sequence[Any]) -> tuple[Any, ...]:
    """What the inputs other than a source broadcast to. Raises RuntimeError if they do not fit."""
    shapes = [
        getattr(value, "shape", ())
        for value, role in zip(inputs, call.operator.roles, strict=True)
        if role is not Role.SOURCE
    ]
    if not call.operator.mask_leads:
        return tuple(torch.broadcast_shapes(*shapes))
    data, mask = shapes
    for size, mask_size in zip(data, mask, strict=False):
        torch._check(size == mask_size)
    return tuple(data)


def result_shape(call: CheckedCall, inputs: Sequence[Any], hits: Any = None) -> tuple[Any, ...]:
    """Unlike the core's, its sizes may be symbolic. COMPACT needs the number of `hits`."""
    operator, shape = call.operator, input_shape(call, inputs)
    if operator.shape_rule is ShapeRule.COMPACT:
        if Role.MASK in operator.roles:  # the rank tells how many axes the mask leaves
            return hits, *shape[len(shape) + 1 - len(call.shape) :]
        return (len(shape), hits) if operator.splits_result else (hits, len(shape))
    reduced = call.reduced_axes
    if len(call.shape) == len(shape):
        return tuple(1 if axis in reduced else size for axis, size in enumerate(shape))
    return tuple(size for axis, size in enumerate(shape) if axis not in reduced)


def _one_element(dtype: torch.dtype, rank: int) -> Operand:
    """A stand-in for any tensor of this dtype and rank, which is all that promotion looks at."""
    return describe(_dtypes.from_user(dtype), (1,) * rank, (0,) * rank, None, 0)


def _with_sizes(tensor: torch.Tensor) -> Operand:
    """Asking for a symbolic size's value ties a graph to that value, so this is for refusals."""
    strides = tuple(int(stride) * tensor.itemsize for stride in tensor.stride())
    return describe(_dtypes.from_user(tensor.dtype), (*map(int, tensor.shape),), strides, None, 0)


def stand_in(value: Any, with_sizes: bool) -> Any:
    if isinstance(value, torch.Tensor):
        return _with_sizes(value) if with_sizes else _one_element(value.dtype, value.ndim)
    return SYMBOLS[type(value)](0) if type(value) in SYMBOLS else value


def _example_of(size: Any) -> Any:
    """Its value for the inputs that are being traced, or None if it depends on their elements."""
    return size.node.hint if isinstance(size, torch.SymInt) else size


def _has_nested_strides(tensor: torch.Tensor) -> bool:
    """Whether each axis steps over all the finer ones, in which case no elements overlap."""
    axes = list(zip(tensor.stride(), tensor.shape, strict=True))
    examples = [(_example_of(stride), _example_of(size)) for stride, size in axes]
    if any(None in axis for axis in examples):
        return True  # its layout depends on data, so there is nothing to check yet
    # Comparing symbols adds guards. torch.compile heeds them, but they would make an export fail.
    reach = 0
    for stride, size in sorted(axes if dynamo.can_compile_again() else examples):
        if size > 1 and stride <= reach:
            return False
        reach += stride * (size - 1)
    return True


def _sizes_surely_fit(call: CheckedCall, arguments: Arguments) -> bool:
    try:
        shape = result_shape(call, arguments.inputs)
    except RuntimeError:
        return False
    out = arguments.out
    return out is None or (out.shape == shape and _has_nested_strides(out))


def _overlaps_itself(tensor: torch.Tensor) -> bool:
    if _has_nested_strides(tensor):
        return False
    out = _with_sizes(tensor)
    source = describe(_dtypes.from_user(bool), out.shape, (0,) * len(out.shape), None, 0)
    try:  # nothing else can be wrong with this call
        ONE_CALL_SIGNATURES["eq"].check(Arguments((source, True), out, platform="Host"))
    except Refusal:
        return True
    return False


def _unwrapped(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor that is under the wrappers of torch.func. Under vmap, it is the whole batch."""
    while interop.is_transformed(tensor):
        tensor = torch._C._functorch.get_unwrapped(tensor)
    return tensor


def _why_unsound(tensor: torch.Tensor, name: str) -> str | None:
    whole = _unwrapped(tensor)
    is_virtual = torch._is_functional_tensor(whole) or whole._is_zerotensor()
    if is_virtual or has_own_dispatch(whole) or not whole.is_cpu:
        return None  # it is not meant to have memory
    return interop.view(whole, name).why_unsound


def _check_target(signature: OpSignature, operand: Operand, out: torch.Tensor) -> None:
    """Notes in its stand-in what would stop an eager call from writing to `out`."""
    whole = _unwrapped(out)
    if signature.in_place and signature.operator.carries_values:  # autograd will record this write
        operand.why_read_only = interop.why_unwritable(whole)
    else:
        operand.why_read_only = interop.why_read_only(out if out.requires_grad else whole)
    if whole is not out and _overlaps_itself(whole):
        operand.why_unsound = "overlaps itself, but each result needs memory of its own"


def _check_stand_ins(signature: OpSignature, arguments: Arguments, with_sizes: bool) -> CheckedCall:
    values = (*arguments.inputs, arguments.out)
    operands = [stand_in(value, with_sizes) for value in values]
    names = (*signature.input_names, signature.out_name)
    for operand, value, name in zip(operands, values, names, strict=True):
        if isinstance(value, torch.Tensor):
            operand.why_unsound = _why_unsound(value, name)
    target = operands[0 if signature.in_place else -1]
    if isinstance(arguments.out, torch.Tensor) and target.why_unsound is None:
        _check_target(signature, target, arguments.out)
    return signature.check(
        arguments._replace(
            inputs=tuple(operands[:-1]), out=operands[-1], library=CallOption.AS_TORCH
        )
    )


def check(signature: OpSignature, arguments: Arguments) -> CheckedCall:
    """Raises Refusal where an eager call would, unless that depends on a tensor's elements.

    The answer's sizes may be stand-ins' too.
    """
    with suppress(Refusal):  # its words would give the stand-ins' sizes
        call = _check_stand_ins(signature, arguments, with_sizes=False)
        if _sizes_surely_fit(call, arguments):
            return call
    return _check_stand_ins(signature, arguments, with_sizes=True)


def as_arguments(
    signature: OpSignature,
    inputs: Sequence[Any],
    *,
    dtype: torch.dtype | None = None,
    platform: str | None = None,
    scalar_dtype: torch.dtype | None = None,
    python_scalar: bool = False,
    **attributes: Any,
) -> Arguments:
    """Of the one-call function, from its operator's."""
    inputs = tuple(with_own_type(value, scalar_dtype, python_scalar) for value in inputs)
    out = inputs[0] if signature.in_place else None
    library = CallOption.AS_TORCH
    return Arguments(inputs, out, dtype, platform, attributes=attributes, library=library)


def check_operator_call(
    signature: OpSignature,
    inputs: Sequence[Any],
    batched_values: Sequence[int] | None = None,
    **options: Any,
) -> CheckedCall:
    """The same as `check`, for an operator's own arguments. It raises AclnnError."""

    def concrete(place: int, value: Any) -> Any:
        if place in (batched_values or ()):
            return _one_element(value.dtype, 0)
        if isinstance(value, torch.SymInt) and signature.operator.dtype_rule is DtypeRule.BITWISE:
            return 0 if -(2**31) <= value < 2**31 else 2**31  # the result's dtype depends on this
        return value if isinstance(value, torch.Tensor) else stand_in(value, with_sizes=False)

    with refusals_as_errors(signature):
        values = [concrete(place, value) for place, value in enumerate(inputs)]
        return check(signature, as_arguments(signature, values, **options))
