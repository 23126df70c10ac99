"""A dispatch mode that hands aten calls to a subclass, and changes nothing else."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from torch._C import DispatchKey, DispatchKeySet
from torch._C._dynamo.eval_frame import set_eval_frame
from torch._subclasses import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.utils._python_dispatch import (
    TorchDispatchMode,
    _disable_current_modes,
    _get_current_dispatch_mode,
    _get_current_dispatch_mode_stack,
    _pop_mode,
    _push_mode,
)

from pyascend.torch._audit.aten import READERS, Reader
from pyascend.torch._audit.composites import KEPT_WHOLE
from pyascend.torch._audit.npu_call import NpuCall, is_plain
from pyascend.torch._audit.waits import WAIT_READERS, Wait, WaitReader

# While a mode runs, torch switches off every dispatch key above it. A kernel that calls other
# operators needs some of them: without these, a conjugate view that it makes is read as plain.
_LAZY_TENSOR_KEYS = (
    DispatchKeySet(DispatchKey.Conjugate).add(DispatchKey.Negative).add(DispatchKey.ZeroTensor)
)
# Switching them on is slow too, and these common kernels make no such view.
_PLAIN_KERNELS = ("addmm", "cat", "embedding", "mm", "native_layer_norm", "_unsafe_view")
# These act on a composite's parts, unless they have a kernel for the whole.
_WRAPPER_KEYS = (DispatchKey.AutocastCPU, DispatchKey.ADInplaceOrView)
_BACKEND_KEYS = torch._C._dispatch_keyset_full_after(DispatchKey.BackendSelect)

# Taking a composite apart is slow. These common ones hold no call that an NPU makes and we check.
_LEFT_WHOLE = frozenset(
    getattr(torch.ops.aten, name).default
    for name in ("dropout", "layer_norm", "linear", "matmul", "scaled_dot_product_attention")
)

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
    if tensor.is_cpu and tensor.layout is torch.strided and not tensor.is_quantized:
        return DispatchKey.CPU  # the usual answer, and much faster to get
    return (torch._C._dispatch_keys(tensor) & _BACKEND_KEYS).highestPriorityTypeId()


class Traits(NamedTuple):
    """What the modes ask of an overload. Most calls are tiny, so it is worked out once."""

    overload: Any  # which must stay alive to keep its id
    name: str  # of its operator, without the underscore of an in-place form
    reader: Reader | None  # if it can reach one of our operators
    wait_reader: WaitReader | None  # if it can make the host wait
    is_composite: bool  # and may hold calls that count
    has_python_body: bool  # from torch.library
    is_view: bool
    computes_nothing: bool  # it only makes a view, and tells the modes nothing
    calls_others: bool  # whether its kernel may call other operators


def _has_python_body(overload: Any) -> bool:
    """A Python kernel for one of torch's own operators only stands in for the CPU's."""
    namespace, name = overload.name().split("::")
    keys = ("CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional")
    has_one = any(f"{namespace}/{name}/{key}" in torch.library._impls for key in keys)
    return has_one and namespace not in ("aten", "pyascend")


_TRAITS: dict[int, Traits] = {}  # by the id of the overload, whose own hash is slow


def _traits(overload: Any) -> Traits:
    operator = overload.overloadpacket
    name = operator.__name__.removesuffix("_")
    reader = READERS.get(overload) or READERS.get(operator)
    wait_reader = WAIT_READERS.get(overload) or WAIT_READERS.get(operator)
    is_composite = _has_kernel(overload, DispatchKey.CompositeImplicitAutograd)
    is_composite &= overload not in _LEFT_WHOLE and not (reader or wait_reader)
    is_one_loop = torch.Tag.pointwise in overload.tags and _has_kernel(overload, DispatchKey.CPU)
    is_atens_view = overload.is_view and overload.namespace == "aten"
    is_plain = overload.namespace == "aten" and (is_one_loop or name in _PLAIN_KERNELS)
    return Traits(
        overload,
        name,
        reader,
        wait_reader,
        is_composite,
        has_python_body=_has_python_body(overload),
        is_view=overload.is_view,
        computes_nothing=is_atens_view and not is_composite and name != "lift_fresh",
        calls_others=not (overload.is_view or is_plain),
    )


def _has_own_dispatch(cls: Any) -> bool:
    """`detach` also names the subclasses that have none, such as Parameter."""
    has_one = cls.__torch_dispatch__ is not torch._C._disabled_torch_dispatch_impl
    return has_one and cls not in _UNWRAPPED_BY_TORCH


def _may_compute_unseen(tensor: torch.Tensor) -> bool:
    """A subclass with data of its own, unlike a wrapper, switches the modes off to compute."""
    if not (_has_own_dispatch(type(tensor)) and is_plain(tensor)):
        return False
    with torch._C.DisableTorchFunctionSubclass():  # a wrapper's memory starts at address 0
        return bool(tensor.data_ptr() > tensor.storage_offset() * tensor.itemsize)


def _runs_as_composite(aten: AtenCall, types: tuple[type, ...]) -> bool:
    """Autograd takes composites apart. Without it, as in inference_mode, they arrive whole."""
    if any(cls is not torch.Tensor for cls in types):
        return False
    tensors = aten.arguments(torch.Tensor)
    return bool(tensors) and not any(
        tensor.is_nested or _has_kernel(aten.overload, _backend_key(tensor)) for tensor in tensors
    )


def _local_keys() -> tuple[Any, Any]:
    """The dispatch keys that this thread includes, and those that it excludes."""
    return torch._C._dispatch_tls_local_include_set(), torch._C._dispatch_tls_local_exclude_set()


class AtenCall(NamedTuple):
    overload: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    traits: Traits

    def run(self) -> Any:
        """In torch, or in the next mode."""
        if not self.traits.calls_others:
            return self.overload._op(*self.args, **self.kwargs)
        included, excluded = _local_keys()
        with torch._C._ForceDispatchKeyGuard(included, excluded - _LAZY_TENSOR_KEYS):
            return self.overload._op(*self.args, **self.kwargs)

    def arguments(self, kind: Any) -> list[Any]:
        """Those of that type, also from lists."""
        given = (*self.args, *self.kwargs.values())
        flat = (x for each in given for x in (each if isinstance(each, list | tuple) else (each,)))
        return [x for x in flat if isinstance(x, kind)]

    def on_an_npu(self) -> NpuCall | None:
        """The call that torch_npu makes for it, if that is one that we model."""
        # A mode gets a plain number in place of a tensor that torch has made from one, on the CPU.
        if self.traits.reader is None or not any(map(torch.is_tensor, self.args)):
            return None
        return self.traits.reader(*self.args, **self.kwargs)

    def wait(self) -> Wait | None:
        """Why it makes the host wait for an NPU, if it does."""
        reader = self.traits.wait_reader
        return None if reader is None else reader(*self.args, **self.kwargs)


def open_modes() -> list[Interceptor]:
    """Ours, in this thread."""
    modes = _get_current_dispatch_mode_stack()
    return [mode for mode in modes if isinstance(mode, Interceptor) and mode.is_open]


def unseen_by_other_modes() -> AbstractContextManager[object]:
    """For a mode's own work on tensors."""
    return _disable_current_modes() if torch._C._len_torch_dispatch_stack() else nullcontext()


def _leave_closed_modes_soon() -> None:
    """For a thread that has outlived its block.

    Only the thread itself can leave a mode, and not while that mode runs, since torch then puts it
    back. A profile function is the one hook that runs in this thread just after that.
    """

    def leave(*event: object) -> None:
        while isinstance(mode := _get_current_dispatch_mode(), Interceptor) and not mode.is_open:
            _pop_mode()
            sys.setprofile(None)

    if sys.getprofile() is None:
        sys.setprofile(leave)


class Interceptor(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True
    follows_children = False  # whether each child process gets such a mode of its own

    def __init__(self) -> None:
        super().__init__()
        self.is_open = True  # until its block ends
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
        if _get_current_dispatch_mode() is self:  # a closed mode may have been left already
            _pop_mode()

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Or torch.compile would give up on a function for good, and with fullgraph raise."""
        return True

    def intercept(self, aten: AtenCall) -> Any:
        """Gives the result of any aten call that is not taken apart."""
        raise NotImplementedError

    def note_unseen(self, what: str) -> None:
        """Called when the present line does something that no mode can see into."""

    def note_host_read(self, op: str, tensor: torch.Tensor) -> None:
        """Called when it reads a tensor's values without an aten call."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """We keep the compiler out of the mode ourselves, which costs less. See compilation.py."""
        return False

    def __torch_dispatch__(
        self,
        overload: Any,
        types: tuple[type, ...],
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        traits = _TRAITS.get(id(overload))
        if traits is not None and traits.computes_nothing and not types and self.is_open:
            return overload._op(*args, **(kwargs or {}))  # as for half of a model's calls
        compiler = set_eval_frame(None)
        try:
            return self._dispatch(overload, types, args, kwargs or {})
        finally:
            set_eval_frame(compiler)

    def _dispatch(
        self, overload: Any, types: tuple[type, ...], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if isinstance(overload, torch._ops.HigherOrderOperator):
            return self._higher_order(overload, self, *args, **kwargs)
        traits = _TRAITS.get(id(overload)) or _TRAITS.setdefault(id(overload), _traits(overload))
        aten = AtenCall(overload, args, kwargs, traits)
        if not self.is_open:
            _leave_closed_modes_soon()
            return aten.run()
        if types and any(map(_has_own_dispatch, types)):
            if overload in KEPT_WHOLE:  # the subclass may know only its parts
                return self._run_composite(aten)
            is_watched = traits.reader or traits.wait_reader
            if is_watched and any(map(_may_compute_unseen, aten.arguments(torch.Tensor))):
                self.note_unseen(f"{traits.name} of a tensor subclass that computes for itself")
            return NotImplemented  # the subclass goes first, and its plain calls come here
        if traits.is_composite and _runs_as_composite(aten, types):
            return self._run_composite(aten)
        if traits.has_python_body and not types:
            return self._run_python_body(aten)
        return self.intercept(aten)

    @staticmethod
    def _higher_order(operator: Any, mode: Interceptor, /, *args: Any, **kwargs: Any) -> Any:
        if operator.name() in _CONTROL_FLOW:
            args = tuple(partial(mode._within, x) if callable(x) else x for x in args)
        elif mode.is_open:
            mode.note_unseen(f"torch ran the inside of {operator.name()} unseen")
        return operator(*args, **kwargs)

    def _within(self, branch: Callable[..., Any], *args: Any) -> Any:
        with self:
            return branch(*args)

    def _run_composite(self, aten: AtenCall) -> Any:
        # Not overload.decompose(), which prefers Python versions that round otherwise.
        kernel = partial(aten.overload._op_dk, DispatchKey.CompositeImplicitAutograd)
        return self._run_kernel(aten, kernel)

    def _run_python_body(self, aten: AtenCall) -> Any:
        """It goes straight to the kernel, which would leave out a mode that is not ours."""
        keys = {_backend_key(tensor) for tensor in aten.arguments(torch.Tensor)}
        if keys <= {DispatchKey.CPU} and len(open_modes()) == torch._C._len_torch_dispatch_stack():
            kernel = partial(aten.overload.redispatch, DispatchKeySet(DispatchKey.CPU))
            return self._run_kernel(aten, kernel)
        self.note_unseen(
            f"the body of {aten.overload.name()} is seen only on plain CPU tensors, and outside "
            "other dispatch modes"
        )
        return aten.run()

    def _run_kernel(self, aten: AtenCall, kernel: Callable[..., Any]) -> Any:
        """So that the calls which it makes come to this mode."""
        included, excluded = _local_keys()
        excluded = (excluded - _LAZY_TENSOR_KEYS).remove(DispatchKey.PythonTLSSnapshot)
        with torch.overrides.enable_reentrant_dispatch():  # brings back the caller's keys
            _, excluded_by_caller = _local_keys()
            for key in _WRAPPER_KEYS:
                if not excluded_by_caller.has(key) and not _has_kernel(aten.overload, key):
                    excluded = excluded.remove(key)
            with torch._C._ForceDispatchKeyGuard(included, excluded):
                return self._within(partial(kernel, **aten.kwargs), *aten.args)
