"""Random calls. Each takes a `random.Random`: that of Hypothesis, or a fast, seeded one."""

import math
from typing import NamedTuple

import numpy as np

from reference import model
from reference.samples import edge_values, values

EXTENTS = [1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 63, 64, 65, 100, 257, 700]
STEPS = [1] * 12 + [-1, -1, 2, 2, 3, 4, -2, 5]


class Placement(NamedTuple):
    """A view that can be laid over any buffer of at least `size` bytes."""

    shape: tuple
    dtype: np.dtype
    offset: int
    strides: tuple
    size: int

    def over(self, buffer, shift=0):
        return np.ndarray(self.shape, self.dtype, buffer, self.offset + shift, self.strides)


def shape(rng):
    budget = rng.choice([20, 300, 300, 3000, 3000, 20_000, 20_000, 150_000])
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
    if name != "bf16" and rng.random() < 0.08:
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


def filled(rng, shape, name, allocate):
    """Returns the buffer, and a view of it with values."""
    where = placement(rng, shape, name)
    buffer = allocate(where.size)
    view = where.over(buffer)
    data = values(name, shape, rng.randrange(30000))
    view.view(f"V{data.itemsize}")[...] = data.astype(where.dtype).view(f"V{data.itemsize}")
    return buffer, where


def misaligned(rng):
    def allocate(size):
        skip = rng.choice([0, 0, 0, 1, 3, 8, 16])
        return np.full(size + skip, 0xA5, np.uint8)[skip:]

    return allocate


def operand(rng, full, name, allocate):
    buffer, where = filled(rng, broadcastable(rng, full), name, allocate)
    view = where.over(buffer)
    return np.broadcast_to(view, full) if rng.random() < 0.1 else view


def related_pair(rng, x, y, allocate):
    """Operands whose layouts suit each other, as independent draws seldom do."""
    if rng.random() < 0.5:  # the same view of two arrays
        buffer, where = filled(rng, shape(rng), x, allocate)
        other = allocate(where.size)
        other[:] = buffer[::-1]
        return where.over(buffer), where.over(other)
    length = rng.choice([70, 500, 5000, 20_000])
    row, column = values(x, length, 1), values(y, (rng.randint(2, 200_000 // length), 1), 2)
    if rng.random() < 0.5 and {x, y} <= set(model.INTEGERS):  # a mask: positions and lengths
        row, column = row & 127, column & 127
    return tuple(_moved(array, allocate) for array in (row, column))


def _moved(array, allocate):
    copy = allocate(array.nbytes).view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def scalar(rng, name):
    edges = edge_values(name)
    value = edges[rng.randrange(len(edges))]
    return value.item() if name in ("bool", "i64", "u64", "f64") and rng.random() < 0.7 else value


def operator_and_dtypes(rng):
    op = rng.choice(model.OPERATORS)
    taken = model.tensor_dtypes(op, "Host")
    x = rng.choice(taken)
    y = x if rng.random() < 0.5 else rng.choice([y for y in taken if model.LIST[x, y]])
    usual = "bool" if op in model.COMPARISONS else model.LIST[x, y]
    return op, x, y, rng.choice([usual, usual, usual, x, rng.choice(model.OUTPUTS)])
