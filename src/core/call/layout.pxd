# A tensor's layout, as aclCreateTensor describes it.

from libc.stdint cimport int64_t, uint64_t

from codes cimport DType, Fault
from core.call.text cimport Text
from core.call.view cimport Span, View


cdef enum:
    UNKNOWN_SIZE = -1


cdef struct GivenLayout:
    # aclCreateTensor's arguments.
    const int64_t* sizes
    const int64_t* strides  # NULL for row-major
    uint64_t rank
    int64_t offset
    int64_t unit  # the bytes that the strides and the offset count in
    DType dtype
    int format
    const int64_t* storage_sizes  # NULL if they were not given
    uint64_t storage_rank


cdef struct Layout:
    # The numbers are bytes from the start of the tensor's storage.
    View view  # with no data
    int64_t offset  # of the element whose indices are all 0
    Span reach  # (0, 0) if it is empty
    int64_t storage_size  # or UNKNOWN_SIZE
    int format
    Fault fault  # one that does not depend on its memory


cdef struct Room:
    # The block of memory that a storage lies in.
    int64_t start  # of the storage, in the block
    int64_t size  # of the block, or UNKNOWN_SIZE


cdef extern nogil:
    void read_layout "pyascend_read_layout"(Layout*, const GivenLayout*) noexcept
    Fault check_layout "pyascend_check_layout"(const Layout*, Room) noexcept
    void word_layout_fault "pyascend_word_layout_fault"(Text*, const Layout*, Room) noexcept
