from capi.acl cimport aclDataType, aclFloat16


cdef extern from "acl/acl.h" nogil:
    size_t aclDataTypeSize(aclDataType dataType) noexcept
    float aclFloat16ToFloat(aclFloat16 value) noexcept
    aclFloat16 aclFloatToFloat16(float value) noexcept
