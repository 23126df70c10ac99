"""Borrows the OpenMP team of a library that the program has loaded, such as torch.

Between that library's calls its threads spin, with the operands in their caches, while our own
workers sleep. Nothing links to OpenMP: its functions are looked up in the library.
"""

from posix.dlfcn cimport dlsym

from machine cimport find_loaded_library, is_forked_child, pthread_atfork


cdef enum:
    OMP_PAUSE_SOFT = 1


ctypedef void (*StartParallel)(TeamTask, void*, unsigned threads, unsigned flags) noexcept nogil
ctypedef int (*Query)() noexcept nogil
ctypedef int (*Pause)(int kind) noexcept nogil

cdef StartParallel start_parallel
cdef Query get_max_threads, get_thread_num
cdef Pause pause_team
cdef bint is_borrowed
cdef bint has_run


cdef void before_fork() noexcept nogil:
    """A team that outlives a fork hangs the child's OpenMP, and we may be who started it."""
    if is_borrowed and has_run:
        pause_team(OMP_PAUSE_SOFT)


cdef void after_fork_in_child() noexcept nogil:
    global is_borrowed
    is_borrowed = False


cdef bint borrow_team(const char* library) noexcept nogil:
    """From the OpenMP that this loaded library uses. Returns False if there is none to borrow."""
    global start_parallel, get_max_threads, get_thread_num, pause_team, is_borrowed
    if is_borrowed or is_forked_child():  # which has its parent's team without its threads
        return is_borrowed
    cdef void* handle = find_loaded_library(library)
    if handle == NULL:
        return False
    start_parallel = <StartParallel>dlsym(handle, "GOMP_parallel")
    get_max_threads = <Query>dlsym(handle, "omp_get_max_threads")
    get_thread_num = <Query>dlsym(handle, "omp_get_thread_num")
    pause_team = <Pause>dlsym(handle, "omp_pause_resource_all")
    if start_parallel and get_max_threads and get_thread_num and pause_team:
        is_borrowed = pthread_atfork(before_fork, NULL, after_fork_in_child) == 0
    return is_borrowed


cdef int team_size() noexcept nogil:
    """Counting the caller, so 1 if there is no team."""
    return get_max_threads() if is_borrowed else 1


cdef int team_member() noexcept nogil:
    return get_thread_num()


cdef void run_on_team(TeamTask task, void* argument) noexcept nogil:
    """On every member, since OpenMP would end the threads that a smaller team leaves out."""
    global has_run
    has_run = True
    start_parallel(task, argument, 0, 0)
