from libc.stdint cimport int64_t

from core.call.view cimport View


cdef struct TensorFacts:
    int64_t offset  # of its first element in its storage, in elements
    int64_t storage_bytes
    bint is_negated  # lazily, so that its memory does not show it
    bint is_inference  # made in inference mode


cdef bint is_surely_eager() noexcept
cdef bint read_tensor(object tensor, View* view, TensorFacts* facts, bint is_written) except -1
cdef object allocate(View* view, const int64_t* strides)
cdef object index_tensor(object tensor, list indices)
