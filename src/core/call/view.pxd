# A view: where an array's elements are. Whoever makes one keeps its memory alive.

from libc.stdint cimport int64_t

from codes cimport DType, itemsize_of


cdef extern from "codes.h" nogil:  # pyascend/_rules/limits.py explains them
    enum:
        MAX_RANK
        SIZE_LIMIT_BITS
    const int64_t SIZE_LIMIT


cdef struct View:
    char* data  # the element whose indices are all 0; NULL if there is no memory yet
    DType dtype
    bint byte_swapped  # its byte order is not this CPU's
    int rank  # if above MAX_RANK, shape and strides are not filled in
    int64_t shape[MAX_RANK]
    int64_t strides[MAX_RANK]  # in bytes


cdef struct Span:
    # The bytes from a view's lowest element to the end of its highest, relative to `data`.
    int64_t low, high


cdef inline char* shifted(const char* data, int64_t offset) noexcept nogil:
    """Pointer arithmetic that is also defined for a view with no memory yet."""
    return <char*>(<size_t>data + <size_t>offset)


cdef inline int64_t magnitude(int64_t stride) noexcept nogil:
    return stride if stride >= 0 else -stride


cdef inline int64_t divide_up(int64_t amount, int64_t part) noexcept nogil:
    return (amount + part - 1) // part


cdef inline int64_t element_count(const View* view) noexcept nogil:
    cdef int64_t count = 1
    cdef int axis
    for axis in range(view.rank):
        count *= view.shape[axis]
    return count


cdef inline int64_t flat_length(const View* view) noexcept nogil:
    """How many elements it has, if they are one row-major run in native byte order; else 0."""
    cdef int64_t length = 1, itemsize = itemsize_of(view.dtype)
    cdef int axis
    if view.byte_swapped:
        return 0
    for axis in reversed(range(view.rank)):
        if view.shape[axis] != 1 and view.strides[axis] != length * itemsize:
            return 0
        length *= view.shape[axis]
    return length


cdef inline bint leads(const View* mask, const View* data) noexcept nogil:
    """Whether the mask has the sizes of the data's leading axes."""
    cdef int axis
    for axis in range(mask.rank):
        if axis >= data.rank or mask.shape[axis] != data.shape[axis]:
            return False
    return True


cdef inline int64_t extent_within(const View* view, int rank, int axis) noexcept nogil:
    """The view's extent along `axis` once it is given `rank` axes."""
    axis -= rank - view.rank
    return view.shape[axis] if axis >= 0 else 1


cdef inline int64_t stride_within(const View* view, int rank, int axis) noexcept nogil:
    """The view's stride along `axis` once it is broadcast to `rank` axes."""
    axis -= rank - view.rank
    return view.strides[axis] if axis >= 0 and view.shape[axis] != 1 else 0


cdef inline Span span_of(const View* view) noexcept nogil:
    """The view must not be empty."""
    cdef Span span = Span(0, itemsize_of(view.dtype))
    cdef int64_t reach
    cdef int axis
    for axis in range(view.rank):
        reach = (view.shape[axis] - 1) * view.strides[axis]
        if reach < 0:
            span.low += reach
        else:
            span.high += reach
    return span


cdef inline void make_scalar(View* view, void* value, DType dtype) noexcept nogil:
    view.data, view.dtype, view.byte_swapped, view.rank = <char*>value, dtype, False, 0


cdef inline void make_flat(View* view, void* data, DType dtype, int64_t count) noexcept nogil:
    make_scalar(view, data, dtype)
    view.rank, view.shape[0], view.strides[0] = 1, count, itemsize_of(dtype)


cdef inline void make_row_major(View* view) noexcept nogil:
    cdef int64_t stride = itemsize_of(view.dtype)
    cdef int axis
    for axis in reversed(range(view.rank)):
        view.strides[axis] = stride
        stride *= view.shape[axis]
