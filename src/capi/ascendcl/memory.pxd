from libc.stdint cimport int32_t

from capi.acl cimport aclError, aclrtMemcpyKind, aclrtMemMallocPolicy, aclrtStream


cdef extern from "acl/acl.h" nogil:
    aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy) noexcept
    aclError aclrtFree(void* devPtr) noexcept
    aclError aclrtMallocHost(void** hostPtr, size_t size) noexcept
    aclError aclrtFreeHost(void* hostPtr) noexcept
    aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                         aclrtMemcpyKind kind) noexcept
    aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                              aclrtMemcpyKind kind, aclrtStream stream) noexcept
    aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) noexcept
    aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count,
                              aclrtStream stream) noexcept
