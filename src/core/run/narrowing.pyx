"""The "narrowed" strategy.

A mask such as `positions < lengths` compares a few wide integers with each other many times.
If they all fit int16, which each run checks anew, they are compared in 16 bits.
"""

from libc.stdint cimport int64_t

from codes cimport DType, count_operands, is_integer, is_signed_integer, itemsize_of, may_narrow
from core.call.overlap cimport is_gapless
from core.call.view cimport Span, View, span_of
from core.plan.plan cimport Work
from operands cimport FIRST_INPUT, MAX_OPERANDS


cdef enum:
    MIN_BYTES_COMPARED = 192 << 10  # below this, the scan and the casts outweigh the gain
    MIN_REUSE = 24  # bytes compared for each byte of input


cdef inline bint can_scan(const View* view, DType compute) noexcept nogil:
    if view.data == NULL or view.byte_swapped or not is_integer(view.dtype):
        return False
    if is_signed_integer(view.dtype) and not is_signed_integer(compute):
        return False  # a negative value would wrap in the compute dtype, but not in int16
    return is_gapless(view)


cdef bint can_narrow(const Work* work) noexcept nogil:
    """Whether int16 gives the compute dtype's answers, and sooner. It reads the inputs."""
    cdef DType compute = work.compute
    cdef int64_t compared = work.count * itemsize_of(compute), scanned = 0
    cdef Span spans[MAX_OPERANDS]
    cdef const View* view
    cdef int i
    if not (may_narrow(work.operation) and is_integer(compute) and itemsize_of(compute) > 2
            and compared >= MIN_BYTES_COMPARED):
        return False
    for i in range(FIRST_INPUT, count_operands(work.operation)):
        spans[i] = span_of(work.views[i])
        scanned += spans[i].high - spans[i].low
    if scanned > compared // MIN_REUSE:
        return False
    for i in range(FIRST_INPUT, count_operands(work.operation)):
        view = work.views[i]
        if not (can_scan(view, compute) and work.kernels.fits_i16[<int>view.dtype](
                view.data + spans[i].low,
                (spans[i].high - spans[i].low) // itemsize_of(view.dtype))):
            return False
    return True
