"""A seeded set of calls: every entry point with every pair of dtypes, in varied layouts."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from itertools import product
from random import Random
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from pyascend._dtypes import to_numpy
from pyascend._rules import dtypes
from pyascend._rules.dtypes import BOOL, F64, FLOATS, I64, INPUTS, DType
from pyascend._rules.operators import FIRST_EIGHT, Operator

Shape = tuple[int, ...]

_LAYOUTS = ("contiguous", "transposed", "stepped", "padded")
_SHAPES = ((67,), (9, 8), (3, 5, 4), (2, 1, 3, 11), (33, 37))
_ODD_SHAPES = (  # of self and other
    ((), ()),
    ((0, 3), (3,)),
    ((4, 3), (4,)),  # which do not broadcast
    ((2,) * 8, (2, 2)),
    ((1,) * 8 + (2,), (2,)),  # one axis too many
)
_REPEATS = 6  # of the pairs of dtypes that programs use most

# Around the ends of the integer dtypes, and where a cast to a float starts to round.
_EDGES = (
    0,
    1,
    2,
    5,
    127,
    128,
    255,
    257,
    2049,
    2052,
    32767,
    65504,
    65520,
    2**24 + 1,
    2**31,
    2**53 + 1,
)


class Tensor(NamedTuple):
    """A view of flat storage. The strides and the offset count elements, as CANN's do."""

    dtype: DType
    shape: Shape
    strides: Shape
    offset: int
    storage: NDArray[Any]

    def view(self) -> NDArray[Any]:
        size = self.dtype.itemsize
        strides = tuple(stride * size for stride in self.strides)
        return np.ndarray(self.shape, self.storage.dtype, self.storage, self.offset * size, strides)

    def __str__(self) -> str:
        text = f"{self.dtype.numpy_name} {self.shape}"
        if self.offset or not self.view().flags.c_contiguous:
            text += f" strides {self.strides} offset {self.offset}"
        return text


class Scalar(NamedTuple):
    dtype: DType
    value: Any  # a NumPy scalar

    def __str__(self) -> str:
        return f"{self.dtype.numpy_name} {self.value}"


class Case(NamedTuple):
    operator: Operator
    self: Tensor
    other: Tensor | Scalar
    out: Tensor | None  # None in place

    @property
    def function(self) -> str:
        """The name of its second phase."""
        form = "Inplace" if self.out is None else ""
        kind = "Scalar" if isinstance(self.other, Scalar) else "Tensor"
        return f"aclnn{form}{self.operator.cann_name}{kind}"

    def __str__(self) -> str:
        operands = (self.self, self.other, self.out)
        return f"{self.function}({', '.join(str(x) for x in operands if x is not None)})"


@cache
def _edge_values(dtype: DType) -> NDArray[Any]:
    if dtype == BOOL:
        return np.array([False, True])
    if dtype not in FLOATS:
        limits = np.iinfo(to_numpy(dtype))
        signed = {limits.min, limits.max, *_EDGES, *(-edge for edge in _EDGES)}
        return np.array(sorted(n for n in signed if limits.min <= n <= limits.max), to_numpy(dtype))
    info = ml_dtypes.finfo(to_numpy(dtype))  # type: ignore[no-untyped-call]
    special = (0.1, 0.5, info.max, info.tiny, info.smallest_subnormal, math.inf, math.nan)
    positive = np.array([float(value) for value in (*_EDGES, *special)])
    return _cast(np.concatenate([positive, -positive]), dtype)


def _cast(values: NDArray[Any], dtype: DType) -> NDArray[Any]:
    """Any cast will do, as it only makes test data."""
    with np.errstate(all="ignore"):
        return values.astype(to_numpy(dtype))


def _strides(shape: Shape, layout: str) -> Shape:
    if layout == "transposed":
        return tuple(math.prod(shape[:axis]) for axis in range(len(shape)))
    step = {"contiguous": 1, "stepped": 2, "padded": 3}[layout]
    if layout == "padded":  # there are gaps between the rows, and not just between the elements
        shape = tuple(size + 1 for size in shape)
    return tuple(step * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class _Maker:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.arrays = np.random.default_rng(self.random.getrandbits(64))

    def tensor(self, dtype: DType, shape: Shape, values: NDArray[Any]) -> Tensor:
        layout = self.random.choice(_LAYOUTS)
        strides, offset = _strides(shape, layout), 3 if layout == "stepped" else 0
        reach = sum(max(size - 1, 0) * stride for size, stride in zip(shape, strides, strict=True))
        return Tensor(dtype, shape, strides, offset, self.arrays.choice(values, offset + reach + 1))

    def shapes(self, in_place: bool) -> tuple[Shape, Shape]:
        shape = self.random.choice(_SHAPES)
        broadcast = self.random.choice([(), shape[1:], (*shape[:-1], 1)])
        if self.random.random() < 0.5:
            return shape, shape
        if in_place or self.random.random() < 0.7:
            return shape, broadcast
        return broadcast, shape

    def out(self, result: DType, shapes: tuple[Shape, Shape]) -> Tensor:
        dtype = result if self.random.random() < 0.7 else self.random.choice(dtypes.ALL)
        try:
            shape = np.broadcast_shapes(*shapes)
        except ValueError:
            shape = shapes[0]
        return self.tensor(dtype, shape, _cast(np.array([0, 1, 77]), dtype))

    def case(
        self,
        operator: Operator,
        form: tuple[bool, bool],
        pair: tuple[DType, DType],
        shapes: tuple[Shape, Shape] | None = None,
    ) -> Case:
        (in_place, takes_scalar), (x, y) = form, pair
        shapes = shapes or self.shapes(in_place)
        # Much of `self` comes from a few of `other`'s values, so that the two are often equal.
        shared = self.arrays.choice(_edge_values(y), 1 if takes_scalar else 2)
        other: Tensor | Scalar
        if takes_scalar:
            other, shapes = Scalar(y, shared[0]), (shapes[0], ())
        else:
            other = self.tensor(y, shapes[1], _mixed(_edge_values(y), shared))
        first = self.tensor(x, shapes[0], _mixed(_edge_values(x), _cast(shared, x)))
        out = None if in_place else self.out(BOOL if operator.compares else x, shapes)
        return Case(operator, first, other, out)


def _mixed(edges: NDArray[Any], shared: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([edges, np.resize(shared, len(edges) // 2)])


def make_cases(seed: int) -> Iterator[Case]:
    maker = _Maker(seed)
    forms = product((False, True), (False, True))  # in place, and with a scalar
    for form, operator in product(forms, FIRST_EIGHT):
        _, takes_scalar = form
        for x, y in product(INPUTS, INPUTS):
            is_usual = x == y or (takes_scalar and y in (I64, F64))
            for _ in range(_REPEATS if is_usual else 1):
                yield maker.case(operator, form, (x, y))
        for shapes in _ODD_SHAPES:
            yield maker.case(operator, form, (dtypes.I32, dtypes.I32), shapes)
