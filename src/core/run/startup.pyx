"""Starts the core. Cython's own start-up code needs Python, so the build leaves it out.

For that reason no file of the core or the kernels may have a statement at module level.
"""

from core.run.cpus cimport usable_cpus
from core.run.dispatch cimport AVX512, cap_isa, isa_name
from core.run.pool cimport set_thread_limit, start_pool
from core.run.staging cimport start_staging
from machine cimport pthread_once, pthread_once_t

cdef pthread_once_t once
cdef bint has_started


cdef void start() noexcept nogil:
    global has_started
    cap_isa(isa_name(AVX512))
    set_thread_limit(usable_cpus())
    has_started = start_staging() and start_pool()


cdef bint start_core() noexcept nogil:
    """Each front end calls this first, and then applies its settings.

    Returns False if the process has no thread-local key or fork handler left.
    """
    pthread_once(&once, start)
    return has_started
