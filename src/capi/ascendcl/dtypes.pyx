"""Item sizes, and conversions of one half-precision number."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from capi.acl cimport aclDataType, aclFloat16
from capi.ascendcl.entry cimport enter, unlock
from capi.tables cimport dtype_of
from codes cimport F16, F32, NO_DTYPE, DType, itemsize_of
from core.call.scalar cimport cast_value
from core.call.view cimport View, make_scalar


cdef size_t aclDataTypeSize(aclDataType dataType) noexcept nogil:
    cdef DType dtype = dtype_of(dataType)
    return 0 if dtype == NO_DTYPE else itemsize_of(dtype)


cdef void convert(void* value, DType source, void* result, DType target) noexcept nogil:
    cdef View scalar
    cdef uint64_t bits
    make_scalar(&scalar, value, source)
    cast_value(&scalar, target, &bits)
    memcpy(result, &bits, itemsize_of(target))


# Neither can fail, but they take the lock, as reading the settings may replace the kernels.

cdef float aclFloat16ToFloat(aclFloat16 value) noexcept nogil:
    cdef float result
    enter("aclFloat16ToFloat")
    convert(&value, F16, &result, F32)
    unlock()
    return result


cdef aclFloat16 aclFloatToFloat16(float value) noexcept nogil:
    cdef aclFloat16 result
    enter("aclFloatToFloat16")
    convert(&value, F32, &result, F16)
    unlock()
    return result
