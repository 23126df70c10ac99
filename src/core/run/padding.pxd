from kernels.loop cimport Loop, LoopArgs


cdef extern nogil:
    void pad_rows(const Loop* loop, char** data, const LoopArgs* args) noexcept


cdef inline void run_loop(const Loop* loop, char** data, const LoopArgs* args) noexcept nogil:
    """On rows of any length."""
    if args.columns < loop.shortest_row:
        pad_rows(loop, data, args)
    else:
        loop.run(data, args)
