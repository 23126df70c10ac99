"""The executor: a checked call, held between the two phases, perhaps to run many times."""

from __future__ import annotations

import os
import threading
from contextlib import suppress

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.executor import is_ready
from pyascend._bindings.operand import Operand
from pyascend._errors import Refusal
from pyascend._interop.basics import Use
from pyascend._interop.reading import note_write, read
from pyascend._rules.constants import aclnnStatus
from pyascend.acl._device import check_stream
from pyascend.acl._memory import region_of
from pyascend.acl._status import byte_count, instance, integer, null, returns_aclnn_status
from pyascend.acl._tensors import Layout, aclTensor
from pyascend.aclnn._entry_point import EntryPoint

_Held = tuple[CheckedCall, tuple[object, ...]]  # and the arguments that the first phase got

# Keeps a thread from undoing another's move. A lock for each executor would slow every first phase.
_moving = threading.RLock()
os.register_at_fork(
    before=_moving.acquire, after_in_parent=_moving.release, after_in_child=_moving.release
)


class aclOpExecutor:
    """What a first phase returns. It runs once, unless it is made repeatable."""

    __slots__ = ("__weakref__", "_entry", "_fate", "_live", "_repeatable", "_size")

    def __init__(self, entry: EntryPoint, call: CheckedCall, passed: tuple[object, ...]) -> None:
        self._entry, self._size = entry, call.workspace_size  # what the first phase asked for
        self._repeatable, self._fate = False, "already run, and is not repeatable"
        # Emptied to use the executor up. A pop is atomic, so of two threads only one succeeds.
        self._live = [(call, passed)]

    def _spent(self) -> Refusal:
        return Refusal(f"the executor was {self._fate}")

    def _held(self) -> _Held:
        try:
            return self._live[0]
        except IndexError:
            raise self._spent() from None

    def _use_up(self) -> _Held:
        try:
            return self._live.pop()
        except IndexError:
            raise self._spent() from None

    def _move(self, slot: int, tensor: object, addr: object) -> None:
        """`slot` is an input's index, or -1 for `out`."""
        call, passed = self._held()
        name, before = [*self._entry.operand_uses][slot], self._entry.operands_of(call)[slot]
        if before.is_scalar or tensor is not passed[slot]:
            raise Refusal(f"tensor must be the tensor that the first phase got as {name}")
        if isinstance(tensor, aclTensor):
            if tensor._operand("tensor").shape != before.shape:
                raise Refusal("a filter has changed tensor's shape since the first phase")
            layout = tensor._layout
        else:
            layout = Layout.of(before)
        moved = layout.over(region_of(addr, "addr"))
        moved.metadata = before.metadata
        with _moving:
            operands = self._entry.operands_of(self._held()[0])
            operands[slot] = moved
            call = self._entry.check_on(call, operands)
            with suppress(IndexError):  # another thread has just used it up
                self._live[0] = call, passed

    def _workspace(self, call: CheckedCall, workspace: object, size: object) -> Operand | None:
        """The bytes that the call is to use, if any."""
        region = None if workspace is None else region_of(workspace, "workspace", writable=True)
        size = byte_count(size, "workspaceSize")
        # An overlap that the first phase could not see is the call's to provide for.
        if region is None or not self._size:
            return None
        used = read(region.bytes, "workspace", Use.WRITTEN).within(region.whole)
        names = (self._entry.out_name, *self._entry.input_names)
        if cause := call.why_unfit_workspace(used, size, self._size, names):
            raise Refusal(cause)
        return used

    def _launch(self, entry: EntryPoint, workspace: object, size: object, stream: object) -> None:
        if entry is not self._entry:
            raise Refusal(f"the executor belongs to another operator, {self._entry.label}")
        call, passed = self._held()
        if workspace is None and self._size:
            raise null(f"workspace is None, but {self._size} bytes are needed")
        is_plain = is_ready(call)
        if not is_plain:
            call = entry.check_again(call)
        block = None
        if workspace is not None or type(size) is not int or size:
            block = self._workspace(call, workspace, size)
        if stream is not None:
            check_stream(stream)
        if entry.takes_value and call.has_value_tensor:
            entry.check_fill_value(call)
        launches = not entry.compacts or entry.finds_shape(call)
        if entry.is_filter and launches:
            call = entry.counted(call)

        held = None if self._repeatable else self._use_up()
        if not launches:
            return
        if not is_plain:  # only then can another library own it
            note_write(call.out.source)
        if block is not None:
            note_write(block.source)
        try:
            call.run(block)
        except MemoryError:
            if held is not None:
                self._live.append(held)
            raise
        if entry.compacts and isinstance(out := passed[-1], aclTensor):
            out._shrink(call.shape)

    def __repr__(self) -> str:
        return f"<aclOpExecutor for {self._entry.label}{'' if self._live else ', spent'}>"


def checked(executor: object, **others: object) -> aclOpExecutor:
    for name, value in {"executor": executor, **others}.items():
        if value is None:
            raise null(f"{name} is None")
    return instance(aclOpExecutor, executor, "executor")


@returns_aclnn_status
def aclSetAclOpExecutorRepeatable(executor: aclOpExecutor | None) -> None:
    """Let the executor run any number of times, until `aclDestroyAclOpExecutor`."""
    executor = checked(executor)
    call, _ = executor._held()
    if executor._entry.finds_shape(call):
        cause = "its result's size depends on the data, so the executor can run only once"
        raise Refusal(cause, aclnnStatus.ACLNN_ERR_INNER)
    executor._repeatable = True


@returns_aclnn_status
def aclDestroyAclOpExecutor(executor: aclOpExecutor | None) -> None:
    """Release an executor that is repeatable or has not run."""
    executor = checked(executor)
    executor._use_up()
    executor._fate = "destroyed"


@returns_aclnn_status
def aclSetInputTensorAddr(
    executor: aclOpExecutor | None, index: int, tensor: object, addr: object
) -> None:
    """Move input `index`, which the first phase got as `tensor`, to the memory `addr`."""
    executor = checked(executor, index=index, tensor=tensor, addr=addr)
    index, last = integer(index, "index"), len(executor._entry.input_names) - 1
    if not 0 <= index <= last:
        raise Refusal(f"index is {index}; the last input is {last}")
    executor._move(index, tensor, addr)


@returns_aclnn_status
def aclSetOutputTensorAddr(
    executor: aclOpExecutor | None, index: int, tensor: object, addr: object
) -> None:
    """Move output 0, which the first phase got as `tensor`, to the memory `addr`."""
    executor = checked(executor, index=index, tensor=tensor, addr=addr)
    if integer(index, "index") != 0:
        raise Refusal(f"index is {index}; the only output is 0")
    executor._move(0 if executor._entry.in_place else -1, tensor, addr)
