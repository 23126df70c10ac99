"""Random calls. Each takes a `random.Random`: that of Hypothesis, or a fast, seeded one."""

import math
import random
from typing import NamedTuple

import numpy as np

from reference import mask_model, model
from reference.samples import edge_values, values

EXTENTS = [1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 100, 257, 700]
STEPS = [1] * 12 + [-1, -1, 2, 2, 3, 4, -2, 5]
SIZES = [20, 300, 300, 3000, 3000, 20_000, 20_000, 150_000]


class Placement(NamedTuple):
    """A view that can be laid over any buffer of at least `size` bytes."""

    shape: tuple
    dtype: np.dtype
    offset: int
    strides: tuple
    size: int

    def over(self, buffer, shift=0):
        return np.ndarray(self.shape, self.dtype, buffer, self.offset + shift, self.strides)


def _reduced_axes(axis, rank):
    if axis is None:
        return range(rank)
    return [each % rank for each in (axis if isinstance(axis, tuple) else (axis,))]


class Call(NamedTuple):
    """A call of a one-call function, but for its `out`."""

    op: str
    inputs: tuple
    options: dict  # platform, axis and keepdims

    @property
    def is_in_place(self):
        return self.op.endswith("_")

    @property
    def shape(self):
        """The result's."""
        full = np.broadcast_shapes(*map(np.shape, self.inputs))
        reduced = _reduced_axes(self.options.get("axis", ()), len(full))
        if self.options.get("keepdims"):
            return tuple(1 if axis in reduced else n for axis, n in enumerate(full))
        return tuple(n for axis, n in enumerate(full) if axis not in reduced)

    def expected(self, out=None, library="numpy"):
        op = self.op.removesuffix("_")
        return mask_model.apply(op, *self.inputs, out=out, library=library, **self.options)


def shape(rng, sizes=SIZES):
    budget = rng.choice(sizes)
    extents = []
    for _ in range(rng.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5, 6, 7, 8])):
        extents.append(rng.choice([n for n in EXTENTS if n * math.prod(extents) <= budget]))
    if extents and rng.random() < 0.5:
        extents[rng.randrange(len(extents))] *= budget // math.prod(extents)
    if extents and rng.random() < 0.02:
        extents[rng.randrange(len(extents))] = 0
    rng.shuffle(extents)
    return tuple(extents)


def broadcastable(rng, full):
    if rng.random() < 0.55:
        return full
    kept = tuple(n if rng.random() < 0.5 else 1 for n in full)
    return kept[rng.randint(0, len(kept)) :] if rng.random() < 0.3 else kept


def placement(rng, shape, name):
    """Any mix of transposed, stepped, reversed, cropped, unaligned and byte-swapped."""
    dtype = model.DTYPE[name]
    if rng.random() < 0.08 and name != "bf16":
        dtype = dtype.newbyteorder()
    order = list(reversed(range(len(shape))))
    if rng.random() < 0.3:
        rng.shuffle(order)
    gaps = 2 if rng.random() < 0.4 else 0
    strides, offset, pitch = [0] * len(shape), 0, dtype.itemsize
    if gaps and rng.random() < 0.1:
        pitch += rng.randint(1, 3)  # a field of a packed record
    size = dtype.itemsize
    for axis in order:
        step = rng.choice(STEPS) if gaps else 1
        padding = rng.choice([0, 0, 0, 1, 5]) if gaps else 0
        gaps -= abs(step) > 1 or padding > 0
        strides[axis] = step * pitch
        reach = max(shape[axis] - 1, 0) * abs(step) * pitch
        offset += reach * (step < 0)
        size += reach
        pitch *= max(shape[axis], 1) * abs(step) + padding
    return Placement(shape, dtype, offset, tuple(strides), size)


def _with_values(rng, where, allocate):
    buffer = allocate(where.size)
    data = values(model.name_of(where), where.shape, rng.randrange(30000)).astype(where.dtype)
    where.over(buffer).view(f"V{data.itemsize}")[...] = data.view(f"V{data.itemsize}")
    return buffer


def filled(rng, shape, name, allocate):
    """Returns a buffer, and the placement of a view of it with values."""
    where = placement(rng, shape, name)
    return _with_values(rng, where, allocate), where


def misaligned(rng):
    def allocate(size):
        skip = rng.choice([0, 0, 0, 1, 3, 8, 16])
        return np.full(size + skip, 0xA5, np.uint8)[skip:]

    return allocate


def operand(rng, full, name, allocate):
    buffer, where = filled(rng, broadcastable(rng, full), name, allocate)
    view = where.over(buffer)
    return np.broadcast_to(view, full) if rng.random() < 0.1 else view


def related(rng, names, allocate, sizes=SIZES):
    """Operands whose layouts suit each other, as independent draws seldom do."""
    if rng.random() < 0.5:  # the same view of several arrays, whose gaps hold any bits
        full, seed = shape(rng, sizes), rng.randrange(30000)
        places = [placement(random.Random(seed), full, name) for name in names]
        return [where.over(_with_any_bits(rng, where.size, allocate)) for where in places]
    length = rng.choice([70, 500, 5000, 20_000])
    row_and_column = [(length,), (rng.randint(2, 200_000 // length), 1)]
    shapes = [rng.choice(row_and_column), *row_and_column][-len(names) :]
    rng.shuffle(shapes)
    arrays = [values(name, shapes[i], i) for i, name in enumerate(names)]
    if rng.random() < 0.5 and set(names) <= set(model.INTEGERS):  # a mask: positions and lengths
        arrays = [array & 127 for array in arrays]
    return [_moved(array, allocate) for array in arrays]


def _with_any_bits(rng, size, allocate):
    """Half of the bytes are zero, so that a mask is not always true."""
    buffer, bits = allocate(size), np.random.default_rng(rng.randrange(30000))
    buffer[:] = np.resize(bits.integers(-255, 256, 10_007).clip(0).astype(np.uint8), size)
    return buffer


def _moved(array, allocate):
    copy = allocate(array.nbytes).view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def scalar(rng, name):
    edges = edge_values(name)
    value = edges[rng.randrange(len(edges))]
    return value.item() if name in ("bool", "i64", "u64", "f64") and rng.random() < 0.7 else value


def operator_and_dtypes(rng, operators=model.OPERATORS):
    """Returns an operator, the dtype of each of its inputs, and that of `out`."""
    op = rng.choice(operators)
    taken = ["bool", *model.INTEGERS] if op.startswith("bitwise") else model.INPUTS
    x, mask = rng.choice(taken), rng.choice(mask_model.MASKS)
    partners = [y for y in taken if model.LIST[x, y] or op in mask_model.LOGICAL]
    y = x if rng.random() < 0.5 else rng.choice(partners)
    if op in mask_model.REDUCTIONS:
        return op, rng.choice([x, "bool"]), "i64" if op == "count_nonzero" else mask
    if op == "masked_fill":
        return op, x, mask, rng.choice([x, rng.choice(taken)]), x
    if op == "bitwise_not":
        return op, x, x
    inputs = {"where": (mask, x, y), "logical_not": (x,)}.get(op, (x, y))
    usual = "bool" if op in (*model.COMPARISONS, *mask_model.LOGICAL) else model.LIST[x, y]
    return op, *inputs, rng.choice([usual, usual, usual, x, rng.choice(model.OUTPUTS)])


def _axes(rng, rank):
    axes = rng.sample(range(rank), rng.randint(min(rank, 1), max(rank - 1, min(rank, 1))))
    axes = tuple(axis - rank * rng.randrange(2) for axis in axes)
    if rng.random() < 0.2:
        return rng.choice([None, None, None, ()])
    return axes[0] if len(axes) == 1 and rng.random() < 0.5 else axes


def _make_uneven(rng, call):
    """Leaves so few true or false elements that a single one decides most results."""
    (a,) = call.inputs
    is_rare_true = rng.random() < {"any": 0.95, "all": 0.05, "count_nonzero": 0.3}[call.op]
    edges = edge_values(model.name_of(a)).astype(a.dtype)
    rare = mask_model.truth(edges) == is_rare_true
    picks = np.random.default_rng(rng.randrange(30000))
    a[...] = np.resize(picks.choice(edges[~rare], 1009), a.shape)
    count = rng.choice([0, 1, 1]) + math.prod(call.shape) // 2
    if a.size and a.ndim:  # the ends of an axis come up often
        places = tuple(
            picks.integers(-n // 8, n + n // 8 + 1, count).clip(0, n - 1) for n in a.shape
        )
        a[places] = picks.choice(edges[rare], count)


def with_options(rng, op, inputs):
    """A call on these inputs. A fill value is drawn from the last one's dtype."""
    options = {}
    if rng.random() < 0.2 and op != "count_nonzero":
        options["platform"] = rng.choice(list(model.FAMILY))
    if op in mask_model.REDUCTIONS:
        options |= {"axis": _axes(rng, inputs[0].ndim), "keepdims": rng.random() < 0.3}
    if op.startswith("masked_fill"):
        inputs = [*inputs[:2], _fill_value(rng, inputs[2])]
    return Call(op, tuple(inputs), options)


def _fill_value(rng, source):
    if model.is_scalar(source):
        return source
    if source.size and rng.random() < 0.5:
        return source[(*(rng.randrange(n) for n in source.shape), ...)]
    return scalar(rng, model.name_of(source))


def _some_as_scalars(rng, op, inputs, names, first=0):
    """Any of the inputs from `first` on may become a scalar, but for that of a reduction."""
    return [
        scalar(rng, rng.choice([name, name, "i64", "f64"]) if name != "bool" else name)
        if i >= first and op not in mask_model.REDUCTIONS and rng.random() < 0.12
        else each
        for i, (each, name) in enumerate(zip(inputs, names, strict=True))
    ]


def call(rng, operators, allocate, sizes=SIZES):
    """Returns a call, and a dtype for its `out`."""
    op, *names, out = operator_and_dtypes(rng, operators)
    if len(names) > 1 and rng.random() < 0.2:
        inputs = related(rng, names, allocate, sizes)
    else:
        full = shape(rng, sizes)
        if op in mask_model.REDUCTIONS:
            buffer, where = filled(rng, full, *names, allocate)
            inputs = [where.over(buffer)]
        else:
            inputs = [operand(rng, full, name, allocate) for name in names]
    drawn = with_options(rng, op, _some_as_scalars(rng, op, inputs, names))
    if op not in mask_model.REDUCTIONS:
        return drawn, out
    if rng.random() < 0.85:
        _make_uneven(rng, drawn)
    if rng.random() < 0.15:  # some axes repeat one element
        part = inputs[0][(*(slice(rng.choice([1, None])) for _ in full), ...)]
        drawn = drawn._replace(inputs=(np.broadcast_to(part, full),))
    return drawn, out


def call_in_place(rng, operators, allocate):
    """Returns a call, and the buffer and the placement of its first input."""
    op, *names, _ = operator_and_dtypes(rng, [op for op in operators if op != "where"])
    buffer, where = filled(rng, shape(rng), names[0], allocate)
    inputs = [where.over(buffer), *(operand(rng, where.shape, y, allocate) for y in names[1:])]
    return with_options(rng, f"{op}_", _some_as_scalars(rng, op, inputs, names, 1)), buffer, where
