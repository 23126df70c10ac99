# Describes a loop to the planner.

from libc.stdint cimport int64_t, uint16_t

from codes cimport (
    BOOL, DTYPE_COUNT, NO_DTYPE, DType, Operation, is_comparison, is_integer, itemsize_of,
)
from kernels.loop cimport ADJACENT, CONSTANT, SPREAD, Access, Loop, LoopFunction, is_mask
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT


cdef enum:  # sets of spacings
    ONLY_ADJACENT = 1 << ADJACENT
    ADJACENT_OR_CONSTANT = 1 << ADJACENT | 1 << CONSTANT
    ANY_STEP = (1 << SPREAD) - 1


cdef uint16_t dtypes_of_size(int64_t itemsize, bint only_integers) noexcept nogil:
    cdef uint16_t found = 0
    cdef int dtype
    for dtype in range(DTYPE_COUNT):
        if dtype != NO_DTYPE and itemsize_of(<DType>dtype) == itemsize:
            if is_integer(<DType>dtype) or not only_integers:
                found |= 1 << dtype
    return found


cdef Access plain_access(DType dtype, uint16_t spacings) noexcept nogil:
    """Integers of one width are interchangeable here, and a one-byte integer serves as a bool."""
    cdef Access access = Access(dtype, spacings, dtypes=1 << <int>dtype, converted=0)
    if dtype == BOOL or is_integer(dtype):
        access.dtypes |= dtypes_of_size(itemsize_of(dtype), True)
    return access


cdef Loop describe_loop(LoopFunction run, Operation operation, DType compute, int64_t shortest_row,
                        uint16_t input_spacings, uint16_t out_spacings) noexcept nogil:
    """A loop that takes the dtypes of the operation itself."""
    cdef Loop loop
    cdef int i
    loop.run, loop.shortest_row = run, shortest_row
    loop.access[OUT] = plain_access(BOOL if is_comparison(operation) else compute, out_spacings)
    for i in range(FIRST_INPUT, MAX_OPERANDS):
        loop.access[i] = plain_access(BOOL if is_mask(operation, i) else compute, input_spacings)
    return loop
