"""Item sizes, and conversions of one half-precision number."""

from libc.math cimport signbit
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from capi.acl cimport (
    ACL_COMPLEX32, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2, ACL_FLOAT8_E8M0, ACL_HIFLOAT8, aclDataType,
    aclFloat16, dtype_of,
)
from capi.ascendcl.entry cimport enter, unlock
from codes cimport F16, F32, NO_DTYPE, DType, itemsize_of
from core.call.scalar cimport cast_value
from core.call.view cimport View, make_scalar


cdef enum:  # bits of a half-precision number
    SIGN = 0x8000
    EXPONENT = 0x7C00
    EXPONENT_ONE = 0x0400
    LARGEST_FINITE = 0x7BFF


cdef public size_t aclDataTypeSize(aclDataType dataType) noexcept nogil:
    if dataType in (ACL_HIFLOAT8, ACL_FLOAT8_E5M2, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E8M0):
        return 1
    if dataType == ACL_COMPLEX32:
        return 4
    cdef DType dtype = dtype_of(dataType)
    return 0 if dtype == NO_DTYPE else itemsize_of(dtype)


cdef void convert(void* value, DType source, void* result, DType target) noexcept nogil:
    cdef View scalar
    cdef uint64_t bits
    make_scalar(&scalar, value, source)
    cast_value(&scalar, target, &bits)
    memcpy(result, &bits, itemsize_of(target))


# CANN's two conversions know no infinity and no NaN. Neither can fail, but they take the lock, as
# reading the settings may replace the kernels.

cdef public float aclFloat16ToFloat(aclFloat16 value) noexcept nogil:
    cdef float result
    cdef bint has_top_exponent = (value & EXPONENT) == EXPONENT
    if has_top_exponent:  # which is an ordinary one here, so convert half of the value
        value -= EXPONENT_ONE
    enter("aclFloat16ToFloat")
    convert(&value, F16, &result, F32)
    unlock()
    return 2 * result if has_top_exponent else result


cdef public aclFloat16 aclFloatToFloat16(float value) noexcept nogil:
    cdef aclFloat16 result
    enter("aclFloatToFloat16")
    convert(&value, F32, &result, F16)
    unlock()
    if (result & EXPONENT) == EXPONENT:
        return SIGN | LARGEST_FINITE if signbit(value) else LARGEST_FINITE
    return result
