"""CANN's C interface, through ctypes. Every operand goes through device memory and a stream."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import (
    POINTER,
    byref,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyascend._conform.cases import Case, Scalar, Shape, Tensor
from pyascend._rules.aclnn_forms import Takes
from pyascend._rules.constants import (
    aclDataType,
    aclFormat,
    aclrtMemcpyKind,
    aclrtMemMallocPolicy,
)

# CANN has its operators under both names, and programs use both, so each that is there is run.
_OPERATOR_LIBRARIES = ("libopapi.so", "libopapi_math.so")
_RUNTIME_LIBRARIES = ("libascendcl.so", "libacl_rt.so")  # the second is to replace the first
_DEVICE = 0

# Result and argument types. A status is an int.
_RUNTIME: dict[str, tuple[Any, ...]] = {
    "aclInit": (c_int, c_char_p),
    "aclFinalize": (c_int,),
    "aclGetRecentErrMsg": (c_char_p,),
    "aclrtGetSocName": (c_char_p,),
    "aclrtSetDevice": (c_int, c_int),
    "aclrtResetDevice": (c_int, c_int),
    "aclrtCreateStream": (c_int, c_void_p),
    "aclrtSynchronizeStream": (c_int, c_void_p),
    "aclrtDestroyStream": (c_int, c_void_p),
    "aclrtMalloc": (c_int, c_void_p, c_size_t, c_int),
    "aclrtFree": (c_int, c_void_p),
    "aclrtMemcpy": (c_int, c_void_p, c_size_t, c_void_p, c_size_t, c_int),
}
_DIMS = (c_void_p, c_uint64)  # sizes, and their number
_HANDLES: dict[str, tuple[Any, ...]] = {
    "aclCreateTensor": (c_void_p, *_DIMS, c_int, c_void_p, c_int64, c_int, *_DIMS, c_void_p),
    "aclGetViewShape": (c_int, c_void_p, c_void_p, c_void_p),
    "aclDestroyTensor": (c_int, c_void_p),
    "aclCreateScalar": (c_void_p, c_void_p, c_int),
    "aclDestroyScalar": (c_int, c_void_p),
    "aclCreateIntArray": (c_void_p, *_DIMS),
    "aclDestroyIntArray": (c_int, c_void_p),
}


class LibraryError(Exception):
    """The libraries cannot be loaded, or a call around the operator failed."""


class Outcome(NamedTuple):
    status: int = 0  # of the first phase
    message: str = ""  # the library's own, for a refusal
    failure: str | None = None  # what else kept it from giving a result
    storage: NDArray[Any] | None = None  # all of the written tensor's, afterwards
    shape: Shape | None = None  # and its shape, where that depends on the data
    has_run_failed: bool = False  # in the second phase, or in the wait for it


def _find(folder: Path, names: tuple[str, str]) -> list[Path]:
    paths = [folder / name for name in names if (folder / name).exists()]
    if not paths:
        raise LibraryError(f"{folder} holds neither {' nor '.join(names)}")
    return paths


def _load(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path.absolute()))
    except OSError as error:
        raise LibraryError(f"cannot load {path.name}: {error}") from None


def _declare(path: Path, prototypes: dict[str, tuple[Any, ...]]) -> dict[str, Any]:
    library, functions = _load(path), {}
    for name, (result, *arguments) in prototypes.items():
        if not hasattr(library, name):
            raise LibraryError(f"{path.name} has no function {name}")
        functions[name] = function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return functions


def _int64s(values: tuple[int, ...]) -> Any:
    return (c_int64 * len(values))(*values)


class Libraries:
    """Those of one folder. `run` needs an open `session`."""

    def __init__(self, folder: Path) -> None:
        paths = _find(folder, _OPERATOR_LIBRARIES)
        self._functions = _declare(_find(folder, _RUNTIME_LIBRARIES)[0], _RUNTIME)
        self._functions |= _declare(folder / "libnnopbase.so", _HANDLES)
        self.operator_libraries = {path.name: _load(path) for path in paths}
        self._stream = c_void_p()

    def _recent_message(self) -> str:
        message: bytes = self._functions["aclGetRecentErrMsg"]() or b""
        return " ".join(message.decode(errors="replace").split())

    def _require(self, name: str, *arguments: Any) -> None:
        if status := self._functions[name](*arguments):
            raise LibraryError(f"{name} returned {status}. {self._recent_message()}".strip())

    @contextmanager
    def session(self) -> Iterator[str]:
        """Starts the runtime, a device and a stream. Gives the name of the chip."""
        with ExitStack() as undo:
            self._require("aclInit", None)
            undo.callback(self._functions["aclFinalize"])
            self._require("aclrtSetDevice", _DEVICE)
            undo.callback(self._functions["aclrtResetDevice"], _DEVICE)
            self._require("aclrtCreateStream", byref(self._stream))
            undo.callback(self._functions["aclrtDestroyStream"], self._stream)
            yield (self._functions["aclrtGetSocName"]() or b"").decode(errors="replace")

    def _allocate(self, size: int, undo: ExitStack) -> c_void_p:
        memory, policy = c_void_p(), aclrtMemMallocPolicy.ACL_MEM_MALLOC_HUGE_FIRST
        self._require("aclrtMalloc", byref(memory), size, policy)
        undo.callback(self._functions["aclrtFree"], memory)
        return memory

    def _create(self, kind: str, arguments: tuple[Any, ...], undo: ExitStack) -> c_void_p:
        handle = c_void_p(self._functions[f"aclCreate{kind}"](*arguments))
        if not handle:
            raise LibraryError(f"aclCreate{kind} returned null. {self._recent_message()}".strip())
        undo.callback(self._functions[f"aclDestroy{kind}"], handle)
        return handle

    def _scalar(self, scalar: Scalar, undo: ExitStack) -> c_void_p:
        value = np.array(scalar.value)
        return self._create("Scalar", (value.ctypes, aclDataType[scalar.dtype.acl_name]), undo)

    def _tensor(self, tensor: Tensor, undo: ExitStack) -> tuple[c_void_p, c_void_p]:
        """Copies it to the device. Returns its handle and its memory."""
        storage, size = tensor.storage, tensor.storage.nbytes
        memory, kind = self._allocate(size, undo), aclrtMemcpyKind.ACL_MEMCPY_HOST_TO_DEVICE
        self._require("aclrtMemcpy", memory, size, storage.ctypes, size, kind)
        arguments = (
            *(_int64s(tensor.shape), len(tensor.shape), aclDataType[tensor.dtype.acl_name]),
            *(_int64s(tensor.strides), tensor.offset, aclFormat.ACL_FORMAT_ND),
            *(_int64s(storage.shape), 1, memory),
        )
        return self._create("Tensor", arguments, undo), memory

    def _attribute(self, value: Any, takes: Takes, undo: ExitStack) -> Any:
        if takes is Takes.AXES:
            return self._create("IntArray", (_int64s(value), len(value)), undo)
        return c_bool(value) if takes is Takes.FLAG else c_double(value)

    def _arguments(self, case: Case, undo: ExitStack) -> tuple[list[Any], c_void_p]:
        """The first phase's, and the memory of the tensor that is written."""
        arguments: list[Any] = []
        values = (*case.inputs, *case.attributes, case.out)
        for takes, value in zip(case.form.parameters.values(), values, strict=False):
            if isinstance(value, Tensor):
                handle, memory = self._tensor(value, undo)
                arguments.append(handle)
                if value is case.written:
                    written = memory
            elif isinstance(value, Scalar):
                arguments.append(self._scalar(value, undo))
            else:
                arguments.append(self._attribute(value, takes, undo))
        return arguments, written

    def _copy_back(self, memory: c_void_p, like: NDArray[Any]) -> NDArray[Any]:
        storage, kind = np.empty_like(like), aclrtMemcpyKind.ACL_MEMCPY_DEVICE_TO_HOST
        self._require("aclrtMemcpy", storage.ctypes, like.nbytes, memory, like.nbytes, kind)
        return storage

    def _view_shape(self, tensor: c_void_p) -> Shape:
        sizes, rank = POINTER(c_int64)(), c_uint64()
        self._require("aclGetViewShape", tensor, byref(sizes), byref(rank))
        return tuple(sizes[: rank.value])  # only C++ could free those few bytes

    def run(self, cases: list[Case], library_name: str) -> Iterator[Outcome]:
        """Both phases of each case, which must all be of one function."""
        library, label = self.operator_libraries[library_name], cases[0].form.label
        phases = [getattr(library, name, None) for name in (f"{label}GetWorkspaceSize", label)]
        if None in phases:
            yield Outcome(failure="the library does not have this function")
            return
        for case in cases:
            try:
                yield self._run(case, *phases)
            except LibraryError as error:  # it may be this case alone that the library cannot hold
                yield Outcome(failure=str(error))

    def _run(self, case: Case, first_phase: Any, second_phase: Any) -> Outcome:
        with ExitStack() as undo:
            arguments, written = self._arguments(case, undo)
            size, executor = c_uint64(), c_void_p()
            if status := first_phase(*arguments, byref(size), byref(executor)):
                return Outcome(status, self._recent_message())
            workspace = self._allocate(size.value, undo) if size.value else None
            status = second_phase(workspace, size, executor, self._stream)
            if status := status or self._functions["aclrtSynchronizeStream"](self._stream):
                failure = f"the second phase failed with {status}"
                return Outcome(0, self._recent_message(), failure, has_run_failed=True)
            shape = self._view_shape(arguments[-1]) if case.compacts else None
            return Outcome(storage=self._copy_back(written, case.written.storage), shape=shape)
