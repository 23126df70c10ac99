from libc.stdint cimport int64_t


cdef struct Share:
    # One thread's place in a job. Seat 0 is the caller's.
    int seat, threads, emptied
    int largest_piece  # 0 in a job so small that a range is one piece, and only the caller steals
    int64_t items, grain


# Calls `take` until it returns False. It must get through all the items if it runs alone.
ctypedef void (*Task)(const void* context, Share* share) noexcept nogil

cdef int threads_for(int64_t items, int64_t cost) noexcept nogil
cdef void share_out(Task task, const void* context, size_t size, int64_t items,
                    int64_t cost) noexcept
cdef bint take(Share* share, int64_t* first, int64_t* stop) noexcept nogil
