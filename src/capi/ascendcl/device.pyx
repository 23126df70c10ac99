"""Initialisation, the one device and its streams. They belong to the process, not to a thread."""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.stdlib cimport malloc

from capi.acl cimport (
    ACL_ERROR_INVALID_PARAM, ACL_ERROR_REPEAT_FINALIZE, ACL_ERROR_REPEAT_INITIALIZE,
    ACL_ERROR_RT_CONTEXT_NULL, ACL_ERROR_RT_CONTEXT_RELEASE_ERROR, ACL_ERROR_RT_INVALID_DEVICEID,
    ACL_ERROR_RT_MEMORY_ALLOCATION, ACL_HOST, ACL_SUCCESS, SOC_NAMES, aclError, aclrtRunMode,
    aclrtStream,
)
from capi.ascendcl.entry cimport enter, leave, refuse, require_pointer, start_library
from capi.ascendcl.handles cimport STREAM_HANDLE, destroy_handle, open_handle, require_handle
from core.run.settings cimport SettingError, read_settings

cdef bint is_initialised, is_finalised  # at first, neither
cdef bint has_platform
cdef int known_platform  # an index into PLATFORMS
cdef int64_t times_set  # less the times that the device was reset


# ---- Initialisation ----

cdef int require_settings(int status, int* platform) noexcept nogil:
    """Reads them when they are first needed. Refuses with `status` while one has a bad value."""
    global has_platform, known_platform
    cdef SettingError error
    if not has_platform:
        if not start_library():
            return refuse(status, "the process has no thread-local key left for pyascend")
        known_platform = read_settings(&error)
        has_platform = known_platform >= 0
    platform[0] = known_platform
    return ACL_SUCCESS if has_platform else refuse(status, "%s", error.message)


cdef public aclError aclInit(const char* configPath) noexcept nogil:
    global is_initialised, is_finalised, has_platform
    cdef int platform
    enter("aclInit")
    if is_initialised:
        return leave(refuse(ACL_ERROR_REPEAT_INITIALIZE, "it is already initialised"))
    has_platform = False  # so that it is read again
    cdef aclError status = require_settings(ACL_ERROR_INVALID_PARAM, &platform)
    if status == ACL_SUCCESS:
        is_initialised, is_finalised = True, False
    return leave(status)


cdef public aclError aclFinalize() noexcept nogil:
    global is_initialised, is_finalised
    enter("aclFinalize")
    if is_finalised:
        return leave(refuse(ACL_ERROR_REPEAT_FINALIZE, "it is already finalised"))
    is_initialised, is_finalised = False, True
    return leave(ACL_SUCCESS)


cdef public const char* aclrtGetSocName() noexcept nogil:
    cdef int platform
    enter("aclrtGetSocName")
    if leave(require_settings(ACL_ERROR_INVALID_PARAM, &platform)) != ACL_SUCCESS:
        return NULL
    return SOC_NAMES[platform]


# ---- The device ----

cdef aclError refuse_device_id(int32_t deviceId) noexcept nogil:
    return refuse(ACL_ERROR_RT_INVALID_DEVICEID, "deviceId is %d; the only device is 0", deviceId)


cdef public aclError aclrtSetDevice(int32_t deviceId) noexcept nogil:
    global times_set
    enter("aclrtSetDevice")
    if deviceId != 0:
        return leave(refuse_device_id(deviceId))
    times_set += 1
    return leave(ACL_SUCCESS)


cdef public aclError aclrtResetDevice(int32_t deviceId) noexcept nogil:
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


cdef public aclError aclrtGetDevice(int32_t* deviceId) noexcept nogil:
    enter("aclrtGetDevice")
    cdef aclError status = (
        require_pointer(ACL_ERROR_INVALID_PARAM, "deviceId", deviceId) or require_device())
    if status == ACL_SUCCESS:
        deviceId[0] = 0
    return leave(status)


cdef public aclError aclrtGetDeviceCount(uint32_t* count) noexcept nogil:
    enter("aclrtGetDeviceCount")
    if count == NULL:
        return leave(refuse(ACL_ERROR_INVALID_PARAM, "count is null"))
    count[0] = 1
    return leave(ACL_SUCCESS)


cdef public aclError aclrtGetRunMode(aclrtRunMode* runMode) noexcept nogil:
    enter("aclrtGetRunMode")
    if runMode == NULL:
        return leave(refuse(ACL_ERROR_INVALID_PARAM, "runMode is null"))
    runMode[0] = ACL_HOST
    return leave(ACL_SUCCESS)


cdef public aclError aclrtSynchronizeDevice() noexcept nogil:
    enter("aclrtSynchronizeDevice")
    return leave(require_device())


# ---- Streams. Work is done at its launch, so a stream is only a handle to check. ----

cdef int check_stream(int status, aclrtStream stream) noexcept nogil:
    """Refuses with `status` all but a live stream and NULL, which is the default stream."""
    if stream == NULL:
        return ACL_SUCCESS
    return require_handle(status, "stream", stream, STREAM_HANDLE)


cdef public aclError aclrtCreateStream(aclrtStream* stream) noexcept nogil:
    enter("aclrtCreateStream")
    cdef aclError status = (
        require_pointer(ACL_ERROR_INVALID_PARAM, "stream", stream) or require_device())
    if status != ACL_SUCCESS:
        return leave(status)
    cdef void* handle = open_handle(STREAM_HANDLE, malloc(1))
    if handle == NULL:
        return leave(refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "there is no memory for a stream"))
    stream[0] = handle
    return leave(ACL_SUCCESS)


cdef public aclError aclrtSynchronizeStream(aclrtStream stream) noexcept nogil:
    enter("aclrtSynchronizeStream")
    return leave(check_stream(ACL_ERROR_INVALID_PARAM, stream))


cdef public aclError aclrtDestroyStream(aclrtStream stream) noexcept nogil:
    enter("aclrtDestroyStream")
    return leave(destroy_handle("stream", stream, STREAM_HANDLE))
