"""Keeps the message of each thread's last refusal, for aclGetRecentErrMsg."""

from libc.stdio cimport snprintf

from capi.tables cimport status_name


cdef extern from "<stdarg.h>" nogil:
    ctypedef struct va_list:
        pass

    void va_start(va_list arguments, const char* last_named)
    void va_end(va_list arguments)


cdef extern from "<stdio.h>" nogil:
    int vsnprintf(char* text, size_t size, const char* format, va_list arguments)


cdef extern from * nogil:  # Cython has no word for thread-local storage
    """
    static _Thread_local struct { const char *caller; int is_unread; char message[1024]; } recent;
    """
    struct Recent:
        const char* caller  # the public function that this thread is in
        bint is_unread
        char message[1024]

    Recent recent


cdef void set_caller(const char* name) noexcept nogil:
    recent.caller = name


cdef int refuse(int status, const char* cause, ...) noexcept nogil:
    """Returns `status`, and records why. `cause` is a format for printf."""
    cdef char formatted[896]  # leaves room in the message for the caller and the status
    cdef va_list arguments
    va_start(arguments, cause)
    vsnprintf(formatted, sizeof(formatted), cause, arguments)
    va_end(arguments)
    snprintf(recent.message, sizeof(recent.message), "%s: %s [%d %s]",
             recent.caller, formatted, status, status_name(status))
    recent.is_unread = True
    return status


cdef const char* aclGetRecentErrMsg() noexcept nogil:
    if not recent.is_unread:
        return NULL
    recent.is_unread = False
    return recent.message
