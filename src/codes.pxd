# The enums that pyascend/_rules defines and explains. The build writes them into codes.h.

cdef extern from "codes.h" nogil:
    ctypedef enum DType:
        BOOL, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, C64, C128, NO_DTYPE

    ctypedef enum Operation:
        LESS, LESS_EQUAL, EQUAL, NOT_EQUAL, OR, AND, XOR, NOT, SELECT, ANY, ALL, COUNT_NONZERO
        COPY

    ctypedef enum Role:
        PROMOTED_ROLE, TRUTH_ROLE, MASK_ROLE, VALUE_ROLE

    ctypedef enum CallOption:
        RUNS_AT_ONCE, REPEATS_AXES, ON_ANY_CHIP, ONE_FORMAT

    ctypedef enum Kind:
        TENSOR, ZERO_D, SCALAR

    ctypedef enum ScalarRule:
        WRAP, BY_VALUE, FIT_WIDTH, FIT_RANGE, NOT_ZERO, NOT_TINY

    ctypedef enum ValueClass:
        ANY_VALUE, CLOSE, INFINITE, FITS_I32

    ctypedef enum Fault:
        NO_FAULT, UNLISTED_OPERATOR, TENSOR_DTYPE, SCALAR_DTYPE, OUT_DTYPE, UNSIGNED_MIX
        FLOAT_SCALAR, NO_SCALAR_FORM, UNFIT_OUT, MIXED_FORMATS, RANK_TOO_HIGH, UNKNOWN_AXIS
        REPEATED_AXIS, VALUE_WITH_AXES, NO_BROADCAST, TOO_MANY_ELEMENTS, OUT_SHAPE, UNSOUND_MEMORY
        READ_ONLY_OUT, SELF_OVERLAP, SCALAR_TOO_WIDE, VALUE_OUT_OF_RANGE
        NEGATIVE_SIZE, NEGATIVE_STORAGE_SIZE, UNKNOWN_FORMAT, TOO_LARGE, PRIVATE_FORMAT
        OUTSIDE_STORAGE, OUTSIDE_MEMORY

    enum:
        DTYPE_COUNT, OPERATION_COUNT, KIND_COUNT, VALUE_CLASS_COUNT, OPERATOR_COUNT, PLATFORM_COUNT

    const unsigned char* ITEMSIZES
    bint is_comparison(Operation)
    bint is_reduction(Operation)
    int count_operands(Operation)  # with `out`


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
