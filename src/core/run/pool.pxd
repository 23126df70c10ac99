from libc.stdint cimport int64_t


cdef enum:
    MAX_THREADS = 256


cdef enum Threading:  # whose threads share a job with its caller
    POOL_THREADS  # our own workers
    TORCH_THREADS  # torch's where they suit the job, or else as many of the pool's as torch may use


cdef struct WorkCursor:
    # One thread's place in a job.
    int worker  # 0 is the caller
    int threads  # in the job
    int empty_ranges  # how many this thread has found, starting with its own
    int largest_piece  # in units; 0 if the job is so small that each range is taken whole
    int64_t items  # in the job
    int64_t grain  # items in a unit


# Calls `take_items` until that returns False. It must get through all the items if it runs alone.
ctypedef void (*Task)(const void* context, WorkCursor* cursor) noexcept nogil


cdef extern nogil:
    bint start_pool() noexcept
    void set_thread_limit "pyascend_set_thread_limit"(int64_t threads) noexcept
    int thread_limit "pyascend_thread_limit"() noexcept
    int threads_for "pyascend_threads_for"(int64_t items, int64_t cycles) noexcept
    void parallel_for(Task task, const void* context, size_t context_size, int64_t items,
                      int64_t cycles, Threading threading) noexcept
    bint take_items(WorkCursor* cursor, int64_t* first, int64_t* stop) noexcept
