"""The executor: a checked and planned call, held between the two phases."""

from __future__ import annotations

from functools import partial
from typing import Any

from pyascend._bindings.call import CheckedCall
from pyascend._bindings.operand import Operand
from pyascend._calls.signature import OpSignature
from pyascend._errors import Refusal
from pyascend._interop.basics import Use
from pyascend._interop.reading import read
from pyascend._rules.constants import aclnnStatus
from pyascend.acl._layout import Layout
from pyascend.acl._memory import DeviceMemory, region_of
from pyascend.acl._status import byte_count, instance
from pyascend.acl._streams import aclrtStream
from pyascend.acl._tensors import Handle, aclTensor

OUTPUT = 2  # after the two inputs
_USES = (Use.BORROWED, Use.BORROWED, Use.WRITTEN)


def null(cause: str) -> Refusal:
    return Refusal(cause, aclnnStatus.ACLNN_ERR_PARAM_NULLPTR)


class Binding:
    """The operands at their present addresses. A change of address makes a new one."""

    __slots__ = ("arguments", "call", "memories", "moving", "operands")

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self.arguments = arguments  # as the first phase got them
        self.operands: list[Operand] = []
        self.memories: dict[int, DeviceMemory] = {}
        # Torch may give a tensor new memory at any time, so these are checked for each run.
        self.moving: dict[int, Any] = {}
        self.call: CheckedCall

    def add(self, argument: Any, name: str, scalar: bool) -> None:
        slot = len(self.operands)
        if isinstance(argument, Handle):
            operand = argument._operand(name)
            memory = getattr(argument, "_memory", None)
        else:
            operand, memory = read(argument, name, _USES[slot]), argument
        if type(memory) is DeviceMemory:
            self.memories[slot] = memory
        if operand.torch_tensor is not None:
            self.moving[slot] = operand if isinstance(argument, Handle) else argument
        if operand.is_scalar != scalar:
            wanted = "an aclScalar or a plain scalar" if scalar else "an aclTensor or an array"
            raise Refusal(f"{name} is a {'tensor' if scalar else 'scalar'}; it must be {wanted}")
        self.operands.append(operand)

    def check_memories(self, names: tuple[str, ...]) -> None:
        for slot, memory in self.memories.items():
            if memory._bytes is None:
                raise Refusal(f"{names[slot]}'s memory was freed")

    def copy(self) -> Binding:
        other = Binding(self.arguments)
        other.operands, other.call = self.operands.copy(), self.call
        other.memories, other.moving = self.memories.copy(), self.moving.copy()
        return other


class aclOpExecutor:
    """What a first phase returns. It runs once, unless it is made repeatable."""

    __slots__ = ("__weakref__", "_fate", "_live", "_repeatable", "_signature", "_workspace_size")

    def __init__(
        self, signature: OpSignature, takes_scalar: bool, arguments: tuple[Any, ...]
    ) -> None:
        for argument, name in zip(arguments, signature.names, strict=False):
            if argument is None:
                raise null(f"{name} is None")
        binding = Binding(arguments)
        binding.add(arguments[0], signature.names[0], False)
        binding.add(arguments[1], signature.names[1], takes_scalar)
        if not signature.in_place:
            binding.add(arguments[OUTPUT], signature.names[OUTPUT], False)
        binding.call = signature.check(*binding.operands)
        binding.check_memories(signature.names)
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

    def _replan(self, binding: Binding) -> CheckedCall:
        operands = [binding.moving.get(i, x) for i, x in enumerate(binding.operands)]
        a, b, out = (*operands, None)[:3]
        return self._signature.check(a, b, out, platform=binding.call.platform.name)

    def _rebind(self, slot: int, tensor: object, addr: object) -> None:
        name = self._signature.names[slot]
        if self._signature.in_place and slot == OUTPUT:
            slot = 0
        binding = self._binding().copy()
        if binding.operands[slot].is_scalar or tensor is not binding.arguments[slot]:
            raise Refusal(f"tensor must be the tensor that the first phase got as {name}")
        if isinstance(tensor, aclTensor):
            tensor._operand("tensor")  # refuses a destroyed one
            layout = tensor._layout
        else:
            layout = Layout.of(binding.operands[slot])
        region = region_of(addr, "addr")
        binding.operands[slot] = layout.over(region)
        binding.moving.pop(slot, None)
        binding.memories.pop(slot, None)
        if region.torch_tensor is not None:
            binding.moving[slot] = binding.operands[slot]
        if region.memory is not None:
            binding.memories[slot] = region.memory
        binding.call = self._replan(binding)
        try:
            self._live[0] = binding
        except IndexError:
            raise self._spent() from None

    def _workspace(self, call: CheckedCall, workspace: object, size: object) -> Operand | None:
        # An overlap that the first phase could not see is the call's to provide for.
        needed = self._workspace_size and max(self._workspace_size, call.workspace_size)
        if workspace is None:
            if needed:
                raise null(f"workspace is None, but {needed} bytes are needed")
            byte_count(size, "workspaceSize")
            return None
        region = region_of(workspace, "workspace", writable=True)
        block = region.bytes
        size = byte_count(size, "workspaceSize")
        if not needed:
            return None
        if min(size, block.size) < needed:
            raise Refusal(
                f"the workspace is too small: it has {block.size} bytes and workspaceSize is "
                f"{size}, but {needed} are needed"
            )
        used = read(block[:needed], "workspace", Use.WRITTEN)
        used.torch_tensor = region.torch_tensor
        if call.touches(used):
            raise Refusal("the workspace overlaps an operand; it needs memory of its own")
        return used

    def _launch(
        self, signature: OpSignature, workspace: object, size: object, stream: object
    ) -> None:
        if signature is not self._signature:
            raise Refusal(f"the executor belongs to another operator, {self._signature.label}")
        binding = self._binding()
        call = self._replan(binding) if binding.moving else binding.call
        if not call.has_memory:
            slot = [operand.has_memory for operand in binding.operands].index(False)
            raise null(f"{signature.names[slot]} has no data yet; give it an address first")
        block = None
        if workspace is not None or self._workspace_size or type(size) is not int or size:
            block = self._workspace(call, workspace, size)
        if binding.memories:
            binding.check_memories(signature.names)
        taken = None if self._repeatable else self._use_up()
        try:
            if stream is None:
                call.run(block)
            else:
                instance(aclrtStream, stream, "stream")._submit(
                    signature.label, partial(call.run, block)
                )
        except (Refusal, MemoryError):
            if taken is not None:
                self._live.append(taken)
            raise

    def __repr__(self) -> str:
        return f"<aclOpExecutor for {self._signature.label}{'' if self._live else ', spent'}>"
