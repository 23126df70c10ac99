"""The threads that torch's own operators run on.

Between torch's calls they spin, with the operands in their caches, while the pool's workers sleep.
Nothing links to torch: its public functions are looked up once the program has loaded it.
"""

from libc.limits cimport INT_MAX
from libc.stdint cimport int32_t, int64_t
from posix.dlfcn cimport dlsym

from machine cimport find_loaded_library, is_forked_child, pthread_atfork


ctypedef int (*GetNumThreads)() noexcept nogil
ctypedef int32_t (*ParallelFor)(int64_t begin, int64_t end, int64_t grain, TorchTask task,
                                void* context) noexcept nogil

cdef GetNumThreads get_num_threads
cdef ParallelFor torch_parallel_for  # NULL before torch 2.10, and in a forked child


cdef void forget_torch_threads() noexcept nogil:
    """A forked child has none of its parent's threads, and OpenMP would wait for them forever."""
    global torch_parallel_for
    torch_parallel_for = NULL


cdef void find_torch_threads(const char* library) noexcept nogil:
    """`library` is the path of one that is loaded, and that links to libtorch."""
    global get_num_threads, torch_parallel_for
    cdef void* handle = find_loaded_library(library)
    if handle == NULL:
        return
    # at::get_num_threads(), since its twin in C is as new as torch_parallel_for.
    get_num_threads = <GetNumThreads>dlsym(handle, "_ZN2at15get_num_threadsEv")
    if not is_forked_child() and pthread_atfork(NULL, NULL, forget_torch_threads) == 0:
        torch_parallel_for = <ParallelFor>dlsym(handle, "torch_parallel_for")


cdef int torch_thread_count() noexcept nogil:
    """What torch.get_num_threads() gives in this thread."""
    return INT_MAX if get_num_threads == NULL else get_num_threads()


cdef bint can_use_torch_threads() noexcept nogil:
    return torch_parallel_for != NULL


cdef void run_on_torch_threads(TorchTask task, int shares) noexcept nogil:
    """Inside one of torch's parallel regions, the caller gets every share.

    torch's status is a failure only if the task throws, which ours cannot.
    """
    torch_parallel_for(0, shares, 1, task, NULL)
