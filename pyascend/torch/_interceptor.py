"""A dispatch mode that hands our operators' aten calls to a subclass, and changes nothing else."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch._C import DispatchKey
from torch._subclasses import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode, _pop_mode, _push_mode

from pyascend.torch._aten import OVERLOADS, AtenCall, read_call

# While a mode runs, torch switches off every dispatch key above it. A kernel that calls other
# operators needs some of them: without these, a conjugate view that it makes is read as plain.
_LAZY_TENSOR_KEYS = (DispatchKey.Conjugate, DispatchKey.Negative, DispatchKey.ZeroTensor)
# These act on a composite's parts, unless they have a kernel for the whole.
_WRAPPER_KEYS = (DispatchKey.AutocastCPU, DispatchKey.ADInplaceOrView)
_BACKEND_KEYS = torch._C._dispatch_keyset_full_after(DispatchKey.BackendSelect)

# torch runs these operators' functions outside every mode.
_CONTROL_FLOW = ("cond", "while_loop", "map_impl", "scan", "associative_scan")
_UNWRAPPED_BY_TORCH = (torch.Tensor, FakeTensor, FunctionalTensor)


@cache
def _has_kernel(overload: Any, key: DispatchKey) -> bool:
    name = overload.name()
    is_known = torch._C._dispatch_has_kernel(name)  # the likes of prim.device are not
    return bool(is_known and torch._C._dispatch_has_kernel_for_dispatch_key(name, key))


def _backend_key(tensor: torch.Tensor) -> Any:
    """The key of the kernels that compute on it, such as CPU, SparseCPU or PrivateUse1."""
    return (torch._C._dispatch_keys(tensor) & _BACKEND_KEYS).highestPriorityTypeId()


def _runs_as_composite(overload: Any, types: tuple[type, ...], arguments: Any) -> bool:
    """Autograd takes composites apart. Without it, as in inference_mode, they arrive whole."""
    if not _has_kernel(overload, DispatchKey.CompositeImplicitAutograd):
        return False
    if any(cls is not torch.Tensor for cls in types):
        return False
    tensors = [leaf for leaf in pytree.tree_leaves(arguments) if isinstance(leaf, torch.Tensor)]
    return bool(tensors) and not any(
        tensor.is_nested or _has_kernel(overload, _backend_key(tensor)) for tensor in tensors
    )


def _local_keys() -> tuple[Any, Any]:
    """The dispatch keys that this thread includes, and those that it excludes."""
    return torch._C._dispatch_tls_local_include_set(), torch._C._dispatch_tls_local_exclude_set()


def _switched_on(local_keys: tuple[Any, Any], *keys: DispatchKey) -> Any:
    """A context with those local keys, but for these, which are no longer excluded."""
    included, excluded = local_keys
    for key in keys:
        excluded = excluded.remove(key)
    return torch._C._ForceDispatchKeyGuard(included, excluded)


class Interceptor(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        if not hasattr(TorchDispatchMode, "supports_higher_order_operators"):
            # In an older torch, each higher-order operator needs a rule for each kind of mode.
            for operator in torch._ops._higher_order_ops.values():
                if type(self) not in operator.python_key_table:
                    operator.py_impl(type(self))(partial(Interceptor._higher_order, operator))

    # torch's versions of these two also save and restore flags of the whole process, which stay
    # wrong if two threads leave their modes in another order than they entered.
    def __enter__(self) -> None:
        _push_mode(self)

    def __exit__(self, *exception: object) -> None:
        _pop_mode()

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Or torch.compile would give up on a function for good, and with fullgraph raise."""
        return True

    def intercept(self, call: AtenCall, run_in_torch: Callable[[], torch.Tensor]) -> torch.Tensor:
        raise NotImplementedError

    def __torch_dispatch__(
        self,
        overload: Any,
        types: tuple[type, ...],
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if overload in OVERLOADS:
            if not all(cls in _UNWRAPPED_BY_TORCH for cls in types):
                return NotImplemented  # the subclass goes first, and its plain calls come here
            call = read_call(overload, args, kwargs)
            return self.intercept(call, partial(overload, *args, **kwargs))
        if isinstance(overload, torch._ops.HigherOrderOperator):
            return self._higher_order(overload, self, *args, **kwargs)
        if _runs_as_composite(overload, types, (args, kwargs)):
            return self._decompose(overload, args, kwargs)
        with _switched_on(_local_keys(), *_LAZY_TENSOR_KEYS):
            return overload(*args, **kwargs)

    @staticmethod
    def _higher_order(operator: Any, mode: Interceptor, /, *args: Any, **kwargs: Any) -> Any:
        if operator.name() in _CONTROL_FLOW:
            args = tuple(partial(mode._within, x) if callable(x) else x for x in args)
        return operator(*args, **kwargs)

    def _within(self, branch: Callable[..., Any], *args: Any) -> Any:
        with self:
            return branch(*args)

    def _decompose(self, overload: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        here = _local_keys()
        with torch.overrides.enable_reentrant_dispatch():  # brings back the caller's keys
            _, excluded_by_caller = _local_keys()
            wrappers = [
                key
                for key in _WRAPPER_KEYS
                if not excluded_by_caller.has(key) and not _has_kernel(overload, key)
            ]
            with _switched_on(here, *_LAZY_TENSOR_KEYS, *wrappers, DispatchKey.PythonTLSSnapshot):
                # Not overload.decompose(), which prefers Python versions that round otherwise.
                kernel = partial(overload._op_dk, DispatchKey.CompositeImplicitAutograd, **kwargs)
                return self._within(kernel, *args)
