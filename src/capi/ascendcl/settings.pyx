"""Has the core read the settings when they are first needed, and keeps the platform."""

from capi.acl cimport ACL_ERROR_INVALID_PARAM, ACL_SUCCESS
from capi.ascendcl.entry cimport enter, start_library, unlock
from capi.ascendcl.errors cimport refuse
from capi.tables cimport SOC_NAMES
from core.run.settings cimport SettingError, read_settings

cdef bint has_platform
cdef int platform  # an index into PLATFORMS


cdef int require_settings(int status) noexcept nogil:
    """Refuses with `status` for as long as a variable has a bad value."""
    global has_platform, platform
    cdef SettingError error
    if has_platform:
        return ACL_SUCCESS
    if not start_library():
        return refuse(status, "pyascend needs a thread-local key, and the process has none left")
    platform = read_settings(&error)
    has_platform = platform >= 0
    return ACL_SUCCESS if has_platform else refuse(status, "%s", error.message)


cdef int current_platform() noexcept nogil:
    """Once `require_settings` has succeeded."""
    return platform


cdef void forget_platform() noexcept nogil:
    """The next call that needs the platform reads it again."""
    global has_platform
    has_platform = False


cdef const char* aclrtGetSocName() noexcept nogil:
    cdef const char* name = NULL
    enter("aclrtGetSocName")
    if require_settings(ACL_ERROR_INVALID_PARAM) == ACL_SUCCESS:
        name = SOC_NAMES[platform]
    unlock()
    return name
