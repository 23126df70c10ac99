"""The C and the Python front end give the same statuses, workspace sizes and bytes."""

import math
import random
from collections import Counter

import c_front_end
import numpy as np
import pytest
from front_ends import DATA_TYPES, FRONT_ENDS

import pyascend
from pyascend._rules.aclnn_forms import FORMS, Takes
from pyascend._rules.operators import ShapeRule
from reference import generate, model
from reference.samples import edge_values, values

OTHER_FORMS = [
    form for form in FORMS if form.operator.name not in model.OPERATORS or "Out" in form.label
]
BLOCK = 1024  # bytes
NAMES = """
Host HOST Ascend950 ascend950pr_9599 Ascend950DT Ascend950X Ascend910_93 Ascend910_9391
Ascend910_939 Ascend910B Ascend910B2C Ascend910B4-1 Ascend910B5 Ascend910 Ascend910ProB
Ascend310B4 Ascend310P3 Ascend310 xHost Host. Ascend910BB
"""


@pytest.mark.parametrize("name", NAMES.split())
def test_platform_names(choose_platform, name):
    status = choose_platform(name)
    try:
        pyascend.set_platform(name)
    except ValueError:
        assert (status, c_front_end.aclrtGetSocName()) == (100000, None)
    else:
        assert (status, c_front_end.aclrtGetSocName()) == (0, pyascend.get_platform())


class Program:
    """Random steps, often mistaken, on one front end. One seed gives the same steps on either."""

    def __init__(self, api, seed):
        self.api, self.rng, self.log = api, random.Random(seed), []
        self.blocks, self.tensors, self.scalars, self.streams, self.executors = [], [], [], [], []

    def call(self, name, *arguments):
        returned = getattr(self.api, name)(*arguments)
        status, *results = returned if isinstance(returned, tuple) else (returned,)
        message = self.api.aclGetRecentErrMsg()
        assert not status or (message.startswith(f"{name}: ") and f"[{int(status)} ACL" in message)
        self.log.append((name, int(status), message if status else None))
        return results

    def rarely(self, chance=0.04):
        return self.rng.random() < chance

    def pick(self, things):
        return None if not things or self.rarely() else self.rng.choice(things[-3:])

    def new_block(self, dtype="u8"):
        (block,) = self.call("aclrtMalloc", BLOCK, 0)
        data = values(dtype, BLOCK, self.rng.randrange(30000)).view(np.uint8)
        self.call("aclrtMemcpy", block, BLOCK, data, BLOCK, 1)
        self.blocks.append(block)
        return block

    def new_tensor(self, shape, dtype):
        rng, strides, offset = self.rng, None, 0
        if self.rarely():
            shape = rng.choice([(2, 5), (-1,), (0,), (1,) * 9, (2**40, 2**40), (2000,)])
        elif self.rarely(0.4):
            where = generate.placement(rng, shape, dtype)
            item = where.dtype.itemsize
            strides, offset = [step // item for step in where.strides], where.offset // item
        elif self.rarely(0.1):
            strides = [rng.choice([0, 1, -1, 2, 100, 2**62]) for _ in shape]
            offset = rng.choice([0, 3, -1, 2**62])
        storage = [rng.choice([1, 6, 1000, -1])] if self.rarely() else None
        data_type = rng.choice([-1, 5, 13]) if self.rarely(0.01) else DATA_TYPES[dtype]
        format = rng.choice([-1, 0, 47, 29, 99]) if self.rarely() else 2
        data = self.pick(self.blocks) if self.rarely(0.3) else self.new_block(dtype)
        tensor = self.api.aclCreateTensor(shape, data_type, strides, offset, format, storage, data)
        self.tensors.append(tensor)
        return tensor

    def new_scalar(self, dtype):
        value = self.rng.choice(list(edge_values(dtype)))
        self.scalars.append(self.api.aclCreateScalar(value, DATA_TYPES[dtype]))
        return self.scalars[-1]

    def first_phase(self):
        rng = self.rng
        op, x, y, result = generate.operator_and_dtypes(rng)
        if self.rarely(0.3):
            y = rng.choice(model.INPUTS)
        if self.rarely():
            x = rng.choice(model.OUTPUTS)
        shape = tuple(rng.randint(1, 3) for _ in range(rng.randint(0, 3)))
        kind, in_place = rng.choice(["Tensor", "Scalar"]), self.rarely(0.3)
        operands = [self.new_tensor(shape, x)]
        if kind == "Scalar":
            operands.append(self.new_scalar(y))
        else:
            operands.append(self.new_tensor(generate.broadcastable(rng, shape), y))
        if not in_place:
            operands.append(self.new_tensor(shape, result))
        if self.rarely(0.1):
            operands[rng.randrange(len(operands))] = self.pick(self.tensors + self.scalars[-1:])
        name = f"aclnn{'Inplace' if in_place else ''}{op.title().replace('_', '')}{kind}"
        size, executor = self.call(f"{name}GetWorkspaceSize", *operands)
        self.log.append(("workspace", size, None))
        if executor is not None:
            self.executors.append((name, size, executor, operands))

    def second_phase(self):
        name, size, executor, _ = self.pick(self.executors) or ("aclnnLtTensor", 0, None, [])
        workspace = self.new_block() if size else None
        if self.rarely(0.2):
            workspace, size = self.pick(self.blocks), self.rng.choice([size, size // 2, 8])
        stream = self.pick(self.streams)
        self.call("aclnnGeScalar" if self.rarely() else name, workspace, size, executor, stream)
        self.call("aclrtSynchronizeStream", stream)

    def move(self):
        _, _, executor, operands = self.pick(self.executors) or (None, 0, None, [None])
        slot = self.rng.randrange(len(operands))
        name = (
            "aclSetOutputTensorAddr" if slot == 2 or self.rarely(0.2) else "aclSetInputTensorAddr"
        )
        index = self.rng.randrange(3) if self.rarely() else slot % 2
        self.call(name, executor, index, operands[slot], self.pick(self.blocks))

    def reuse_or_release(self):
        executors = [executor for _, _, executor, _ in self.executors]
        name, things = self.rng.choice(
            [("aclSetAclOpExecutorRepeatable", executors)] * 3
            + [
                ("aclDestroyAclOpExecutor", executors),
                ("aclrtFree", self.blocks),
                ("aclDestroyTensor", self.tensors),
                ("aclDestroyScalar", self.scalars),
                ("aclrtDestroyStream", self.streams),
            ]
        )
        self.call(name, self.pick(things))

    def copy(self):
        limit, count = (self.rng.choice([0, 8, BLOCK, BLOCK + 1]) for _ in range(2))
        target, source = self.pick(self.blocks), self.pick(self.blocks)
        self.call("aclrtMemcpy", target, limit, source, count, self.rng.choice([3, 3, 5, 77]))

    def run(self):
        """Returns each call's status and message, and then each block's bytes."""
        self.streams += self.call("aclrtCreateStream")
        steps = [self.first_phase, self.second_phase, self.move, self.reuse_or_release, self.copy]
        for step in [self.first_phase, *self.rng.choices(steps, [3, 6, 2, 3, 0.5], k=12)]:
            step()
        for block in self.blocks:
            content = np.zeros(BLOCK, np.uint8)
            self.call("aclrtMemcpy", content, BLOCK, block, BLOCK, 2)
            self.log.append(("bytes", content.tobytes(), None))
            self.call("aclrtFree", block)
        self.call("aclrtDestroyStream", *self.streams)
        return self.log


class MaskProgram(Program):
    """The same steps, on all the other operators."""

    def new_argument(self, form, name, shape, dtype):
        rng, takes = self.rng, form.parameters[name]
        if takes is Takes.SCALAR:
            return self.new_scalar(rng.choice(model.INPUTS))
        if not takes.is_handle:
            return rng.choice([False, True] if takes is Takes.FLAG else [0.0, 1e-5, 0.5, 2.0, -1.0])
        if name == "out" and form.operator.result is not None:
            dtype = form.operator.result.short_name
        if name == "out" and form.operator.shape_rule is ShapeRule.COMPACT:
            shape = (math.prod(shape) * rng.choice([1, 1, 3]),)
        if self.rarely(0.15):
            dtype = rng.choice(model.INPUTS)
        elif name in ("mask", "condition"):
            dtype = "bool"
        if name == "value":
            return self.new_tensor(() if not self.rarely() else (1,), dtype)
        if name in ("other", "mask"):
            shape = generate.broadcastable(rng, shape)
        return self.new_tensor(shape, dtype)

    def reduction_arguments(self, shape, dtype):
        rng, rank = self.rng, len(shape)
        dim = [axis - rank * rng.randrange(2) for axis in range(rank) if self.rarely(0.5)]
        reduced, keepdim = {axis % rank for axis in dim} or range(rank), self.rarely(0.5)
        kept = [(axis, size) for axis, size in enumerate(shape) if keepdim or axis not in reduced]
        if self.rarely(0.15):
            dim.append(rng.randint(-4, 3))
        array = None if self.rarely() else self.api.aclCreateIntArray(dim)
        if self.rarely():
            self.call("aclDestroyIntArray", array)
        source = self.new_tensor(shape, dtype)
        out_shape = tuple(1 if axis in reduced else size for axis, size in kept)
        return [source, array, keepdim, self.new_tensor(out_shape, rng.choice(["bool", "u8"]))]

    def first_phase(self):
        rng = self.rng
        form, dtype = (
            rng.choice(OTHER_FORMS),
            rng.choice(["bool", "i8", "i32", "i64", "f16", "f32"]),
        )
        shape = tuple(rng.choice([0, 1, 2, 2, 3, 3]) for _ in range(rng.randint(0, 3)))
        if form.operator.shape_rule is ShapeRule.REDUCE:
            arguments = self.reduction_arguments(shape, dtype)
        else:
            arguments = [self.new_argument(form, name, shape, dtype) for name in form.parameters]
        named = zip(form.parameters, arguments, strict=True)
        operands = [argument for name, argument in named if name not in form.attribute_names]
        size, executor = self.call(f"{form.label}GetWorkspaceSize", *arguments)
        self.log.append(("workspace", size, None))
        if executor is not None:
            self.executors.append((form.label, size, executor, operands))

    def move(self):
        _, _, executor, operands = self.pick(self.executors) or (None, 0, None, [None])
        index = self.rng.randrange(len(operands))
        if self.rarely(0.3):
            self.call("aclSetOutputTensorAddr", executor, 0, operands[-1], self.pick(self.blocks))
        else:
            addr = self.pick(self.blocks)
            self.call("aclSetInputTensorAddr", executor, index, operands[index], addr)


@pytest.mark.parametrize("platform", model.FAMILY)
@pytest.mark.parametrize("program", [Program, MaskProgram])
def test_random_programs(choose_platform, program, platform, cases):
    assert choose_platform(platform) == 0
    pyascend.set_platform(platform)
    launches = Counter()
    for seed in range(math.ceil(cases / 10)):
        logs = [program(api, f"{platform} {seed}").run() for api in FRONT_ENDS]
        for in_python, in_c in zip(*logs, strict=True):
            assert in_python[:2] == in_c[:2], (seed, in_python, in_c)
            if in_c[0].startswith("aclnn") and not in_c[0].endswith("Size"):
                launches[in_c[1]] += 1
    assert launches.keys() == {0, 161001, 161002}


@pytest.mark.parametrize("data", ["none", "one block"])
def test_only_tensors_with_data_overlap(choose_platform, data):
    for api in FRONT_ENDS:
        block = None if data == "none" else api.aclrtMalloc(1000 * 1000, 0)[1]
        a, b, out = (
            api.aclCreateTensor(shape, DATA_TYPES["u8"], None, 0, 2, None, block)
            for shape in [(1000, 1000), (1000,), (1000, 1000)]
        )
        status, size, executor = api.aclnnLtTensorGetWorkspaceSize(a, b, out)
        assert (status, size) == (0, 0 if block is None else 1000 * 1000)
        assert api.aclDestroyAclOpExecutor(executor) == 0
        assert block is None or api.aclrtFree(block) == 0


def test_the_size_of_an_int_array():
    size = np.zeros(1, np.uint64)
    for given, expected in [([3, -1], 2), ([], 0), (None, 0)]:
        array = c_front_end.aclCreateIntArray(given)
        assert (c_front_end.aclGetIntArraySize(array, size), size[0]) == (0, expected)
        assert c_front_end.aclGetIntArraySize(array, None) == 161001
        assert c_front_end.aclDestroyIntArray(array) == 0
        assert c_front_end.aclGetIntArraySize(array, size) == 161002
    assert c_front_end.aclGetIntArraySize(None, size) == 161001
