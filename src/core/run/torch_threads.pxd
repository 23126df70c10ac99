from libc.stdint cimport int64_t


# Gets the shares from `first` up to `stop`. The calling thread is the one that gets share 0.
ctypedef void (*TorchTask)(int64_t first, int64_t stop, void* context) noexcept nogil


cdef extern nogil:
    void find_torch_threads "pyascend_find_torch_threads"(const char* library) noexcept
    int torch_thread_count() noexcept
    bint can_use_torch_threads() noexcept
    void run_on_torch_threads(TorchTask task, int shares) noexcept
