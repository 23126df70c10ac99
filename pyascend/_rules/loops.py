"""What the kernels do, and every loop that they have. The build registers no other."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from .attributes import ATOL, EQUAL_NAN, RTOL, Attribute
from .dtypes import BOOL, BOOL_AND_INTEGERS, F32, F64, FLOATS, I64, INPUTS, UNSIGNED, DType


class Operation(IntEnum):
    LESS = 0
    LESS_EQUAL = 1
    EQUAL = 2
    NOT_EQUAL = 3
    OR = 4
    AND = 5
    XOR = 6
    NOT = 7
    SELECT = 8  # of a mask, the value where it is true, and the value where it is false
    ANY = 9
    ALL = 10
    COUNT_NONZERO = 11
    COPY = 12
    FILL = 13  # of a mask and a value, which it stores only where the mask is true
    IS_INF = 14
    IS_FINITE = 15
    IS_CLOSE = 16


class LoopKind(IntEnum):
    """Each has its file in src/kernels. Element and wide loops are with the vector loops."""

    VECTOR = 0  # adjacent elements of the compute dtype, or one element for each row
    ELEMENT = 1  # any steps, one element at a time
    ONE_PASS = 2  # takes steps and converts dtypes in registers; only for two inputs
    REDUCTION = 3  # adds to what is in `out`
    FILL = 4  # leaves some of `out` alone, so that must not be staged
    WIDE = 5  # a vector loop that writes a comparison's results in the compute dtype


class Loops(NamedTuple):
    """Those of one operation."""

    kernel: str  # the function in src/kernels that they are built around
    inputs: tuple[DType | None, ...]  # each one's dtype, or COMPUTE
    out: DType | None
    computes: Mapping[DType, DType]  # each compute dtype, and the type that the kernel reads it as
    kinds: tuple[LoopKind, ...]  # the first can take any call
    wide: tuple[DType, ...] = ()  # the compute dtypes that also have a wide loop
    commutes: bool = False  # which halves the code of a one-pass loop
    may_narrow: bool = False  # any integer dtype that holds the inputs gives the same answers
    attributes: tuple[Attribute, ...] = ()  # those that the kernel reads


COMPUTE = None
MASK = BOOL  # any byte but 0 is true, so a one-byte integer serves too

_UNSIGNED_OF_SIZE = {dtype.itemsize: dtype for dtype in UNSIGNED}
_BITS = {dtype: _UNSIGNED_OF_SIZE[dtype.itemsize] for dtype in INPUTS}
_BITS_OR_TRUTH = _BITS | {BOOL: BOOL}
_INTEGER_BITS = {dtype: _BITS_OR_TRUTH[dtype] for dtype in BOOL_AND_INTEGERS}
_VALUES = {dtype: dtype for dtype in INPUTS}
_FLOATS = {dtype: dtype for dtype in FLOATS}

_PAIR = (COMPUTE, COMPUTE)
_PLAIN = (LoopKind.VECTOR, LoopKind.ELEMENT)
_ALSO_ONE_PASS = (*_PLAIN, LoopKind.ONE_PASS)

_ORDER = Loops("compare_step", _PAIR, BOOL, _VALUES, _ALSO_ONE_PASS, wide=FLOATS, may_narrow=True)
_EQUALITY = _ORDER._replace(computes=_VALUES | _INTEGER_BITS, commutes=True)
_BITWISE = Loops("bitwise_step", _PAIR, COMPUTE, _INTEGER_BITS, _ALSO_ONE_PASS, commutes=True)
_CLASS = Loops("classify_step", (COMPUTE,), BOOL, _FLOATS, _PLAIN)
_QUANTIFIER = Loops("reduce", (MASK,), BOOL, {BOOL: BOOL}, (LoopKind.REDUCTION,))

LOOPS = {
    Operation.LESS: _ORDER,
    Operation.LESS_EQUAL: _ORDER,
    Operation.EQUAL: _EQUALITY,
    Operation.NOT_EQUAL: _EQUALITY,
    Operation.OR: _BITWISE,
    Operation.AND: _BITWISE,
    Operation.XOR: _BITWISE,
    Operation.NOT: Loops("bitwise_step", (COMPUTE,), COMPUTE, _INTEGER_BITS, _PLAIN),
    Operation.SELECT: Loops("select_step", (MASK, *_PAIR), COMPUTE, _BITS_OR_TRUTH, _PLAIN),
    Operation.ANY: _QUANTIFIER,
    Operation.ALL: _QUANTIFIER,
    Operation.COUNT_NONZERO: _QUANTIFIER._replace(out=I64),
    Operation.COPY: Loops("bitwise_step", (COMPUTE,), COMPUTE, _BITS_OR_TRUTH, _PLAIN),
    Operation.FILL: Loops("fill", (MASK, COMPUTE), COMPUTE, _BITS, (LoopKind.FILL,)),
    Operation.IS_INF: _CLASS,
    Operation.IS_FINITE: _CLASS,
    Operation.IS_CLOSE: Loops(
        "close_step", _PAIR, BOOL, {F32: F32, F64: F64}, _PLAIN, attributes=(RTOL, ATOL, EQUAL_NAN)
    ),
}
COMPARISONS = (Operation.LESS, Operation.LESS_EQUAL, Operation.EQUAL, Operation.NOT_EQUAL)
