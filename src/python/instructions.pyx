"""Ascend C's vector instructions. They are compiled, since a small call is mostly its overhead."""

from pyascend._bindings.vector_call cimport call_instruction

from pyascend._rules import ascendc
from pyascend._rules.ascendc_types import DEFAULT_BINARY_CONFIG, BinaryDefaultType

cdef list names = list(ascendc.BY_NAME)
cdef int ORS = names.index("Ors"), ANDS = names.index("Ands")
cdef int OR = names.index("Or"), AND = names.index("And"), NOT = names.index("Not")
cdef int COMPARE = names.index("Compare"), COMPARES = names.index("Compares")
cdef int SELECT = names.index("Select"), DUPLICATE = names.index("Duplicate")


def Ors(dst, src0, src1, count=None, repeatTime=None, repeatParams=None, *, mask=None,
        T=BinaryDefaultType, isSetMask=True, config=DEFAULT_BINARY_CONFIG, platform=None):
    """`dst = vector | scalar` in each enabled element.

    Ors(dst, src0, src1, count)
    Ors(dst, src0, src1, mask, repeatTime, repeatParams: UnaryRepeatParams)

    One source is the vector. The other is an immediate or a tensor's first element.
    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    call_instruction(ORS, dst, src0, src1, None, None, count, mask, repeatTime, repeatParams,
                     isSetMask, config, platform)


def Ands(dst, src0, src1, count=None, repeatTime=None, repeatParams=None, *, mask=None,
         T=BinaryDefaultType, isSetMask=True, config=DEFAULT_BINARY_CONFIG, platform=None):
    """`dst = vector & scalar` in each enabled element.

    Ands(dst, src0, src1, count)
    Ands(dst, src0, src1, mask, repeatTime, repeatParams: UnaryRepeatParams)

    One source is the vector. The other is an immediate or a tensor's first element.
    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    call_instruction(ANDS, dst, src0, src1, None, None, count, mask, repeatTime, repeatParams,
                     isSetMask, config, platform)


def Or(dst, src0, src1, count=None, repeatTime=None, repeatParams=None, *, mask=None,
       isSetMask=True, platform=None):
    """`dst = src0 | src1` in each enabled element.

    Or(dst, src0, src1, count)
    Or(dst, src0, src1, mask, repeatTime, repeatParams: BinaryRepeatParams)

    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    call_instruction(OR, dst, src0, src1, None, None, count, mask, repeatTime, repeatParams,
                     isSetMask, None, platform)


def And(dst, src0, src1, count=None, repeatTime=None, repeatParams=None, *, mask=None,
        isSetMask=True, platform=None):
    """`dst = src0 & src1` in each enabled element.

    And(dst, src0, src1, count)
    And(dst, src0, src1, mask, repeatTime, repeatParams: BinaryRepeatParams)

    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    call_instruction(AND, dst, src0, src1, None, None, count, mask, repeatTime, repeatParams,
                     isSetMask, None, platform)


def Not(dst, src, count=None, repeatTime=None, repeatParams=None, *, mask=None, isSetMask=True,
        platform=None):
    """`dst = ~src` in each enabled element. A float has its bits flipped too.

    Not(dst, src, count)
    Not(dst, src, mask, repeatTime, repeatParams: UnaryRepeatParams)

    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    call_instruction(NOT, dst, src, None, None, None, count, mask, repeatTime, repeatParams,
                     isSetMask, None, platform)


def Duplicate(dst, scalarValue, count=None, repeatTime=None, dstBlockStride=None,
              dstRepeatStride=None, *, mask=None, isSetMask=True, platform=None):
    """`dst = scalarValue` in each enabled element.

    Duplicate(dst, scalarValue, count)
    Duplicate(dst, scalarValue, mask, repeatTime, dstBlockStride, dstRepeatStride)

    On the 950, the count form also takes a tensor, and repeats its first element.
    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    strides = dstBlockStride, dstRepeatStride
    if mask is None and repeatTime is None and dstBlockStride is None and dstRepeatStride is None:
        strides = None
    call_instruction(DUPLICATE, dst, scalarValue, None, None, None, count, mask, repeatTime,
                     strides, isSetMask, None, platform)


def Compare(dst, src0, src1, cmpMode, count=None, repeatTime=None, repeatParams=None, *, mask=None,
            isSetMask=True, platform=None):
    """Compares two tensors into packed bits: result k is bit `k % 8` of `dst[k // 8]`.

    Compare(dst, src0, src1, cmpMode, count)
    Compare(dst, src0, src1, cmpMode, mask, repeatTime, repeatParams: BinaryRepeatParams)

    Bits are written in whole groups of 64 to 256, for which `dst` needs room.
    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    call_instruction(COMPARE, dst, src0, src1, None, cmpMode, count, mask, repeatTime,
                     repeatParams, isSetMask, None, platform)


def Compares(dst, src0, src1, cmpMode, count=None, repeatTime=None, repeatParams=None, *,
             mask=None, isSetMask=True, config=DEFAULT_BINARY_CONFIG, platform=None):
    """Compares a tensor with a scalar into packed bits, as Compare does two tensors.

    Compares(dst, src0, src1, cmpMode, count)
    Compares(dst, src0, src1, cmpMode, mask, repeatTime, repeatParams: UnaryRepeatParams)

    On the 950, the scalar may be on either side, and may be a tensor's first element.
    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    call_instruction(COMPARES, dst, src0, src1, None, cmpMode, count, mask, repeatTime,
                     repeatParams, isSetMask, config, platform)


def Select(dst, selMask, src0, src1, selMode, count=None, repeatTime=None, repeatParams=None, *,
           mask=None, isSetMask=True, config=None, platform=None):
    """Each enabled element gets `src0` if its bit of `selMask` is 1, and else `src1`.

    Select(dst, selMask, src0, src1, selMode, count)
    Select(dst, selMask, src0, src1, selMode, mask, repeatTime, repeatParams: BinaryRepeatParams)

    In mode 1, one source is a scalar. If that is a tensor's first element, `config` says which.
    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    call_instruction(SELECT, dst, src0, src1, selMask, selMode, count, mask, repeatTime,
                     repeatParams, isSetMask, config, platform)


cdef object name
for name in names:
    globals()[name].__module__ = "pyascend.ascendc"
