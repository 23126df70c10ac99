"""Ascend C's vector instructions. They are compiled, since a small call is mostly its overhead."""

from core.ascendc.rules cimport NOT_THE_CMPMASK_FORM
from pyascend._bindings.vector_call cimport call_instruction, refuse_argument

import numpy as np

from pyascend._rules import ascendc, ascendc_types
from pyascend._rules.ascendc_types import DEFAULT_BINARY_CONFIG, BinaryDefaultType

cdef list names = [row.name for row in ascendc.INSTRUCTIONS]
cdef int ORS = names.index("Ors"), ANDS = names.index("Ands")
cdef int OR = names.index("Or"), AND = names.index("And"), NOT = names.index("Not")
cdef int COMPARE = names.index("Compare"), COMPARES = names.index("Compares")
cdef int SELECT = names.index("Select"), DUPLICATE = names.index("Duplicate")
cdef int SET_CMPMASK = names.index("SetCmpMask"), GET_CMPMASK = names.index("GetCmpMask")
cdef int COMPARE_INTO_CMPMASK = ascendc.INSTRUCTIONS.index(ascendc.COMPARE_INTO_CMPMASK)
cdef int SELECT_BY_CMPMASK = ascendc.INSTRUCTIONS.index(ascendc.SELECT_BY_CMPMASK)
cdef int SELECT_CMPMASK_SCALAR = ascendc.INSTRUCTIONS.index(ascendc.SELECT_CMPMASK_SCALAR)

cdef object CMPMODE = ascendc_types.CMPMODE, BinaryRepeatParams = ascendc_types.BinaryRepeatParams
cdef object SCALAR_MODE = ascendc_types.SELMODE.VSEL_TENSOR_SCALAR_MODE
cdef object NumpyInteger = np.integer

# In C++, Compare and Select are overloaded: their CMPMASK forms leave out an operand, so that the
# later arguments move up. Here one function takes all forms, and looks at which arguments it got.
cdef object ABSENT = object()


cdef inline bint is_integer(value) except -1:
    return isinstance(value, int) or isinstance(value, NumpyInteger)


cdef list given_arguments(tuple leading, tuple optional):
    """The arguments that the caller passed, by position or by name, in the signature's order."""
    given = [value for value in leading if value is not ABSENT]
    for value in optional:
        if value is not None:
            given.append(value)
    return given


cdef int refuse_missing(str function, tuple names, tuple values) except -1:
    missing = [name for name, value in zip(names, values) if value is ABSENT]
    raise TypeError(f"{function}() is missing {', '.join(missing)}; its docstring lists its forms")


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


def Compare(dst=ABSENT, src0=ABSENT, src1=ABSENT, cmpMode=ABSENT, count=None, repeatTime=None,
            repeatParams=None, *, mask=None, isSetMask=True, platform=None):
    """Compares two tensors into packed bits: result k is bit `k % 8` of `dst[k // 8]`.

    Compare(dst, src0, src1, cmpMode, count)
    Compare(dst, src0, src1, cmpMode, mask, repeatTime, repeatParams: BinaryRepeatParams)
    Compare(src0, src1, cmpMode, mask, repeatParams: BinaryRepeatParams)

    Bits are written in whole groups of 64 to 256, for which `dst` needs room.
    The form without `dst` compares one repeat into this thread's CMPMASK register.
    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    if repeatTime is None and not is_integer(count):
        given = given_arguments((dst, src0, src1, cmpMode), (count, mask, repeatParams))
        if len(given) == 5 and (is_integer(given[2]) or isinstance(given[4], BinaryRepeatParams)):
            src0, src1, cmpMode, mask, repeatParams = given
            call_instruction(COMPARE_INTO_CMPMASK, None, src0, src1, None, cmpMode, None, mask, 1,
                             repeatParams, isSetMask, None, platform)
            return
    if type(src1) is CMPMODE:
        refuse_argument(COMPARE, NOT_THE_CMPMASK_FORM, None)
    if dst is ABSENT or src0 is ABSENT or src1 is ABSENT or cmpMode is ABSENT:
        refuse_missing("Compare", ("dst", "src0", "src1", "cmpMode"), (dst, src0, src1, cmpMode))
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


cdef int select_with_cmpmask(dst, list given, mode, platform) except -1:
    """These forms have no mask argument, and so run as the others do with isSetMask=False."""
    first, second, repeat_time, strides = given
    if mode is ABSENT:
        return call_instruction(SELECT_CMPMASK_SCALAR, dst, second, None, first, SCALAR_MODE, None,
                                0, repeat_time, strides, False, None, platform)
    return call_instruction(SELECT_BY_CMPMASK, dst, first, second, None, mode, None, 0,
                            repeat_time, strides, False, None, platform)


# `_fifth` is selMode, or the repeatParams of a CMPMASK form, in which case selMode is a keyword.
def Select(dst, selMask=ABSENT, src0=ABSENT, src1=ABSENT, _fifth=ABSENT, count=None,
           repeatTime=None, repeatParams=None, *, selMode=ABSENT, mask=None, isSetMask=True,
           config=None, platform=None):
    """Each enabled element gets `src0` if its bit of `selMask` is 1, and else `src1`.

    Select(dst, selMask, src0, src1, selMode, count)
    Select(dst, selMask, src0, src1, selMode, mask, repeatTime, repeatParams: BinaryRepeatParams)
    Select(dst, src0, src1, repeatTime, repeatParams: BinaryRepeatParams, selMode=0)
    Select(dst, selMask, src0, repeatTime, repeatParams: BinaryRepeatParams)

    In mode 1, one source is a scalar. If that is a tensor's first element, `config` says which.
    The last two forms obey this thread's vector mask, and read its CMPMASK register: the first
    takes its bits from there, and the second its scalar.
    Raises AscendCError, with nothing written, if the call breaks a rule.
    """
    if count is None and mask is None:
        given = given_arguments((selMask, src0, src1, _fifth), (repeatTime, repeatParams))
        if len(given) == 4:
            if selMode is not ABSENT or (selMask is not ABSENT and not is_integer(given[3])):
                select_with_cmpmask(dst, given, selMode, platform)
                return
    if selMode is ABSENT:
        selMode = _fifth
    elif _fifth is not ABSENT:
        raise TypeError("Select() got multiple values for argument 'selMode'")
    if selMask is ABSENT or src0 is ABSENT or src1 is ABSENT or selMode is ABSENT:
        refuse_missing("Select", ("selMask", "src0", "src1", "selMode"),
                       (selMask, src0, src1, selMode))
    call_instruction(SELECT, dst, src0, src1, selMask, selMode, count, mask, repeatTime,
                     repeatParams, isSetMask, config, platform)


def SetCmpMask(src, *, platform=None):
    """Copies the first 16 bytes of `src`, of any dtype, into this thread's CMPMASK register."""
    call_instruction(SET_CMPMASK, None, src, None, None, None, 0, None, None, None, True, None,
                     platform)


def GetCmpMask(dst, *, platform=None):
    """Copies this thread's CMPMASK register into the first 16 bytes of `dst`, of any dtype."""
    call_instruction(GET_CMPMASK, dst, None, None, None, None, 0, None, None, None, True, None,
                     platform)


# help() and inspect show the forms that have every operand.
Compare.__text_signature__ = (
    "(dst, src0, src1, cmpMode, count=None, repeatTime=None, repeatParams=None, *, mask=None, "
    "isSetMask=True, platform=None)")
Select.__text_signature__ = (
    "(dst, selMask, src0, src1, selMode, count=None, repeatTime=None, repeatParams=None, *, "
    "mask=None, isSetMask=True, config=None, platform=None)")

cdef object name
for name in names:
    globals()[name].__module__ = "pyascend.ascendc"
