from libc.stdint cimport int32_t, uint32_t

from capi.acl cimport aclError, aclrtRunMode


cdef extern from "acl/acl.h" nogil:
    aclError aclInit(const char* configPath) noexcept
    aclError aclFinalize() noexcept
    aclError aclrtSetDevice(int32_t deviceId) noexcept
    aclError aclrtResetDevice(int32_t deviceId) noexcept
    aclError aclrtGetDevice(int32_t* deviceId) noexcept
    aclError aclrtGetDeviceCount(uint32_t* count) noexcept
    aclError aclrtGetRunMode(aclrtRunMode* runMode) noexcept
    aclError aclrtSynchronizeDevice() noexcept


cdef extern nogil:
    aclError require_device() noexcept
