from core.call.check cimport Call


cpdef enum Layout:  # how torch's kernel lays out a new result
    ROW_MAJOR
    LIKE_INPUTS  # by TensorIterator's rule
    LIKE_INPUT_IN_STEPS  # by that rule, in each of the operators that this one is made of


cdef bint agrees_with_torch(const Call* call) noexcept
cdef bint is_torch_faster(const Call* call) noexcept
cdef bint lay_out_as_torch(Call* call, Layout layout) noexcept
