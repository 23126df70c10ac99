"""Borrows the OpenMP team of a library that the program has loaded, such as torch.

Between that library's calls its threads spin, with the operands in their caches, while our own
workers sleep. Nothing links to OpenMP: its functions are looked up in the library.

Each calling thread has its own team, which OpenMP starts on first use. We must never be that first
use: the team would outlive the call, ignore torch's limit and hang a forked child, and OpenMP ends
the process if it cannot start a thread. No OpenMP function tells whether a team exists, so we read
that from GNU OpenMP's record of the thread. With any other OpenMP, nothing is borrowed.
"""

from posix.dlfcn cimport dlsym

from machine cimport (
    PTHREAD_KEYS_MAX, find_loaded_library, is_forked_child, is_gnu_openmp, pthread_atfork,
    pthread_getspecific, pthread_key_t, thread_data_of,
)


cdef enum:
    THREAD_DATA_BYTES = 256  # the record starts within so many of the library's thread-local bytes
    TEAM_BYTES = 4096  # a team of one, with its task, is smaller than this


cdef struct GnuPool:  # the start of libgomp's gomp_thread_pool
    void* threads
    unsigned int capacity
    unsigned int size  # counting the thread that owns the pool

cdef struct GnuThread:  # the start of libgomp's gomp_thread
    void* unused_1[2]
    char* team  # NULL outside a parallel region
    void* unused_2[2]
    unsigned int member, depth
    void* unused_3[4]
    char* task
    int unused_4[2]
    GnuPool* pool


ctypedef void (*StartParallel)(TeamTask, void*, unsigned threads, unsigned flags) noexcept nogil
ctypedef int (*Query)() noexcept nogil

cdef StartParallel start_parallel
cdef Query get_max_threads, get_thread_num
cdef pthread_key_t record_key  # gives a thread's GnuThread, or NULL before its first region
cdef bint is_borrowed


cdef bint is_in_team_of_one(const GnuThread* thread) noexcept nogil:
    return (thread.member == 0 and thread.depth == 1 and thread.pool != NULL
            and thread.team != NULL and <size_t>(thread.task - thread.team) < TEAM_BYTES)


cdef void find_record_key(void* thread_data) noexcept nogil:
    """Runs in a team of one, where the record's values are known, and so checks its layout too."""
    global record_key, is_borrowed
    cdef pthread_key_t key
    cdef char* value
    for key in range(PTHREAD_KEYS_MAX):
        value = <char*>pthread_getspecific(key)
        if <size_t>value - <size_t>thread_data < THREAD_DATA_BYTES:
            if is_in_team_of_one(<GnuThread*>value):
                record_key, is_borrowed = key, True


cdef void stop_borrowing() noexcept nogil:
    """A forked child has the record of its parent's team, but none of the threads."""
    global is_borrowed
    is_borrowed = False


cdef void borrow_team(const char* library) noexcept nogil:
    """From now on, uses the teams of the OpenMP that this loaded library uses, if it can."""
    global start_parallel, get_max_threads, get_thread_num
    cdef void* handle = find_loaded_library(library)
    if handle == NULL or is_borrowed or is_forked_child() or not is_gnu_openmp(handle):
        return
    start_parallel = <StartParallel>dlsym(handle, "GOMP_parallel")
    get_max_threads = <Query>dlsym(handle, "omp_get_max_threads")
    get_thread_num = <Query>dlsym(handle, "omp_get_thread_num")
    cdef char* thread_data = thread_data_of(<void*>start_parallel)
    if thread_data != NULL and pthread_atfork(NULL, NULL, stop_borrowing) == 0:
        start_parallel(find_record_key, thread_data, 1, 0)  # a team of one starts no thread


cdef int team_size() noexcept nogil:
    """How many threads the caller's team has, with the caller. 1 if there is none to borrow."""
    cdef GnuThread* thread = <GnuThread*>pthread_getspecific(record_key) if is_borrowed else NULL
    if thread == NULL or thread.pool == NULL or thread.team != NULL:
        return 1
    # If the program has asked for another size since, the next region would resize the team.
    cdef int size = thread.pool.size
    return size if size == get_max_threads() else 1


cdef int team_member() noexcept nogil:
    return get_thread_num()


cdef void run_on_team(TeamTask task, void* argument) noexcept nogil:
    """Runs on every member, since OpenMP would end the threads that a smaller team leaves out."""
    start_parallel(task, argument, 0, 0)
