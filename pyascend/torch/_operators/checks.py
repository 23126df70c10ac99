"""An eager call's checks, for tensors that may be fake, batched or of symbolic size.

The core decides and words each refusal, as it does for an eager call. It is shown stand-ins:
operands that have no memory, but are otherwise like the tensors.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import torch

from pyascend import _dtypes
from pyascend._bindings.operand import Operand, describe
from pyascend._calls.arguments import Arguments
from pyascend._calls.signature import ONE_CALL_SIGNATURES, OpSignature
from pyascend._errors import Refusal
from pyascend._interop import torch as interop
from pyascend._rules.aclnn_forms import CallOption
from pyascend.torch._operators import dynamo
from pyascend.torch._operators.arguments import tensors_in, with_own_dtype

if TYPE_CHECKING:
    from pyascend._bindings.call import CheckedCall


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


def result_shape(
    shapes: Sequence[Sequence[Any]], reduced_axes: Sequence[int], keepdims: bool
) -> tuple[Any, ...]:
    """Unlike the core's, its sizes may be symbolic. Raises RuntimeError if they do not fit."""
    sizes = enumerate(torch.broadcast_shapes(*shapes))
    if keepdims:
        return tuple(1 if axis in reduced_axes else size for axis, size in sizes)
    return tuple(size for axis, size in sizes if axis not in reduced_axes)


def _one_element(dtype: torch.dtype, rank: int) -> Operand:
    """A stand-in for any tensor of this dtype and rank, which is all that promotion looks at."""
    return describe(_dtypes.from_user(dtype), (1,) * rank, (0,) * rank, None, 0)


def _with_sizes(tensor: torch.Tensor) -> Operand:
    """Asking for a symbolic size's value ties a graph to that value, so this is for refusals."""
    strides = tuple(int(stride) * tensor.itemsize for stride in tensor.stride())
    return describe(_dtypes.from_user(tensor.dtype), (*map(int, tensor.shape),), strides, None, 0)


def stand_in(value: Any, *, with_sizes: bool = False) -> Any:
    if isinstance(value, torch.Tensor):
        return _with_sizes(value) if with_sizes else _one_element(value.dtype, value.ndim)
    if isinstance(value, torch.SymBool):
        return False
    if isinstance(value, torch.SymFloat):
        return 0.0
    return 0 if isinstance(value, torch.SymInt) else value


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


def _sizes_surely_fit(signature: OpSignature, arguments: Arguments) -> bool:
    if signature.takes_value and getattr(arguments.inputs[-1], "ndim", 0) > 0:
        return False
    out, reduced_axes = arguments.out, tuple[int, ...]()
    if signature.operator.reduces and out is not None:
        without_out = arguments._replace(inputs=tuple(map(stand_in, arguments.inputs)), out=None)
        reduced_axes = signature.check(without_out).reduced_axes
    shapes = [tensor.shape for tensor in tensors_in(arguments.inputs)]
    try:
        shape = result_shape(shapes, reduced_axes, bool(reduced_axes and arguments.keepdims))
    except RuntimeError:
        return False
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
    if has_own_dispatch(whole) or not whole.is_cpu or torch._is_functional_tensor(whole):
        return None  # it is not meant to have memory
    return interop.view(whole, name).why_unsound


def _check_target(signature: OpSignature, operand: Operand, out: torch.Tensor) -> None:
    """Notes in its stand-in what would stop an eager call from writing to `out`."""
    whole = _unwrapped(out)
    if signature.in_place and signature.operator.selects:  # autograd will record this write
        operand.why_read_only = interop.why_unwritable(whole)
    else:
        operand.why_read_only = interop.why_read_only(out if out.requires_grad else whole)
    if whole is not out and _overlaps_itself(whole):
        operand.why_unsound = "overlaps itself, but each result needs memory of its own"


def check(signature: OpSignature, arguments: Arguments) -> CheckedCall:
    """Raises Refusal where an eager call would. The answer's sizes may be stand-ins' too."""
    values = (*arguments.inputs, arguments.out)
    with_sizes = not _sizes_surely_fit(signature, arguments)
    operands = [stand_in(value, with_sizes=with_sizes) for value in values]
    names = (*signature.input_names, signature.out_name)
    for operand, value, name in zip(operands, values, names, strict=True):
        if isinstance(value, torch.Tensor):
            operand.why_unsound = _why_unsound(value, name)
    target = operands[0 if signature.in_place else -1]
    if target is not None and target.why_unsound is None:
        _check_target(signature, target, arguments.out)
    return signature.check(
        arguments._replace(
            inputs=tuple(operands[:-1]), out=operands[-1], library=CallOption.AS_TORCH
        )
    )


def check_operator_call(
    signature: OpSignature,
    inputs: Sequence[Any],
    scalar_dtype: torch.dtype | None = None,
    **options: Any,
) -> CheckedCall:
    """The same for an operator's own arguments. It raises AclnnError."""

    def concrete(value: Any) -> Any:
        if isinstance(value, torch.SymInt) and signature.operator.is_bitwise:
            value = 0 if -(2**31) <= value < 2**31 else 2**31  # the result's dtype depends on this
        if isinstance(value, torch.Tensor):
            return value
        return with_own_dtype(stand_in(value), scalar_dtype)

    with refusals_as_errors(signature):
        return check(signature, Arguments(tuple(map(concrete, inputs)), **options))
