"""The executor: a checked call, held between the two phases."""

from __future__ import annotations

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.executor import Binding
from pyascend._bindings.operand import Operand
from pyascend._calls.signature import OpSignature
from pyascend._errors import Refusal
from pyascend._interop.basics import Use
from pyascend._interop.reading import note_write, read
from pyascend.acl._device import check_stream
from pyascend.acl._memory import region_of
from pyascend.acl._status import byte_count, null
from pyascend.acl._tensors import Layout, aclTensor
from pyascend.aclnn._binding import check_again, check_on, slots


class aclOpExecutor:
    """What a first phase returns. It runs once, unless it is made repeatable."""

    __slots__ = ("__weakref__", "_fate", "_live", "_repeatable", "_signature", "_workspace_size")

    def __init__(self, signature: OpSignature, binding: Binding) -> None:
        self._signature = signature
        self._workspace_size = binding.call.workspace_size
        self._repeatable = False
        self._fate = "already run, and is not repeatable"
        # Emptied to use the executor up. A pop is atomic, so of two threads only one succeeds.
        self._live = [binding]

    def _spent(self) -> Refusal:
        return Refusal(f"the executor was {self._fate}")

    def _binding(self) -> Binding:
        try:
            return self._live[0]
        except IndexError:
            raise self._spent() from None

    def _use_up(self) -> Binding:
        try:
            return self._live.pop()
        except IndexError:
            raise self._spent() from None

    def _move_input(self, index: int, tensor: object, addr: object) -> None:
        last = len(self._signature.input_names) - 1
        if not 0 <= index <= last:
            raise Refusal(f"index is {index}; the last input is {last}")
        self._move(index, tensor, addr)

    def _move_output(self, tensor: object, addr: object) -> None:
        self._move(0 if self._signature.in_place else -1, tensor, addr)

    def _move(self, slot: int, tensor: object, addr: object) -> None:
        signature, binding = self._signature, self._binding()
        name, _ = slots(signature)[slot]
        operands = binding.operands.copy()
        before = operands[slot]
        if before.is_scalar or tensor is not binding.arguments[slot]:
            raise Refusal(f"tensor must be the tensor that the first phase got as {name}")
        if isinstance(tensor, aclTensor):
            tensor._operand("tensor")  # refuses a destroyed one
            layout = tensor._layout
        else:
            layout = Layout.of(before)
        moved = operands[slot] = layout.over(region_of(addr, "addr"))
        moved.meaning = before.meaning
        binding.call = check_on(signature, binding, operands)
        binding.operands[slot] = moved

    def _workspace(self, call: CheckedCall, workspace: object, size: object) -> Operand | None:
        """The bytes that the call is to use, if any."""
        region = None if workspace is None else region_of(workspace, "workspace", writable=True)
        size = byte_count(size, "workspaceSize")
        # An overlap that the first phase could not see is the call's to provide for.
        if region is None or not self._workspace_size:
            return None
        used = read(region.bytes, "workspace", Use.WRITTEN).within(region.whole)
        names = (self._signature.out_name, *self._signature.input_names)
        if cause := call.why_unfit_workspace(used, size, self._workspace_size, names):
            raise Refusal(cause)
        return used

    def _launch(
        self, signature: OpSignature, workspace: object, size: object, stream: object
    ) -> None:
        if signature is not self._signature:
            raise Refusal(f"the executor belongs to another operator, {self._signature.label}")
        binding = self._binding()
        if workspace is None and self._workspace_size:
            raise null(f"workspace is None, but {self._workspace_size} bytes are needed")
        ready = binding.ready_call()
        call = ready or check_again(signature, binding)
        block = None
        if workspace is not None or type(size) is not int or size:
            block = self._workspace(call, workspace, size)
        if stream is not None:
            check_stream(stream)
        if signature.takes_value and call.has_value_tensor:
            signature.check_fill_value(call)
        taken = None if self._repeatable else self._use_up()
        if ready is None:  # only then can another library own it
            note_write(call.out.source)
        if block is not None:
            note_write(block.source)
        try:
            call.run(block)
        except MemoryError:
            if taken is not None:
                self._live.append(taken)
            raise

    def __repr__(self) -> str:
        return f"<aclOpExecutor for {self._signature.label}{'' if self._live else ', spent'}>"
