"""Reads the PYASCEND_* environment variables, for both Python and C."""

from libc.stdio cimport snprintf
from libc.stdlib cimport getenv, strtol
from libc.string cimport strlen, strspn

from codes cimport PLATFORM_COUNT
from core.call.rules cimport PLATFORM_NAMES, PLATFORM_PATTERNS
from core.run.dispatch cimport AVX2, AVX512, BASELINE, cap_isa, isa_name
from core.run.pool cimport set_thread_limit


cdef extern from "<regex.h>" nogil:
    ctypedef struct regex_t:
        pass

    int REG_EXTENDED, REG_ICASE, REG_NOSUB
    int regcomp(regex_t*, const char* pattern, int flags)
    int regexec(const regex_t*, const char* text, size_t count, void* matches, int flags)
    void regfree(regex_t*)


cdef bint has_threads_and_isa


# ---- Parsing ----

cdef bint is_blank(const char* text) noexcept nogil:
    return text[strspn(text, " \t\n\v\f\r")] == 0


cdef const char* read_variable(const char* name) noexcept nogil:
    """NULL if it is unset or blank."""
    cdef const char* value = getenv(name)
    if value == NULL or is_blank(value):
        return NULL
    return value


cdef long parse_threads(const char* text) noexcept nogil:
    """Returns 0 unless it is a positive integer."""
    cdef char* rest
    cdef long count = strtol(text, &rest, 10)
    return count if count > 0 and is_blank(rest) else 0


cdef int parse_platform(const char* name) noexcept nogil:
    """Returns -1 for an unknown name."""
    cdef regex_t pattern
    cdef bint matches
    cdef int platform
    for platform in range(PLATFORM_COUNT):
        if regcomp(&pattern, PLATFORM_PATTERNS[platform], REG_EXTENDED | REG_ICASE | REG_NOSUB):
            break
        matches = regexec(&pattern, name, 0, NULL, 0) == 0
        regfree(&pattern)
        if matches:
            return platform
    return -1


# ---- The settings ----

cdef bint apply_threads_and_isa(SettingError* error) noexcept nogil:
    cdef const char* threads = read_variable("PYASCEND_NUM_THREADS")
    cdef const char* isa = read_variable("PYASCEND_ISA")
    if threads != NULL and parse_threads(threads) == 0:
        snprintf(error.message, sizeof(error.message),
                 "PYASCEND_NUM_THREADS must be a positive integer, not '%.64s'", threads)
        return False
    if isa != NULL and not cap_isa(isa):
        snprintf(error.message, sizeof(error.message),
                 "unknown ISA '%.64s' in PYASCEND_ISA; use one of %s, %s, %s",
                 isa, isa_name(BASELINE), isa_name(AVX2), isa_name(AVX512))
        return False
    if threads != NULL:
        set_thread_limit(parse_threads(threads))
    return True


cdef void keep_to_one_line(char* message) noexcept nogil:
    cdef size_t i
    for i in range(strlen(message)):
        if <unsigned char>message[i] < 0x20:  # a control character, from the variable's value
            message[i] = b"?"


cdef int read_settings(SettingError* error) noexcept nogil:
    """Returns the index of the environment's platform, or -1 for a bad variable.

    Each front end keeps a platform of its own, but they share the threads and the instruction set.
    So only the first call that succeeds sets those, and a later one undoes no `set_num_threads`.
    """
    global has_threads_and_isa
    cdef const char* name = read_variable("PYASCEND_PLATFORM")
    cdef int platform = 0 if name == NULL else parse_platform(name)
    if platform < 0:
        snprintf(error.message, sizeof(error.message),
                 "unknown platform '%.64s' in PYASCEND_PLATFORM; use one of %s, or a chip's full "
                 "name such as Ascend910B3", name, PLATFORM_NAMES)
    elif has_threads_and_isa or apply_threads_and_isa(error):
        has_threads_and_isa = True
        return platform
    keep_to_one_line(error.message)
    return -1
