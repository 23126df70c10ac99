"""Takes the settings from the environment, when they are first needed."""

from libc.stdlib cimport getenv, strtoll
from libc.string cimport strspn

from capi.acl cimport ACL_ERROR_INVALID_PARAM, ACL_SUCCESS
from capi.ascendcl.entry cimport enter, start_library, unlock
from capi.ascendcl.errors cimport refuse
from capi.tables cimport PLATFORM_NAMES, PLATFORM_TEXTS
from codes cimport PLATFORM_COUNT
from core.run.dispatch cimport AVX2, AVX512, BASELINE, cap_isa, isa_name
from core.run.pool cimport set_thread_limit


cdef extern from "<regex.h>" nogil:
    ctypedef struct regex_t:
        pass

    int REG_EXTENDED, REG_ICASE, REG_NOSUB
    int regcomp(regex_t*, const char* pattern, int flags)
    int regexec(const regex_t*, const char* text, size_t count, void* matches, int flags)
    void regfree(regex_t*)


cdef bint has_core_settings, has_platform
cdef int platform  # an index into PLATFORMS


cdef inline bint is_blank(const char* text) noexcept nogil:
    return text[strspn(text, " \t\r\n")] == 0


cdef const char* read_variable(const char* name) noexcept nogil:
    """NULL if it is unset or blank."""
    cdef const char* value = getenv(name)
    if value == NULL or is_blank(value):
        return NULL
    return value


cdef int read_core_settings(int status) noexcept nogil:
    cdef const char* threads = read_variable("PYASCEND_NUM_THREADS")
    cdef const char* isa = read_variable("PYASCEND_ISA")
    cdef char* rest
    cdef long long count
    if not start_library():
        return refuse(status, "pyascend needs a thread-local key, and the process has none left")
    if threads != NULL:
        count = strtoll(threads, &rest, 10)
        if count < 1 or not is_blank(rest):
            return refuse(status, "PYASCEND_NUM_THREADS must be a positive integer, not '%.64s'",
                          threads)
        set_thread_limit(count)
    if isa != NULL and not cap_isa(isa):
        return refuse(status, "unknown ISA '%.64s' in PYASCEND_ISA; use one of %s, %s, %s",
                      isa, isa_name(BASELINE), isa_name(AVX2), isa_name(AVX512))
    return ACL_SUCCESS


cdef bint matches(const char* pattern, const char* name) noexcept nogil:
    cdef regex_t compiled
    if regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB):
        return False
    cdef bint found = regexec(&compiled, name, 0, NULL, 0) == 0
    regfree(&compiled)
    return found


cdef int read_platform(int status) noexcept nogil:
    global platform
    cdef const char* name = read_variable("PYASCEND_PLATFORM")
    cdef int i
    if name == NULL:
        name = "Host"
    for i in range(PLATFORM_COUNT):
        if matches(PLATFORM_TEXTS[i].pattern, name):
            platform = i
            return ACL_SUCCESS
    return refuse(status, "unknown platform '%.64s' in PYASCEND_PLATFORM; use one of %s, or a "
                  "chip's full name such as Ascend910B3", name, PLATFORM_NAMES)


cdef int require_settings(int status) noexcept nogil:
    """Refuses with `status` for as long as a variable has a bad value."""
    global has_core_settings, has_platform
    if not has_core_settings:
        has_core_settings = read_core_settings(status) == ACL_SUCCESS
    if has_core_settings and not has_platform:
        has_platform = read_platform(status) == ACL_SUCCESS
    return ACL_SUCCESS if has_platform else status


cdef int current_platform() noexcept nogil:
    """Once `require_settings` has succeeded."""
    return platform


cdef void forget_platform() noexcept nogil:
    """Has it read again. The other settings stay, as another thread may be running a kernel."""
    global has_platform
    has_platform = False


cdef const char* aclrtGetSocName() noexcept nogil:
    cdef const char* name = NULL
    enter("aclrtGetSocName")
    if require_settings(ACL_ERROR_INVALID_PARAM) == ACL_SUCCESS:
        name = PLATFORM_TEXTS[platform].name
    unlock()
    return name
