"""Under accelerate(), nothing that a program can observe of a call changes."""

import math
import random
import warnings
from functools import partial
from itertools import product
from unittest.mock import patch

import numpy as np
import pytest

torch = pytest.importorskip("torch", minversion="2.9")

from pyascend._accelerate.overloads import overloads  # noqa: E402
from pyascend.torch import accelerate  # noqa: E402

FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
INTEGERS = [torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
RARE = [torch.uint16, torch.uint64, torch.complex64]
NUMBERS = [
    *(False, True, 0, 1, 2, -1, 127, 255, 300, -129, 2049, 65504, 2**24 + 2**16 + 1, 2**31),
    *(2**63 - 1, 2**63, 0.0, -0.0, 0.1, 1.0, 2.5, 1e-8, 1e-42, 1e-60, 65510.0, -1e9, 3.4e38, 1e39),
    *(1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40, math.inf, -math.inf, math.nan, -math.nan, 1j),
]


def described(value):
    """All that can be seen of a result, or of an argument afterwards."""
    if isinstance(value, tuple | list):
        return [described(item) for item in value]
    if not isinstance(value, torch.Tensor):
        return repr(value)
    memory = torch.empty(0, dtype=torch.uint8).set_(value.untyped_storage())
    layout = value.dtype, value.shape, value.stride(), value.storage_offset()
    history = value._version, value.requires_grad, value._is_view()
    return *layout, *history, memory.numpy().tobytes()


def observe(function, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.filterwarnings("ignore", "ComplexHalf")  # in `f16 &= 1j`, which fails anyway
        try:
            result = function(*arguments)
        except Exception as error:
            result = type(error), str(error)
    seen = {"result": described(result), "arguments": described(arguments)}
    seen["warnings"] = [(warning.category, str(warning.message)) for warning in caught]
    seen["aliases"] = [result is argument for argument in arguments]
    return seen


@pytest.fixture
def every_warning():
    torch.set_warn_always(True)
    yield
    torch.set_warn_always(False)


# ---- Generated calls ----


class Draw(random.Random):
    """The operands of one call. Most are ordinary, so that most calls reach our kernels."""

    def __init__(self, seed):
        super().__init__(seed)
        self.data = np.random.default_rng(self.getrandbits(32))
        self.dtype = self.choice(RARE if self.rarely() else FLOATS + INTEGERS)
        self.shape = [self.choice([1, 1, 2, 3, 5]) for _ in range(self.choice([0, 1, 2, 3, 4, 4]))]
        if self.shape and self.random() < 0.3:
            self.shape[self.randrange(len(self.shape))] = self.choice([0, 33, 70, 200, 5000])
        elif self.shape and self.random() < 0.15:
            self.shape[0] = 0  # what a mask with no hit leaves
        self.order = self.any_order(len(self.shape))

    def rarely(self):
        return self.random() < 0.05

    def any_order(self, rank):
        channels_last = [0, 2, 3, 1] if rank == 4 else list(range(rank))
        return self.choice([list(range(rank)), channels_last, self.sample(range(rank), rank)])

    def values(self, count, dtype):
        if self.random() < 0.2:  # NaNs with payloads, and bools that are neither 0 nor 1
            bytes_ = self.data.choice(np.uint8([0, 0, 1, 2, 127, 128, 255]), (count + 1) * 8)
            return torch.from_numpy(bytes_).view(dtype)
        usual = [0, 0, *self.sample(NUMBERS[:-1], 3)]
        return torch.from_numpy(self.data.choice(np.array(usual, float), count + 1)).to(dtype)

    def tensor(self, shape=None, dtype=None):
        shape = self.shape if shape is None else shape
        rank = len(shape)
        order = self.order if rank == len(self.order) else self.any_order(rank)
        strides, size = [0] * rank, 1
        for axis in reversed(self.any_order(rank) if self.random() < 0.2 else order):
            size *= 2 if self.rarely() else 1
            # torch's threads would race in a large target that overlaps itself.
            is_odd = self.rarely() and math.prod(shape) < 1000
            strides[axis] = self.choice([0, 1, 7]) if is_odd else size
            size *= max(shape[axis], 1)
        count = 1 + sum(stride * max(n - 1, 0) for stride, n in zip(strides, shape, strict=True))
        memory = self.values(count, dtype or self.dtype)
        return memory.as_strided(shape, strides, self.randrange(2))

    def broadcast_shape(self):
        if self.random() < 0.5:
            return [*self.shape, 2] if self.rarely() else self.shape
        return [self.choice([1, n, n]) for n in self.shape][self.randint(0, len(self.shape)) :]

    def other(self, shape=None):
        dtype = self.choice(FLOATS + INTEGERS) if self.random() < 0.3 else self.dtype
        return self.tensor(self.broadcast_shape() if shape is None else shape, dtype)

    def number(self):
        return self.choice([0, 1, True] if self.random() < 0.3 else NUMBERS)

    def operand(self):
        return self.number() if self.random() < 0.4 else self.other()

    def value(self):
        return self.number() if self.random() < 0.6 else self.other([1] if self.rarely() else [])

    def mask(self, shape=None):
        dtype = self.choice([torch.uint8, torch.int64]) if self.rarely() else torch.bool
        return self.tensor(self.broadcast_shape() if shape is None else shape, dtype)

    def leading_mask(self):
        return self.mask(self.shape[: self.randint(min(1, len(self.shape)), len(self.shape))])

    def axes(self):
        rank = len(self.shape) + self.rarely()
        return [self.randint(-rank, max(rank - 1, 0)) for _ in range(self.randint(0, 2))]


def pairs(draw):
    a = draw.tensor()
    if draw.rarely() and a.dim():
        return draw.choice([(a, a), (a[1:], a[:-1])])
    return a, draw.operand()


def assignment(draw):
    a, mask = draw.tensor(), draw.leading_mask()
    chosen = [int(np.count_nonzero(mask.numpy())), *a.shape[mask.dim() :]]
    shape = draw.choice([chosen, chosen, chosen[1:], [1, *chosen], [1], [2]])
    return a, mask, draw.value() if draw.random() < 0.4 else draw.other(shape)


def integer_indexing(draw):
    a, dtype = draw.tensor(), draw.choice([torch.int32, torch.int64])
    index = [
        draw.choice([slice(None), torch.tensor([draw.randint(-n - 1, n), 0], dtype=dtype)])
        for n in draw.shape[: draw.randint(1, 3)]
    ]
    return a, tuple(index), *[draw.value()] * draw.randrange(2)


def read_or_assign(a, index, *value):
    return a.__setitem__(index, *value) if value else a[index]


def scattering(draw):
    a, mask = draw.tensor(), draw.mask()
    return a, mask, draw.other(draw.choice([draw.shape, [a.numel() + 1], [2]]))


def reduction(draw):
    axes, keeps = draw.axes(), [draw.random() < 0.5] * (draw.random() < 0.8)
    return draw.tensor(), *draw.choice([(), (axes, *keeps), (*axes[:1], *keeps[: len(axes)])])


def closeness(draw):
    tolerances = [draw.choice([0, 1e-5, 0.5, 2, 1e39, math.inf, -1]) for _ in range(2)]
    return draw.tensor(), draw.other(), *[*tolerances, draw.random() < 0.5][: draw.randint(0, 3)]


def membership(draw):
    if draw.shape and draw.random() < 0.3:
        draw.shape = [min(n, 2) for n in draw.shape]
        draw.shape[draw.randrange(len(draw.shape))] = 2**15
    return draw.tensor(), draw.other(draw.choice([[], [1], [3], [2, 2], [40]]))


def put(a, mask, values):
    return a.index_put_((mask,), torch.as_tensor(values))


def methods(names):
    return [getattr(torch.Tensor, name) for name in names.split()]


def in_both_forms(names):
    return methods(names) + methods(" ".join(f"{name}_" for name in names.split()))


# Each family of operators: its functions, and how to draw their arguments.
FAMILIES = {
    "comparisons": (in_both_forms("lt le gt ge eq ne"), pairs),
    "bitwise": (in_both_forms("bitwise_and bitwise_or bitwise_xor") + methods("__rand__"), pairs),
    "logic": (in_both_forms("logical_and logical_or logical_xor"), pairs),
    "one input": (
        in_both_forms("bitwise_not logical_not") + methods("isnan isinf isfinite nonzero argwhere"),
        lambda draw: [draw.tensor()],
    ),
    "where": ([torch.where], lambda draw: (draw.mask(), *draw.sample(pairs(draw), 2))),
    "fills": (
        in_both_forms("masked_fill"),
        lambda draw: (draw.tensor(), draw.mask(), draw.value()),
    ),
    "reductions": (methods("any all count_nonzero"), reduction),
    "isclose": ([torch.isclose, torch.allclose], closeness),
    "isin": ([torch.isin, partial(torch.isin, invert=True, assume_unique=True)], membership),
    "indexing": (methods("__getitem__"), lambda draw: (draw.tensor(), draw.leading_mask())),
    "assigning": ([*methods("__setitem__"), put], assignment),
    "integer indexing": ([read_or_assign], integer_indexing),
    "masked_select": ([torch.masked_select], lambda draw: (draw.other(), draw.mask())),
    "masked_scatter": (in_both_forms("masked_scatter"), scattering),
}


def draw_call(family, number):
    functions, draw_arguments = FAMILIES[family]
    draw = Draw(f"{family} {number}")
    return draw.choice(functions), *draw_arguments(draw)


def assert_unchanged(make_calls):
    """Each is made afresh for each side. Returns the acceleration's `calls`."""
    plain, accelerated = ([make() for make in make_calls] for _ in range(2))
    wanted = [observe(*call) for call in plain]
    with accelerate() as run:
        found = [observe(*call) for call in accelerated]
    for make, ours, theirs in zip(make_calls, found, wanted, strict=True):
        assert ours == theirs, make
    return run.calls


def test_generated_calls(cases, every_warning):
    calls = assert_unchanged(
        [
            partial(draw_call, family, number)
            for family, (functions, _) in FAMILIES.items()
            for number in range(max(cases // 5, 60 * len(functions)))
        ]
    )
    for overload in overloads():
        ran, left = calls[overload.name]
        assert ran, f"{overload.name} never reached our kernels"
        assert left, f"{overload.name} was never left to torch"


@pytest.mark.parametrize(("dtype", "tie"), [(torch.half, 1 + 2**-11), (torch.bfloat16, 1 + 2**-8)])
def test_a_number_whose_rounding_depends_on_torchs_version_is_left_to_torch(dtype, tie):
    x = torch.ones(9, dtype=dtype)
    for number, counts in ((tie, (1, 0)), (tie + 2**-20, (1, 0)), (tie + 2**-40, (0, 1))):
        with accelerate() as run:
            x.eq(number)
        assert run.calls == {"aten::eq.Scalar": counts}


def test_every_number_beside_every_dtype(every_warning):
    """As a scalar, and in a 0-d tensor of each float dtype: too many pairs to leave to chance."""

    def make(function, dtype, number, holder):
        near = torch.tensor([0, 1, 127, number.real], dtype=torch.float64).to(dtype)
        value = number if holder is None else torch.tensor(number.real, dtype=holder)
        return function, near, value

    mask = torch.tensor([True, False] * 2)
    functions = [torch.eq, partial(torch.where, mask), lambda a, b: a.masked_fill(mask, b)]
    choices = product(functions, FLOATS + INTEGERS, NUMBERS, [None, *FLOATS])
    calls = assert_unchanged([partial(make, *choice) for choice in choices])
    assert all(all(calls[f"aten::{name}"]) for name in ("eq.Scalar", "where.self"))


def test_what_a_mask_with_no_hit_leaves_stays_with_us():
    def program(boxes):
        kept = boxes[boxes[:, 0] > 1]
        small = (kept < 0.5).all(1) & ~kept[:, 1].isnan()
        return kept.masked_fill(small[:, None], 0)[small], small.nonzero()

    calls = assert_unchanged([lambda: (program, torch.zeros(5, 4))])
    assert {left for _, left in calls.values()} == {0}


@pytest.mark.parametrize("size", [0, 3])
def test_a_target_that_is_its_own_mask_or_source(size):
    def make(function):
        return function, torch.zeros(size), torch.ones(size, dtype=torch.bool)

    functions = [lambda a, mask: put(a, mask, a), lambda a, mask: put(mask, mask, False)]
    assert_unchanged([partial(make, function) for function in functions])


# ---- torch's own samples ----

OPINFO_NAMES = """
    lt le gt ge eq ne bitwise_and bitwise_or bitwise_xor bitwise_not logical_and logical_or
    logical_xor logical_not where masked_fill any all count_nonzero isnan isinf isfinite isclose
    nonzero argwhere masked_select masked_scatter __getitem__ index_put
""".split()  # noqa: SIM905


def enlarged(value, times):
    """Repeats each axis of more than one element, so that shapes still match."""
    if isinstance(value, tuple | list):
        return type(value)(enlarged(item, times) for item in value)
    if not isinstance(value, torch.Tensor):
        return value
    return value.repeat([times if n > 1 else 1 for n in value.shape])


@pytest.fixture(scope="module")
def opinfos():
    pytest.importorskip("expecttest")
    # The import would otherwise freeze torch's global flags for every later test.
    with warnings.catch_warnings(action="ignore"), patch("torch.backends.disable_global_flags"):
        from torch.testing._internal.common_methods_invocations import op_db
    return {info.name: info for info in op_db if not info.variant_test_name}


def sample_calls(info):
    for dtype in (torch.bool, torch.int32, torch.bfloat16, torch.float32):
        if dtype not in info.supported_dtypes("cpu"):
            continue
        for sample in info.sample_inputs("cpu", dtype):
            for function in filter(None, [info.op, info.inplace_variant]):
                for times in (1, 3):
                    yield partial(sample_call, function, sample, times)


def sample_call(function, sample, times):
    return partial(function, **sample.kwargs), *enlarged((sample.input, *sample.args), times)


@pytest.mark.parametrize("name", OPINFO_NAMES)
def test_torchs_samples(opinfos, name, every_warning):
    calls = assert_unchanged(list(sample_calls(opinfos[name])))
    assert sum(ran for ran, _ in calls.values())
