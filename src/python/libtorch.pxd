from libc.stdint cimport int64_t

from core.call.view cimport View


cdef struct TensorFacts:
    int64_t offset  # of its first element in its storage, in elements
    int64_t storage_bytes
    bint is_negated  # lazily, so that its memory does not show it


cdef bint is_surely_eager() noexcept
cdef bint read_facts(object tensor, TensorFacts* facts) except -1
cdef object allocate(const View* view, const int64_t* strides)
