"""Torch tensors. Only a caller who holds one gets here."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from pyascend._bindings import torch_tensors
from pyascend._bindings.call import CheckedCall
from pyascend._bindings.dlpack import BadExport
from pyascend._bindings.operand import Operand
from pyascend._dtypes import to_numpy
from pyascend._errors import Refusal
from pyascend._interop.basics import Use, is_instance, off_the_cpu
from pyascend._interop.metadata import Axis, Metadata
from pyascend._rules.dtypes import BF16, F32, F64, FLOATS, holds
from pyascend._rules.operators import DtypeRule, Role
from pyascend._rules.platforms import HOST

if TYPE_CHECKING:
    from numpy.typing import NDArray

_IMPORT_THE_OPERATORS = (
    "import pyascend.torch, which makes pyascend.lt and its siblings torch operators"
)
_FIT_THE_OPERATORS = "make out a tensor, and each input a tensor, a scalar or a plain array"
_IS_NEGATED = "is a lazily negated view (call .resolve_neg() on it)"
_IS_INFERENCE = "is an inference tensor (write it in inference mode, or write its .clone())"

Hook = Callable[[Any, Any], Any]  # takes an OpSignature and Arguments, of the layer above
_hook: Hook | None = None


def set_operator_hook(hook: Hook) -> None:
    """From now on, `hook` is offered each one-call function's call that is not a plain one."""
    global _hook
    _hook = hook


def way_to_the_operators() -> str:
    """What to tell a caller whose call needed a torch operator, and did not reach one."""
    return _IMPORT_THE_OPERATORS if _hook is None else _FIT_THE_OPERATORS


def without_kept_gradient(value: Any) -> Any:
    """For a check of a value whose gradient the torch operators would keep, if they are there."""
    return value.detach() if _hook is not None and is_tensor(value) else value


def call_operator(signature: object, arguments: Any) -> Any:
    """A one-call function's result by a torch operator, or None where it should run as it is."""
    if _hook is not None:
        return _hook(signature, arguments)
    makes_tensor = arguments.out is None and any(map(is_tensor, arguments.inputs))
    if makes_tensor and not runs_eagerly() and is_transformed(sys.modules["torch"].empty(0)):
        raise Refusal(f"inside this transform a new tensor has no memory; {_IMPORT_THE_OPERATORS}")
    return None


@cache
def _connect() -> None:
    torch_tensors.connect(sys.modules["torch"])


def is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor")


def runs_eagerly() -> bool:
    """Whether nothing in torch is watching, recording or transforming this thread's calls."""
    _connect()
    return torch_tensors.runs_eagerly()


def is_tracing() -> bool:
    """Whether torch is making a graph of this thread's calls, or running them on fake tensors."""
    if runs_eagerly():
        return False
    core = sys.modules["torch"]._C
    keys = core._TorchDispatchModeKey
    return bool(
        core._is_tracing()
        or core._dispatch_tls_is_dispatch_key_included(core.DispatchKey.PreDispatch)
        or any(core._get_dispatch_mode(key) for key in (keys.PROXY, keys.FAKE, keys.FUNCTIONAL))
    )


def is_transformed(tensor: object) -> bool:
    """Whether vmap or another torch.func transform has wrapped it."""
    return bool(sys.modules["torch"]._C._functorch.is_functorch_wrapped_tensor(tensor))


def _has_tangent(tensor: Any) -> bool:
    return sys.modules["torch"].autograd.forward_ad.unpack_dual(tensor).tangent is not None


def records_gradient(tensor: Any) -> bool:
    """Whether what is made of its values must have a derivative, in either mode."""
    return (tensor.requires_grad and sys.modules["torch"].is_grad_enabled()) or _has_tangent(tensor)


def why_autograd_forbids_writes(tensor: Any) -> str | None:
    """A write that autograd does not see would leave the gradient or the tangent stale."""
    if tensor.requires_grad:
        return "requires grad (pass its .detach())"
    if _has_tangent(tensor):
        return "has a forward-mode tangent (pass its .detach())"
    return None


def why_mode_forbids_writes(tensor: Any) -> str | None:
    """An inference tensor has no version counter, by which autograd could notice the write."""
    if tensor.is_inference() and not sys.modules["torch"].is_inference_mode_enabled():
        return _IS_INFERENCE
    return None


def why_unwritable(tensor: Any) -> str | None:
    """Even by a write that autograd records."""
    return _IS_NEGATED if tensor.is_neg() else why_mode_forbids_writes(tensor)


def why_read_only(tensor: Any) -> str | None:
    return why_unwritable(tensor) or why_autograd_forbids_writes(tensor)


def is_negated(tensor: Any) -> bool:
    """Whether it is a view whose memory does not hold a pending negation."""
    with sys.modules["torch"]._C.DisableTorchFunctionSubclass():  # a subclass may raise
        return bool(tensor.is_neg())


def why_not_dense(tensor: Any) -> str | None:
    """For the kinds of tensor whose values are not one strided block of memory."""
    if tensor.is_nested:
        kind, way_out = "nested", "the tensors from its .unbind(), one by one"
    elif tensor.layout is not sys.modules["torch"].strided:
        kind, way_out = str(tensor.layout).removeprefix("torch."), "its .to_dense()"
    elif tensor.is_quantized:
        kind, way_out = "quantized", "its .dequantize()"
    elif is_instance(tensor, "torch.masked", "MaskedTensor"):
        kind, way_out = "masked", "its .to_tensor(value)"
    else:
        return None
    return f"is a {kind} tensor, which cannot be read as an array; pass {way_out}"


def require_dense(tensor: Any, name: str) -> None:
    if cause := why_not_dense(tensor):
        raise Refusal(f"{name} {cause}")


def refuse_proxy(value: object, name: str) -> None:
    """`torch.fx.symbolic_trace` passes these in place of tensors."""
    if is_instance(value, "torch.fx", "Proxy"):
        raise Refusal(
            f"{name} is a torch.fx Proxy, which has no elements; import pyascend.torch, and call "
            "torch.ops.pyascend.lt or a sibling"
        )


def _counts_as_scalar(call: CheckedCall, place: int) -> bool:
    """Whether a scalar would give the same answer, or refusal, as this 0-d input."""
    operator, operand, promoted = call.operator, call.inputs[place], call.promoted_dtype
    if operator.dtype_rule is DtypeRule.TRUTH or place not in operator.typed_inputs:
        return True
    if call.platform is not HOST:
        return all(call.inputs[i].dtype_code == operand.dtype_code for i in operator.typed_inputs)
    # Host promotes the two alike, but holds only a scalar to the range of the promoted dtype.
    if operand is call.scalar and operator.roles[place] is not Role.SOURCE:
        return True
    if operand.dtype_code not in FLOATS and promoted in (BF16, F32, F64):
        return True
    return holds(promoted, operand.dtype_code)


def refuse_unclear_scalar(call: CheckedCall, place: int) -> None:
    """For an input that comes from NumPy under torch.compile."""
    if call.inputs[place].ndim == 0 and not _counts_as_scalar(call, place):
        raise Refusal(
            f"{call.operator.inputs[place].name} comes from NumPy, and torch.compile cannot tell "
            "a NumPy scalar from a 0-d array, which has other rules here; "
            "pass a Python number or a tensor"
        )


def _is_in_compiled_function() -> bool:
    """Between two of its graphs. An older torch cannot tell."""
    frames = sys.modules["torch"]._C._dynamo.eval_frame
    return hasattr(frames, "get_eval_frame_callback") and bool(frames.get_eval_frame_callback())


def refuse_compiled_scalars(call: CheckedCall, inputs: Sequence[Any]) -> None:
    """A NumPy scalar that a compiled function makes leaves its graph as a 0-d view of a tensor."""
    if call.platform is HOST:
        return
    for place, value in enumerate(inputs):
        is_view = call.inputs[place].ndim == 0 and is_tensor(getattr(value, "base", None))
        if is_view and _is_in_compiled_function():
            refuse_unclear_scalar(call, place)


def named_axes(tensor: Any) -> Metadata | None:
    """Only older versions of torch have named tensors."""
    if hasattr(tensor, "has_names") and tensor.has_names():
        return Metadata(tuple(map(Axis, tensor.names)))
    return None


def view(tensor: Any, name: str = "a tensor", use: Use = Use.COPYABLE) -> Operand:
    """An operand for a CPU tensor's bytes, for a caller that torch's dispatcher has called."""
    _connect()
    try:
        operand = torch_tensors.from_tensor(tensor, use is Use.WRITTEN)
    except BadExport as error:
        raise Refusal(f"{name} {error}") from None
    operand.metadata = named_axes(tensor)
    return operand


def read(tensor: Any, name: str, use: Use) -> Operand:
    if tensor.device.type != "cpu":
        raise off_the_cpu(name, tensor.device)
    require_dense(tensor, name)
    if is_tracing():
        raise Refusal(
            f"{name} is a tensor that torch is tracing, and the graph would lack this call; "
            f"{way_to_the_operators()}"
        )
    if is_transformed(tensor):
        raise Refusal(
            f"{name} is a tensor inside vmap or another torch.func transform, and has no memory "
            f"of its own; {way_to_the_operators()}"
        )
    operand = view(tensor, name, use)
    if tensor.is_neg() and operand.why_unsound is None:  # its memory does not show the negation
        operand = view(tensor.resolve_neg(), name)
        operand.torch_tensor, operand.why_read_only = tensor, _IS_NEGATED
    if use is not Use.COPYABLE:
        operand.why_read_only = why_read_only(tensor)
    return operand


def to_array(tensor: Any) -> NDArray[Any]:
    """For memory that is held beyond one call.

    `.numpy()` stops torch from reallocating it, and gives a copy-on-write tensor its own copy.
    """
    torch = sys.modules["torch"]
    plain = tensor.detach().resolve_neg()
    is_bf16 = plain.dtype == torch.bfloat16  # which .numpy() does not take
    array: NDArray[Any] = (plain.view(torch.int16) if is_bf16 else plain).numpy()
    if is_bf16:
        array = array.view(to_numpy(BF16))
    if why_autograd_forbids_writes(tensor):
        array.flags.writeable = False
    return array
