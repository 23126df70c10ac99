"""No sequence of acl and aclnn calls crashes, strays outside a buffer or gives a wrong byte."""

import itertools
import random
from dataclasses import dataclass, replace

import numpy as np

from pyascend import acl, aclnn
from reference import model
from reference.samples import values

TYPES = {"u8": acl.ACL_UINT8, "i16": acl.ACL_INT16, "f32": acl.ACL_FLOAT, "u32": acl.ACL_UINT32}
FENCE = 64
SHAPES = [(2, 3)] * 6 + [(3,), (), (0, 3), (2, 2)]
STRIDES = [(3, 1)] * 4 + [(1, 2), (-3, -1), (0, 1), (2**62, 1), (1, -(2**63))]
OFFSETS = [0, 0, 1, 5, 5, 20, 60, -1, 2**63]


@dataclass
class Memory:
    handle: object
    actual: np.ndarray
    expected: np.ndarray
    fences: tuple = ()
    freed: bool = False


@dataclass
class Tensor:
    handle: object
    name: str
    shape: tuple
    indices: list  # of its elements, in Python's unbounded integers
    memory: Memory | None
    destroyed: bool = False

    def fits(self, memory):
        room = 2**40 if memory is None else memory.expected.size // model.DTYPE[self.name].itemsize
        return all(0 <= index < room for index in self.indices)

    def elements(self):
        size, block = model.DTYPE[self.name].itemsize, self.memory.expected
        return block[: block.size // size * size].view(model.DTYPE[self.name])

    def read(self):
        return self.elements()[self.indices].reshape(self.shape)


@dataclass
class Executor:
    handle: object
    tensors: list
    workspace_size: int
    repeatable: bool = False
    spent: bool = False


def expect(returned, *statuses):
    """The first status that is not 0, with a message if there is one."""
    status, message = next(filter(None, statuses), 0), acl.aclGetRecentErrMsg()
    assert returned == status, message
    assert (message is None) if status == 0 else (f"[{status} " in message)
    return status == 0


def is_freed(memory):
    return memory is not None and memory.freed


def can_compare(a, b, out):
    try:
        shape = np.broadcast_shapes(a.shape, b.shape)
    except ValueError:
        return False
    return bool(
        model.LIST[a.name, b.name]
        and shape == out.shape
        and len(set(out.indices)) == len(out.indices)
        and not any(t.destroyed or is_freed(t.memory) or not t.fits(t.memory) for t in (a, b, out))
    )


class Runtime:
    """Each step makes a call, and holds its status against a model of what it should do."""

    def __init__(self, rng):
        self.rng, self.runs = rng, 0
        self.memories, self.tensors, self.executors = [], [], []
        self.stream, self.stream_destroyed = acl.aclrtCreateStream()[1], False
        self.allocate(256, False)
        memory, overlap = self.allocate(256, True), rng.randrange(2)
        a, b, out = (self.describe(memory, "i16", (3,), (1,), at) for at in (0, 9, 11 - overlap))
        self.first_phase(a, b, out)

    def step(self):
        pick, flag = self.rng.choice, self.rng.random() < 0.5
        memory, other, executor = pick(self.memories), pick(self.memories), pick(self.executors)
        layout = pick(["u8", "i16", "f32"] * 3 + ["u32"]), *map(pick, (SHAPES, STRIDES, OFFSETS))
        steps = [  # a weight, a method and its arguments
            (4, self.allocate, pick([3, 40, 256, 256]), flag),
            (1, self.free, memory),
            (4, self.copy, memory, other, pick([0, 1, 40, 257, 2**63])),
            (12, self.describe, pick([memory] * 3 + [None]), *layout),
            (1, self.destroy_tensor, pick(self.tensors)),
            (24, self.first_phase, *self.rng.choices(self.tensors, k=3)),
            (6, self.make_repeatable, executor),
            (1, self.destroy_executor, executor),
            (8, self.move, executor, pick(range(3)), memory),
            (1, self.destroy_stream),
            (8, self.second_phase, executor, flag, pick([False] * 7 + [True])),
        ]
        ((_, method, *arguments),) = self.rng.choices(steps, [step[0] for step in steps])
        method(*arguments)

    def allocate(self, size, on_device):
        block = np.full(size + 2 * FENCE, 0xA5, np.uint8)
        handle = acl.aclrtMalloc(size)[1] if on_device else block[FENCE:-FENCE]
        actual = np.asarray(handle)
        actual[:] = values("u8", size, len(self.memories))
        memory = Memory(handle, actual, actual.copy(), (block[:FENCE], block[-FENCE:]))
        self.memories.append(memory)
        return memory

    def free(self, memory):
        bad = memory.freed or not isinstance(memory.handle, acl.DeviceMemory)
        if expect(acl.aclrtFree(memory.handle), bad * 100000):
            memory.freed = True

    def copy(self, dst, src, count):
        status = acl.aclrtMemcpy(dst.handle, 2**64 - 1, src.handle, count, acl.ACL_MEMCPY_DEFAULT)
        too_many = count > min(dst.actual.size, src.actual.size)
        if expect(status, bool(count and (dst.freed or src.freed)) * 100000, too_many * 107000):
            dst.expected[:count] = src.expected[:count]

    def describe(self, memory, name, shape, strides, offset):
        strides = strides[len(strides) - len(shape) :]
        data = memory and memory.handle
        handle = acl.aclCreateTensor(shape, TYPES[name], strides, offset, 2, None, data)
        indices = [
            offset + sum(i * stride for i, stride in zip(index, strides, strict=True))
            for index in itertools.product(*map(range, shape))
        ]
        self.tensors.append(Tensor(handle, name, shape, indices, memory, is_freed(memory)))
        return self.tensors[-1]

    def destroy_tensor(self, tensor):
        acl.aclDestroyTensor(tensor.handle)
        tensor.destroyed = True
        assert expect(acl.aclDestroyTensor(tensor.handle), 100000) is False

    def first_phase(self, a, b, out):
        status, size, handle = aclnn.aclnnLtTensorGetWorkspaceSize(a.handle, b.handle, out.handle)
        if not expect(status, (not can_compare(a, b, out)) * 161002):
            assert (size, handle) == (0, None)
        else:
            self.executors.append(Executor(handle, [(t, t.memory) for t in (a, b, out)], size))

    def make_repeatable(self, executor):
        status = aclnn.aclSetAclOpExecutorRepeatable(executor.handle)
        executor.repeatable = expect(status, executor.spent * 161002)

    def destroy_executor(self, executor):
        expect(aclnn.aclDestroyAclOpExecutor(executor.handle), executor.spent * 161002)
        executor.spent = True

    def move(self, executor, slot, memory):
        tensor = executor.tensors[slot][0]
        setter = aclnn.aclSetInputTensorAddr if slot < 2 else aclnn.aclSetOutputTensorAddr
        bad = executor.spent or tensor.destroyed or memory.freed or not tensor.fits(memory)
        if expect(setter(executor.handle, slot % 2, tensor.handle, memory.handle), bad * 161002):
            executor.tensors[slot] = tensor, memory

    def destroy_stream(self):
        expect(acl.aclrtDestroyStream(self.stream), self.stream_destroyed * 100000)
        self.stream_destroyed = True

    def second_phase(self, executor, queued, short):
        a, b, out = operands = [replace(t, memory=memory) for t, memory in executor.tensors]
        size = max(0, executor.workspace_size - short)
        stream = self.stream if queued else None
        status = aclnn.aclnnLtTensor(bytearray(size), size, executor.handle, stream)
        if expect(
            status,
            executor.spent * 161002,
            bool(out.indices and any(t.memory is None for t in operands)) * 161001,
            (size < executor.workspace_size) * 161002,
            any(is_freed(t.memory) for t in operands) * 161002,
            (queued and self.stream_destroyed) * 161002,
        ):
            self.runs += 1
            assert acl.aclrtSynchronizeStream(stream) == 0
            executor.spent = not executor.repeatable
            if out.indices:
                out.elements()[out.indices] = model.apply("lt", a.read(), b.read()).ravel()

    def check_every_byte(self):
        for memory in self.memories:
            assert memory.actual.tobytes() == memory.expected.tobytes()
            assert all(fence.tobytes() == b"\xa5" * FENCE for fence in memory.fences)


def test_random_sequences(device, cases):
    seeds, runs = range(cases // 7), 0
    for seed in seeds:
        runtime = Runtime(random.Random(seed))
        for _ in range(80):
            runtime.step()
            runtime.check_every_byte()
        runs += runtime.runs
    assert runs > 2 * len(seeds)
