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
from pyascend._rules.aclnn_forms import Form
from pyascend._rules.attributes import AttributeType
from pyascend._rules.dtypes import BOOL, F32, F64, FLOATS, I32, I64, INPUTS, INTEGERS, U8, DType
from pyascend._rules.operators import Role, ShapeRule

Shape = tuple[int, ...]

_LAYOUTS = ("contiguous", "transposed", "stepped", "padded")
_SHAPES = ((67,), (9, 8), (3, 5, 4), (2, 1, 3, 11), (33, 37))
_ODD_SHAPES = (  # of the first input, and of the others
    ((), ()),
    ((0, 3), (3,)),
    ((4, 3), (4,)),  # which do not broadcast
    ((2,) * 8, (2, 2)),
    ((1,) * 8 + (2,), (2,)),  # one axis too many
)
_ODD_AXES = ((), (0, 0), (1, -1), (2,), (-3,))  # for a tensor of rank 2
_ATTRIBUTE_VALUES: dict[AttributeType, tuple[Any, ...]] = {
    AttributeType.FLAG: (False, True),
    AttributeType.TOLERANCE: (0.0, 1e-8, 1e-5, 0.01, 0.5, 3.0),
}
_REPEATS = 6  # of the pairs of dtypes that programs use most

_INTEGER_ENDS = (0, 1, 2, 5, 127, 128, 255, 32767, 2**31)
_FLOAT_LIMITS = (257, 2049, 2052, 65504, 65520, 2**24 + 1, 2**53 + 1)  # where casts start to round
_EDGES = _INTEGER_ENDS + _FLOAT_LIMITS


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

    def with_dense_shape(self, shape: Shape) -> Tensor:
        return self._replace(shape=shape, strides=_strides(shape, "contiguous"))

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
    form: Form
    inputs: tuple[Tensor | Scalar, ...]
    out: Tensor | None  # None in place
    attributes: tuple[Any, ...] = ()  # in the form's order; for axes, () is every axis

    @property
    def compacts(self) -> bool:
        """Whether its result's shape depends on the data."""
        return self.form.operator.shape_rule is ShapeRule.COMPACT

    @property
    def written(self) -> Tensor:
        tensor = self.out or self.inputs[0]
        assert isinstance(tensor, Tensor)
        return tensor

    def __str__(self) -> str:
        named = zip(self.form.attribute_names, self.attributes, strict=True)
        arguments = (*self.inputs, *(f"{name} {value}" for name, value in named), self.out)
        return f"{self.form.label}({', '.join(str(x) for x in arguments if x is not None)})"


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
    def __init__(self, seed: str) -> None:
        self.random = Random(seed)
        self.arrays = np.random.default_rng(self.random.getrandbits(64))

    def tensor(self, dtype: DType, shape: Shape, values: NDArray[Any], layout: str = "") -> Tensor:
        layout = layout or self.random.choice(_LAYOUTS)
        strides, offset = _strides(shape, layout), 3 if layout == "stepped" else 0
        reach = sum(max(size - 1, 0) * stride for size, stride in zip(shape, strides, strict=True))
        storage = values[self.arrays.integers(len(values), size=offset + reach + 1)]
        return Tensor(dtype, shape, strides, offset, storage)

    def shapes(self, in_place: bool) -> tuple[Shape, Shape]:
        shape = self.random.choice(_SHAPES)
        broadcast = self.random.choice([(), shape[1:], (*shape[:-1], 1)])
        if self.random.random() < 0.5:
            return shape, shape
        if in_place or self.random.random() < 0.7:
            return shape, broadcast
        return broadcast, shape

    def out(self, result: DType, shape: Shape) -> Tensor:
        dtype = result if self.random.random() < 0.7 else self.random.choice(dtypes.ALL)
        return self.tensor(dtype, shape, _cast(np.array([0, 1, 77]), dtype))

    def pair(
        self, form: Form, x: DType, y: DType, shapes: tuple[Shape, Shape]
    ) -> tuple[Tensor, Tensor | Scalar]:
        # Much of the first comes from a few of the second's values, so that they are often equal.
        shared = self.arrays.choice(_edge_values(y), 1 if form.takes_scalar else 2)
        first = self.tensor(x, shapes[0], _mixed(_edge_values(x), _cast(shared, x)))
        if form.takes_scalar:
            return first, Scalar(y, shared[0])
        return first, self.tensor(y, shapes[1], _mixed(_edge_values(y), shared))

    def mask(self, shape: Shape) -> Tensor:
        dtype = self.random.choices((BOOL, U8, I32), weights=(8, 2, 1))[0]
        return self.tensor(dtype, shape, _cast(np.array([0, 0, 1, 200]), dtype))

    def truths(self, dtype: DType, shape: Shape) -> Tensor:
        """With few, many or nearly all zeros, so that `any` and `all` give both answers."""
        edges = _edge_values(dtype)
        zeros = np.zeros(int(len(edges) * self.random.choice((0, 1, 30))), edges.dtype)
        return self.tensor(dtype, shape, np.concatenate([edges, zeros]))

    def fill_value(self, form: Form, filled: DType, dtype: DType) -> Tensor | Scalar:
        values = _edge_values(dtype)
        if filled in INTEGERS and dtype in FLOATS:  # one that does not fit is undefined
            values = _cast(np.array([0.5, 5.75, 127]), dtype)
        if form.takes_scalar:
            return Scalar(dtype, self.arrays.choice(values))
        return self.tensor(dtype, (), values)

    def inputs(
        self, form: Form, x: DType, y: DType, shapes: tuple[Shape, Shape]
    ) -> tuple[Tensor | Scalar, ...]:
        roles = form.operator.roles
        if Role.VALUE in roles:
            filled = self.tensor(x, shapes[0], _edge_values(x))
            return filled, self.mask(shapes[1]), self.fill_value(form, x, y)
        if Role.MASK in roles:
            return self.mask(self.random.choice(shapes)), *self.pair(form, x, y, shapes)
        if Role.TRUTH in roles:
            return tuple(map(self.truths, (x, y)[: len(roles)], shapes))
        return self.pair(form, x, y, shapes)[: len(roles)]

    def case(self, form: Form, x: DType, y: DType, shapes: tuple[Shape, Shape] | None) -> Case:
        """`x` and `y` are the dtypes of the inputs other than a mask."""
        inputs = self.inputs(form, x, y, shapes or self.shapes(form.in_place))
        attributes = tuple(
            self.random.choice(_ATTRIBUTE_VALUES[each.type]) for each in form.operator.attributes
        )
        if form.in_place:
            return Case(form, inputs, None, attributes)
        result = x if form.operator.result is None else form.operator.result
        return Case(form, inputs, self.out(result, _broadcast_shape(inputs)), attributes)

    def reduction(self, form: Form, dtype: DType, shape: Shape, dim: Shape | None = None) -> Case:
        rank, keepdim = len(shape), self.random.random() < 0.5
        if dim is None:
            axes = self.random.sample(range(rank), self.random.randint(0, rank))
            dim = tuple(axis - self.random.choice((0, rank)) for axis in axes)
        reduced = [not dim or axis in dim or axis - rank in dim for axis in range(rank)]
        sizes = zip(shape, reduced, strict=True)
        kept = tuple(1 if gone else size for size, gone in sizes if keepdim or not gone)
        out = self.out(self.random.choice((BOOL, U8)), kept)
        return Case(form, (self.truths(dtype, shape),), out, (dim, keepdim))

    def compaction(self, form: Form, x: DType, shapes: tuple[Shape, Shape] | None) -> Case:
        """With a contiguous `out` that has room for every element, as CANN's documents ask."""
        first, second = shapes or self.shapes(in_place=False)
        inputs: tuple[Tensor, ...]
        if Role.MASK in form.operator.roles:
            inputs = self.tensor(x, first, _edge_values(x)), self.mask(second)
            dtype = x if self.random.random() < 0.7 else self.random.choice((F32, F64))
            room: Shape = (math.prod(_broadcast_shape(inputs)),)
        else:
            inputs = (self.truths(x, first or (1,)),)  # what a chip makes of rank 0 is not known
            dtype, room = I64, (math.prod(first), len(inputs[0].shape))
            room = room[::-1] if form.operator.splits_result else room
        out = self.tensor(dtype, room, _cast(np.array([77]), dtype), "contiguous")
        return Case(form, inputs, out)

    def expansion(self, form: Form, x: DType, shapes: tuple[Shape, Shape] | None) -> Case:
        """With a source that is long enough for any mask, since a chip does not check that."""
        first, second = shapes or self.shapes(in_place=True)
        dtype = x if self.random.random() < 0.9 else self.random.choice(INPUTS)
        length = self.random.choice([first, (math.prod(first) + 3,)])
        source = self.tensor(dtype, length, _edge_values(dtype))
        target = self.tensor(x, first, _edge_values(x))
        return Case(form, (target, self.mask(second), source), None)


def _broadcast_shape(inputs: tuple[Tensor | Scalar, ...]) -> Shape:
    """Or the first tensor's, if they have none."""
    shapes = [operand.shape for operand in inputs if isinstance(operand, Tensor)]
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        return shapes[0]


def _mixed(edges: NDArray[Any], shared: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([edges, np.resize(shared, len(edges) // 2)])


def _reductions(maker: _Maker, form: Form) -> Iterator[Case]:
    for dtype, shape, _ in product(INPUTS, _SHAPES, range(2)):
        yield maker.reduction(form, dtype, shape)
    for (shape, _), _ in product(_ODD_SHAPES, range(_REPEATS)):
        yield maker.reduction(form, I32, shape)
    for dim in _ODD_AXES:
        yield maker.reduction(form, BOOL, (9, 8), dim)


def _elementwise(maker: _Maker, form: Form) -> Iterator[Case]:
    for x, y in product(INPUTS, INPUTS):
        if x == y or (form.takes_scalar and y in (I64, F64)):
            yield from (maker.case(form, x, y, None) for _ in range(_REPEATS))
        elif len(form.operator.inputs) > 1:
            yield maker.case(form, x, y, None)
    for shapes in _ODD_SHAPES:
        yield maker.case(form, I32, I32, shapes)


def _filters(maker: _Maker, form: Form) -> Iterator[Case]:
    make = maker.compaction if form.operator.shape_rule is ShapeRule.COMPACT else maker.expansion
    for dtype, _ in product(INPUTS, range(2 * _REPEATS)):
        yield make(form, dtype, None)
    for shapes in _ODD_SHAPES:
        yield make(form, I32, shapes)


_CASES = {
    ShapeRule.BROADCAST: _elementwise,
    ShapeRule.REDUCE: _reductions,
    ShapeRule.COMPACT: _filters,
    ShapeRule.EXPAND: _filters,
}


def make_cases(form: Form, seed: int) -> Iterator[Case]:
    return _CASES[form.operator.shape_rule](_Maker(f"{form.label} {seed}"), form)
