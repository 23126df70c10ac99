# The enums that pyascend/_rules defines and explains, and the struct of an operator's attributes.

include "codes.pxi"  # which the build writes


cdef extern from "codes.h" nogil:
    const unsigned char* ITEMSIZES

    # From pyascend/_rules/loops.py:
    int count_operands(Operation)  # with `out`
    LoopKind first_loop_kind(Operation)
    bint may_narrow(Operation)


cdef inline long itemsize_of(DType dtype) noexcept nogil:
    return ITEMSIZES[<int>dtype]


cdef inline bint is_signed_integer(DType dtype) noexcept nogil:
    return dtype in (I8, I16, I32, I64)


cdef inline bint is_integer(DType dtype) noexcept nogil:
    return dtype in (I8, U8, I16, U16, I32, U32, I64, U64)


cdef inline bint is_bool_or_integer(DType dtype) noexcept nogil:
    return dtype == BOOL or is_integer(dtype)


cdef inline bint is_float(DType dtype) noexcept nogil:
    return dtype in (F16, BF16, F32, F64)


cdef inline bint is_complex(DType dtype) noexcept nogil:
    return dtype in (C64, C128)


cdef inline bint is_real(DType dtype) noexcept nogil:
    """One of the 13 input dtypes."""
    return is_bool_or_integer(dtype) or is_float(dtype)
