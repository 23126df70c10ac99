"""The way into and out of every public function: `enter(name)`, then `return leave(status)`.

One lock guards all handles, blocks and counters, and is held in between. Work on elements takes
long, so a call first pins its blocks, and then does that work between `unlock` and `lock`.
"""

from capi.ascendcl.errors cimport set_caller
from core.run.startup cimport start_core
from machine cimport (
    pthread_atfork, pthread_mutex_init, pthread_mutex_lock, pthread_mutex_t, pthread_mutex_unlock,
    pthread_once, pthread_once_t,
)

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
    set_caller(caller)
    lock()


cdef int leave(int status) noexcept nogil:
    unlock()
    return status
