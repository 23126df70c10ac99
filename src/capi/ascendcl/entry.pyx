"""The way into and out of every public function: `enter(name)`, then `return leave(status)`.

One lock guards all handles, blocks and counters, and is held in between. Work on elements takes
long, so a call first pins its blocks, and then does that work between `unlock` and `lock`.

A check gives 0, or the status from `refuse`. So `x or y` is the first refusal of two checks.
"""

from libc.stdio cimport snprintf

from capi.acl cimport status_name
from core.run.startup cimport start_core
from machine cimport (
    pthread_atfork, pthread_mutex_init, pthread_mutex_lock, pthread_mutex_t, pthread_mutex_unlock,
    pthread_once, pthread_once_t,
)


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


cdef pthread_once_t once
cdef pthread_mutex_t mutex
cdef bint has_started


cdef void lock() noexcept nogil:
    pthread_mutex_lock(&mutex)


cdef void unlock() noexcept nogil:
    pthread_mutex_unlock(&mutex)


cdef void start() noexcept nogil:
    global has_started
    pthread_mutex_init(&mutex, NULL)
    # A fork waits for the lock, so the child never finds it held by a thread that it lacks.
    has_started = start_core() and pthread_atfork(lock, unlock, unlock) == 0


cdef bint start_library() noexcept nogil:
    """Returns False if the process has no thread-local key or fork handler left."""
    pthread_once(&once, start)
    return has_started


cdef void enter(const char* caller) noexcept nogil:
    start_library()
    recent.caller = caller
    lock()


cdef int leave(int status) noexcept nogil:
    unlock()
    return status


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


cdef public const char* aclGetRecentErrMsg() noexcept nogil:
    if not recent.is_unread:
        return NULL
    recent.is_unread = False
    return recent.message
