cdef enum HandleKind:
    STREAM_HANDLE, BLOCK_HANDLE, TENSOR_HANDLE, SCALAR_HANDLE, INT_ARRAY_HANDLE, EXECUTOR_HANDLE


cdef extern nogil:
    void* open_handle "pyascend_open_handle"(HandleKind, void* content) noexcept
    void* find_handle "pyascend_find_handle"(const void* handle, HandleKind) noexcept
    void* close_handle "pyascend_close_handle"(const void* handle, const char* fate) noexcept
    int require_handle "pyascend_require_handle"(
        int status, const char* name, const void* handle, HandleKind) noexcept
    int destroy_handle "pyascend_destroy_handle"(
        const char* name, const void* handle, HandleKind) noexcept
