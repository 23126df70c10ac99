"""Streams. Work is done at its launch, so a stream is only a handle to check."""

from capi.acl cimport (
    ACL_ERROR_INVALID_PARAM, ACL_ERROR_RT_MEMORY_ALLOCATION, ACL_SUCCESS, aclError, aclrtStream,
)
from capi.ascendcl.device cimport require_device
from capi.ascendcl.entry cimport enter, leave
from capi.ascendcl.errors cimport refuse
from capi.ascendcl.handles cimport (
    STREAM_HANDLE, destroy_handle, find_handle, open_handle, refuse_handle,
)


cdef int check_stream(int status, aclrtStream stream) noexcept nogil:
    """Refuses with `status` all but a live stream and NULL, which is the default stream."""
    if stream != NULL and find_handle(stream, STREAM_HANDLE) == NULL:
        return refuse_handle(status, "stream", stream, STREAM_HANDLE)
    return ACL_SUCCESS


cdef aclError aclrtCreateStream(aclrtStream* stream) noexcept nogil:
    cdef char no_state = 0
    enter("aclrtCreateStream")
    if stream == NULL:
        return leave(refuse(ACL_ERROR_INVALID_PARAM, "stream is null"))
    cdef aclError status = require_device()
    if status != ACL_SUCCESS:
        return leave(status)
    cdef void* handle = open_handle(STREAM_HANDLE, &no_state, sizeof(no_state))
    if handle == NULL:
        return leave(refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "there is no memory for a stream"))
    stream[0] = handle
    return leave(ACL_SUCCESS)


cdef aclError aclrtSynchronizeStream(aclrtStream stream) noexcept nogil:
    enter("aclrtSynchronizeStream")
    return leave(check_stream(ACL_ERROR_INVALID_PARAM, stream))


cdef aclError aclrtDestroyStream(aclrtStream stream) noexcept nogil:
    enter("aclrtDestroyStream")
    return leave(destroy_handle(ACL_ERROR_INVALID_PARAM, "stream", stream, STREAM_HANDLE))
