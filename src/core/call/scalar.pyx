"""Casts and range checks on one value, by the same kernels that cast arrays."""

from libc.math cimport fabs, isinf
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from codes cimport (
    ANY_VALUE, BOOL, CLOSE, F64, FITS_I32, I32, I64, INFINITE, U8, DType, ValueClass, is_float,
    is_signed_integer, itemsize_of,
)
from core.call.view cimport View
from core.run.dispatch cimport active_kernels
from kernels.table cimport CastKernel
from machine cimport enter_ieee_mode, leave_ieee_mode


cdef bint cast_value(const View* scalar, DType target, uint64_t* bits) noexcept nogil:
    """Casts to a real dtype; to bool, only a 0 or 1. Returns False if no kernel makes the cast."""
    if target == BOOL:
        target = U8
    cdef CastKernel cast = active_kernels().cast[<int>scalar.dtype][<int>target]
    if cast == NULL:
        return False
    cdef uint64_t mode = enter_ieee_mode()
    cast(scalar.data, bits, 1)
    leave_ieee_mode(mode)
    return True


cdef int side_of(const View* scalar, int64_t lowest, uint64_t highest) noexcept nogil:
    cdef uint64_t bits
    active_kernels().cast[<int>scalar.dtype][<int>I64](scalar.data, &bits, 1)
    if is_signed_integer(scalar.dtype) and <int64_t>bits < 0:
        return -1 if <int64_t>bits < lowest else 0
    return 1 if bits > highest else 0


cdef inline uint64_t unsigned_maximum(DType dtype) noexcept nogil:
    return ~<uint64_t>0 >> (64 - 8 * itemsize_of(dtype))


cdef inline int64_t signed_maximum(DType dtype) noexcept nogil:
    return unsigned_maximum(dtype) >> 1


cdef int side_of_range(const View* scalar, DType dtype) noexcept nogil:
    """-1, 0 or 1 as an integer or bool scalar is below, within or above such a dtype's range."""
    if is_signed_integer(dtype):
        return side_of(scalar, -signed_maximum(dtype) - 1, signed_maximum(dtype))
    return side_of(scalar, 0, 1 if dtype == BOOL else unsigned_maximum(dtype))


cdef bint fits_width(const View* scalar, DType dtype) noexcept nogil:
    """Whether it fits the dtype's width, signed or unsigned."""
    return side_of(scalar, -signed_maximum(dtype) - 1, unsigned_maximum(dtype)) == 0


cdef ValueClass classify_double(const char* data, DType tensor) noexcept nogil:
    cdef double value, rounded
    cdef uint64_t bits
    memcpy(&value, data, sizeof(value))
    if isinf(value):
        return INFINITE
    active_kernels().cast[<int>F64][<int>tensor](&value, &bits, 1)
    active_kernels().cast[<int>tensor][<int>F64](&bits, &rounded, 1)
    return CLOSE if fabs(rounded - value) <= 1.0 / (1 << 23) else ANY_VALUE


cdef ValueClass classify_value(const View* scalar, DType tensor) noexcept nogil:
    """The class of a scalar's value beside a tensor, as pyascend/_rules/promotion.py has them."""
    if scalar.dtype == I64 and side_of_range(scalar, I32) == 0:
        return FITS_I32
    if scalar.dtype != F64 or not is_float(tensor):
        return ANY_VALUE
    cdef uint64_t mode = enter_ieee_mode()
    cdef ValueClass found = classify_double(scalar.data, tensor)
    leave_ieee_mode(mode)
    return found
