from libc.stdint cimport int64_t

from codes cimport DType
from core.call.view cimport View
from core.plan.plan cimport BUFFER_BYTES
from core.run.staging cimport Scratch


cdef enum:  # what the filters keep in a thread's buffers
    COPIED, WIDENED, CONVERTED, LISTS


cdef enum:
    SMALLEST_CAPACITY = BUFFER_BYTES // 8


cdef struct Sequence:
    # An array's elements in row-major order.
    View view  # with as few axes as give that order, and at least one
    int64_t itemsize
    bint is_dense  # they are adjacent


cdef struct Reader:
    # Gives one thread any part of a sequence as adjacent elements, of some dtype and byte order.
    const Sequence* sequence
    DType dtype
    bint byte_swapped
    bint stages  # they do not lie so already
    Scratch* scratch
    int64_t capacity  # the most that can be read at once; a power of 2
    int64_t stop  # it stages ahead, up to here; set this before reading
    char* staged
    int64_t staged_first, staged_stop


cdef extern nogil:
    void make_sequence(Sequence*, const View*, int rank) noexcept
    char* address_of(const View*, int64_t position) noexcept
    void copy_range(const Sequence*, int64_t first, int64_t count, char* adjacent, bint reads,
                    Scratch*) noexcept
    bint start_reader(Reader*, const Sequence*, DType, bint byte_swapped) noexcept
    char* read "read_range"(Reader*, int64_t first, int64_t count) noexcept
