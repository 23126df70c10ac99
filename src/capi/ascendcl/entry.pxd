cdef extern nogil:
    void enter "pyascend_enter"(const char* caller) noexcept
    int leave "pyascend_leave"(int status) noexcept
    int refuse "pyascend_refuse"(int status, const char* cause, ...) noexcept
    void lock "pyascend_lock"() noexcept
    void unlock "pyascend_unlock"() noexcept
    bint start_library() noexcept


cdef inline int require_pointer(int status, const char* name, const void* pointer) noexcept nogil:
    return refuse(status, "%s is null", name) if pointer == NULL else 0
