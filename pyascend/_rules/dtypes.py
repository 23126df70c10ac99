"""The dtypes, and the groups of them that the rules speak of."""

from __future__ import annotations

from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple


class DType(IntEnum):
    """A dtype's code, which is the same in the core and the kernels."""

    BOOL = 0
    I8 = 1
    U8 = 2
    I16 = 3
    U16 = 4
    I32 = 5
    U32 = 6
    I64 = 7
    U64 = 8
    F16 = 9
    BF16 = 10
    F32 = 11
    F64 = 12
    C64 = 13
    C128 = 14
    NO_DTYPE = 15  # one that pyascend does not know, or none at all

    @property
    def short_name(self) -> str:
        return self.name.lower()

    @property
    def numpy_name(self) -> str:
        return _FACTS[self].numpy_name

    @property
    def acl_name(self) -> str:
        return _FACTS[self].acl_name

    @property
    def itemsize(self) -> int:
        return _FACTS[self].itemsize


BOOL = DType.BOOL
INTEGERS = DType.I8, DType.U8, DType.I16, DType.U16, DType.I32, DType.U32, DType.I64, DType.U64
I8, U8, I16, U16, I32, U32, I64, U64 = INTEGERS
F16, BF16, F32, F64 = FLOATS = DType.F16, DType.BF16, DType.F32, DType.F64
C64, C128 = COMPLEX = DType.C64, DType.C128
NO_DTYPE = DType.NO_DTYPE

SIGNED = (I8, I16, I32, I64)
WIDE_UNSIGNED = (U16, U32, U64)
UNSIGNED = (U8, *WIDE_UNSIGNED)
BOOL_AND_INTEGERS = (BOOL, *INTEGERS)
INPUTS = (*BOOL_AND_INTEGERS, *FLOATS)
ALL = (*INPUTS, *COMPLEX)


class _Facts(NamedTuple):
    numpy_name: str
    acl_name: str
    itemsize: int


_FACTS = {
    BOOL: _Facts("bool", "ACL_BOOL", itemsize=1),
    I8: _Facts("int8", "ACL_INT8", itemsize=1),
    U8: _Facts("uint8", "ACL_UINT8", itemsize=1),
    I16: _Facts("int16", "ACL_INT16", itemsize=2),
    U16: _Facts("uint16", "ACL_UINT16", itemsize=2),
    I32: _Facts("int32", "ACL_INT32", itemsize=4),
    U32: _Facts("uint32", "ACL_UINT32", itemsize=4),
    I64: _Facts("int64", "ACL_INT64", itemsize=8),
    U64: _Facts("uint64", "ACL_UINT64", itemsize=8),
    F16: _Facts("float16", "ACL_FLOAT16", itemsize=2),
    BF16: _Facts("bfloat16", "ACL_BF16", itemsize=2),
    F32: _Facts("float32", "ACL_FLOAT", itemsize=4),
    F64: _Facts("float64", "ACL_DOUBLE", itemsize=8),
    C64: _Facts("complex64", "ACL_COMPLEX64", itemsize=8),
    C128: _Facts("complex128", "ACL_COMPLEX128", itemsize=16),
    NO_DTYPE: _Facts("unknown", "ACL_DT_UNDEFINED", itemsize=1),
}

# The significant bits of a float, and the bits of any other dtype's magnitude.
PRECISION = {
    BOOL: 1,
    **{dtype: 8 * dtype.itemsize - 1 for dtype in SIGNED},
    **{dtype: 8 * dtype.itemsize for dtype in UNSIGNED},
    F16: 11,
    BF16: 8,
    F32: 24,
    F64: 53,
}


def holds(wide: DType, narrow: DType) -> bool:
    """Whether every value of one input dtype is also a value of another."""
    if narrow in FLOATS and wide not in FLOATS:
        return False
    if narrow in SIGNED and wide in UNSIGNED:
        return False
    if narrow == BF16 and wide == F16:  # it has the precision, but not the range
        return False
    return PRECISION[wide] >= PRECISION[narrow]


def names(dtypes: Collection[DType]) -> str:
    """For a message, in the usual order."""
    return ", ".join(dtype.numpy_name for dtype in ALL if dtype in dtypes)
