"""Initialisation and the one device. Both belong to the process, not to a thread."""

from libc.stdint cimport int32_t, int64_t, uint32_t

from capi.acl cimport (
    ACL_ERROR_INVALID_PARAM, ACL_ERROR_REPEAT_FINALIZE, ACL_ERROR_REPEAT_INITIALIZE,
    ACL_ERROR_RT_CONTEXT_NULL, ACL_ERROR_RT_CONTEXT_RELEASE_ERROR, ACL_ERROR_RT_INVALID_DEVICEID,
    ACL_HOST, ACL_SUCCESS, aclError, aclrtRunMode,
)
from capi.ascendcl.entry cimport enter, leave
from capi.ascendcl.errors cimport refuse
from capi.ascendcl.settings cimport forget_platform, require_settings

cdef bint is_initialised, is_finalised  # at first, neither
cdef int64_t times_set  # less the times that the device was reset


cdef aclError aclInit(const char* configPath) noexcept nogil:
    global is_initialised, is_finalised
    enter("aclInit")
    if is_initialised:
        return leave(refuse(ACL_ERROR_REPEAT_INITIALIZE, "it is already initialised"))
    forget_platform()
    cdef aclError status = require_settings(ACL_ERROR_INVALID_PARAM)
    if status == ACL_SUCCESS:
        is_initialised, is_finalised = True, False
    return leave(status)


cdef aclError aclFinalize() noexcept nogil:
    global is_initialised, is_finalised
    enter("aclFinalize")
    if is_finalised:
        return leave(refuse(ACL_ERROR_REPEAT_FINALIZE, "it is already finalised"))
    is_initialised, is_finalised = False, True
    return leave(ACL_SUCCESS)


cdef aclError refuse_device_id(int32_t deviceId) noexcept nogil:
    return refuse(ACL_ERROR_RT_INVALID_DEVICEID, "deviceId is %d; the only device is 0", deviceId)


cdef aclError aclrtSetDevice(int32_t deviceId) noexcept nogil:
    global times_set
    enter("aclrtSetDevice")
    if deviceId != 0:
        return leave(refuse_device_id(deviceId))
    times_set += 1
    return leave(ACL_SUCCESS)


cdef aclError aclrtResetDevice(int32_t deviceId) noexcept nogil:
    global times_set
    enter("aclrtResetDevice")
    if deviceId != 0:
        return leave(refuse_device_id(deviceId))
    if times_set == 0:
        return leave(refuse(ACL_ERROR_RT_CONTEXT_RELEASE_ERROR, "device 0 is not set"))
    times_set -= 1
    return leave(ACL_SUCCESS)


cdef aclError require_device() noexcept nogil:
    if times_set == 0:
        return refuse(ACL_ERROR_RT_CONTEXT_NULL, "no device is set; call aclrtSetDevice(0) first")
    return ACL_SUCCESS


cdef aclError aclrtGetDevice(int32_t* deviceId) noexcept nogil:
    enter("aclrtGetDevice")
    if deviceId == NULL:
        return leave(refuse(ACL_ERROR_INVALID_PARAM, "deviceId is null"))
    cdef aclError status = require_device()
    if status == ACL_SUCCESS:
        deviceId[0] = 0
    return leave(status)


cdef aclError aclrtGetDeviceCount(uint32_t* count) noexcept nogil:
    enter("aclrtGetDeviceCount")
    if count == NULL:
        return leave(refuse(ACL_ERROR_INVALID_PARAM, "count is null"))
    count[0] = 1
    return leave(ACL_SUCCESS)


cdef aclError aclrtGetRunMode(aclrtRunMode* runMode) noexcept nogil:
    enter("aclrtGetRunMode")
    if runMode == NULL:
        return leave(refuse(ACL_ERROR_INVALID_PARAM, "runMode is null"))
    runMode[0] = ACL_HOST
    return leave(ACL_SUCCESS)


cdef aclError aclrtSynchronizeDevice() noexcept nogil:
    enter("aclrtSynchronizeDevice")
    return leave(require_device())
