# Describes a loop to the planner.

from libc.stdint cimport int64_t, uint16_t

from codes cimport BOOL, DTYPE_COUNT, NO_DTYPE, DType, LoopKind, Operation, is_integer, itemsize_of
from kernels.loop cimport ADJACENT, CONSTANT, SPREAD, Access, Loop, LoopFunction
from kernels.table cimport Kernels, find_loop
from operands cimport OUT


cdef enum:  # sets of spacings
    ONLY_ADJACENT = 1 << ADJACENT
    ADJACENT_OR_CONSTANT = 1 << ADJACENT | 1 << CONSTANT
    ANY_STEP = (1 << SPREAD) - 1


cdef enum:  # the inputs, by their place among the operands
    FIRST = 1
    SECOND = 2
    THIRD = 3


cdef struct Signature:  # of a loop in pyascend/_rules/loops.py
    Operation operation
    LoopKind kind
    DType compute, out, first, second, third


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


cdef Loop* add_loop(Kernels* table, Signature listed, LoopFunction run, int64_t shortest_row,
                    uint16_t input_spacings, uint16_t out_spacings) noexcept nogil:
    cdef Loop* loop = <Loop*>find_loop(table, listed.operation, listed.compute, listed.kind)
    loop.run, loop.shortest_row = run, shortest_row
    loop.operation, loop.kind, loop.compute = listed.operation, listed.kind, listed.compute
    loop.access[OUT] = plain_access(listed.out, out_spacings)
    loop.access[FIRST] = plain_access(listed.first, input_spacings)
    loop.access[SECOND] = plain_access(listed.second, input_spacings)
    loop.access[THIRD] = plain_access(listed.third, input_spacings)
    return loop
