cdef extern nogil:
    void enter "pyascend_enter"(const char* caller) noexcept
    int leave "pyascend_leave"(int status) noexcept
    void lock "pyascend_lock"() noexcept
    void unlock "pyascend_unlock"() noexcept
    bint start_library() noexcept
