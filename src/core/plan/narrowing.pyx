"""The "narrowed" strategy.

A mask such as positions < lengths compares few wide integers many times over. If they all fit
int16, which each run checks anew, they are compared in 16 bits.
"""

from libc.stdint cimport int64_t

from codes cimport DType, Operation, is_comparison, is_integer, is_signed_integer, itemsize_of
from core.call.overlap cimport is_gapless
from core.call.view cimport INPUTS, Span, View, span_of
from core.run.dispatch cimport active_kernels


cdef enum:
    MIN_BYTES_COMPARED = 192 << 10  # below this, the scan and the casts outweigh the gain
    MIN_REUSE = 24  # bytes compared for each byte of input


cdef inline bint can_scan(const View* view, DType compute) noexcept nogil:
    if view.data == NULL or view.byte_swapped or not is_integer(view.dtype):
        return False
    if is_signed_integer(view.dtype) and not is_signed_integer(compute):
        return False  # a negative value would wrap in the compute dtype, but not in int16
    return is_gapless(view)


cdef bint can_narrow(Operation operation, DType compute, const View** inputs,
                     int64_t count) noexcept nogil:
    """Whether int16 gives the compute dtype's `count` answers, and sooner. It reads the inputs."""
    cdef int64_t compared = count * itemsize_of(compute), scanned = 0
    cdef Span spans[INPUTS]
    cdef const View* view
    cdef int i
    if not (is_comparison(operation) and is_integer(compute) and itemsize_of(compute) > 2
            and compared >= MIN_BYTES_COMPARED):
        return False
    for i in range(INPUTS):
        spans[i] = span_of(inputs[i])
        scanned += spans[i].high - spans[i].low
    if scanned > compared // MIN_REUSE:
        return False
    for i in range(INPUTS):
        view = inputs[i]
        if not (can_scan(view, compute) and active_kernels().fits_i16[<int>view.dtype](
                view.data + spans[i].low,
                (spans[i].high - spans[i].low) // itemsize_of(view.dtype))):
            return False
    return True
