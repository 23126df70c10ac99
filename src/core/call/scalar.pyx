"""Casts and range checks on one value, by the same kernels that cast arrays."""

from libc.float cimport DBL_EPSILON, FLT_EPSILON
from libc.math cimport fabs, isinf, isnan, trunc
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from codes cimport (
    ANY_VALUE, AS_TORCH, BOOL, BY_VALUE, CLOSE, F16, F32, F64, FITS_I32, I32, I64, INFINITE,
    NOT_TINY, U64, DType, ValueClass, is_float, is_integer, is_signed_integer, itemsize_of,
)
from core.call.check cimport Call
from core.call.rules cimport HOST
from core.call.view cimport View, make_scalar
from core.run.dispatch cimport active_kernels
from kernels.table cimport CastKernel
from machine cimport enter_ieee_mode, leave_ieee_mode


cdef enum:
    LARGEST_F16 = 65504


cdef inline uint64_t load(const View* scalar) noexcept nogil:
    """Its bytes in this CPU's order. A tensor that has no data yet counts as zero."""
    cdef uint64_t bits = 0
    cdef long size = itemsize_of(scalar.dtype), i
    if scalar.data == NULL:
        return 0
    if size == sizeof(bits) and not scalar.byte_swapped:  # as every Python int or float is
        memcpy(&bits, scalar.data, sizeof(bits))
        return bits
    for i in range(size):
        (<char*>&bits)[i] = scalar.data[size - 1 - i if scalar.byte_swapped else i]
    return bits


cdef double to_double(const View* scalar) noexcept nogil:
    cdef double value
    if scalar.dtype == F64:
        (<uint64_t*>&value)[0] = load(scalar)
    else:
        cast_value(scalar, F64, <uint64_t*>&value)
    return value


cdef bint is_nan(const View* scalar) noexcept nogil:
    cdef uint64_t mode = enter_ieee_mode()
    cdef bint found = isnan(to_double(scalar))
    leave_ieee_mode(mode)
    return found


cdef int sign_of_fraction(const View* scalar) noexcept nogil:
    """-1, 0 or 1 as a finite value is below, at or above its integer part."""
    if not is_float(scalar.dtype):
        return 0
    cdef uint64_t mode = enter_ieee_mode()
    cdef double value = to_double(scalar)
    cdef int sign = (value > trunc(value)) - (value < trunc(value))
    leave_ieee_mode(mode)
    return sign


cdef bint is_true(const View* scalar, bint drops_tiny) noexcept nogil:
    """Not zero. With `drops_tiny`, as CANN's host code has it: NaN and tiny floats are false."""
    cdef uint64_t mode = enter_ieee_mode()
    cdef double size = fabs(to_double(scalar))
    cdef bint truth = size != 0
    if drops_tiny:
        truth = size >= (DBL_EPSILON if scalar.dtype == F64 else FLT_EPSILON)
    leave_ieee_mode(mode)
    return truth


cdef inline bint round_to_normal_f32(uint64_t double_bits, uint64_t* bits) noexcept nogil:
    """In integers, so in any float mode. Returns False unless the result is zero or normal."""
    cdef uint64_t size = double_bits << 1 >> 1, sign = double_bits >> 63 << 31
    cdef int exponent = <int>(size >> 52) - 1023
    if size and not -126 <= exponent <= 126:
        return False
    size += (1 << 28) - 1 + (size >> 29 & 1)  # so that dropping 29 bits rounds to nearest even
    bits[0] = sign | ((size >> 29) - (<uint64_t>(1023 - 127) << 23) if size >> 29 else 0)
    return True


cdef bint cast_value(const View* scalar, DType target, uint64_t* bits) noexcept nogil:
    """Casts to a real dtype. Returns False for a float to an integer, which no kernel does."""
    if target == BOOL:
        (<uint8_t*>bits)[0] = is_true(scalar, False)
        return True
    cdef CastKernel cast = active_kernels().cast[<int>scalar.dtype][<int>target]
    if cast == NULL:
        return False
    cdef uint64_t source = load(scalar), mode = enter_ieee_mode()
    cast(&source, bits, 1)
    leave_ieee_mode(mode)
    return True


cdef inline int truncate(const View* scalar, View* whole, uint64_t* bits) noexcept nogil:
    """Makes `whole` the scalar's integer part, as an i64 or a u64 that is held in `bits`.

    Returns -1 or 1, and makes it zero, if it is below or above both their ranges. NaN is above.
    """
    cdef double value, two_to_63 = <double>(<uint64_t>1 << 63)
    if scalar.dtype == I64:
        make_scalar(whole, bits, I64)
        bits[0] = load(scalar)
        return 0
    if not is_float(scalar.dtype):
        cast_value(scalar, I64, bits)
        make_scalar(whole, bits, I64 if is_signed_integer(scalar.dtype) else U64)
        return 0
    value, bits[0] = trunc(to_double(scalar)), 0
    make_scalar(whole, bits, I64 if value < 0 else U64)
    if not -two_to_63 <= value < 2 * two_to_63:
        return -1 if value < 0 else 1
    bits[0] = <uint64_t><int64_t>value if value < 0 else <uint64_t>value
    return 0


cdef inline void cast_in_place(View* scalar, DType target, uint64_t* bits) noexcept nogil:
    """Makes the view one of the cast value, which is held in `bits`."""
    if scalar.dtype != target:
        cast_value(scalar, target, bits)
        make_scalar(scalar, bits, target)


cdef inline bint rounds_twice(const Call* call, DType given) noexcept nogil:
    """torch takes an f64 to f16 through f32."""
    cdef bint follows_torch = call.platform == HOST and call.options & AS_TORCH
    return call.promoted == F16 and given == F64 and follows_torch


cdef void cast_by_kernels(const Call* call, const View* given, DType target,
                          uint64_t* bits) noexcept nogil:
    cdef uint64_t held = load(given)
    cdef View scalar
    make_scalar(&scalar, &held, given.dtype)
    if is_float(call.promoted):
        if rounds_twice(call, scalar.dtype):
            cast_in_place(&scalar, F32, &held)
        cast_in_place(&scalar, call.promoted, &held)
    elif is_float(scalar.dtype) and (is_integer(target) or call.scalar_rule == BY_VALUE):
        truncate(given, &scalar, &held)

    if target == BOOL:
        (<uint8_t*>bits)[0] = is_true(&scalar, call.scalar_rule == NOT_TINY)
    elif target == scalar.dtype:
        bits[0] = held
    else:
        cast_value(&scalar, target, bits)


cdef void cast_input(const Call* call, int operand, DType target, uint64_t* bits) noexcept nogil:
    """For an input that `is_cast_once`. If it has the target's dtype, it keeps its bits.

    What a Python scalar most often becomes needs no kernel, which spares a small call 6%.
    """
    cdef const View* given = &call.operands[operand].view
    if given.dtype == I64 and is_integer(call.promoted) and is_integer(target):
        bits[0] = load(given)  # its first bytes are the lowest
    elif not (given.dtype == F64 and call.promoted == target == F32
              and round_to_normal_f32(load(given), bits)):
        cast_by_kernels(call, given, target, bits)


cdef inline int side_of(const View* scalar, int64_t lowest, uint64_t highest) noexcept nogil:
    cdef View whole
    cdef uint64_t bits
    cdef int side = truncate(scalar, &whole, &bits)
    if side:
        return side
    if whole.dtype == I64 and <int64_t>bits < 0:
        return -1 if <int64_t>bits < lowest else 0
    return 1 if bits > highest else 0


cdef inline uint64_t unsigned_maximum(DType dtype) noexcept nogil:
    return ~<uint64_t>0 >> (64 - 8 * itemsize_of(dtype))


cdef inline int64_t signed_maximum(DType dtype) noexcept nogil:
    return unsigned_maximum(dtype) >> 1


cdef int side_of_finite(const View* scalar, DType dtype) noexcept nogil:
    cdef uint64_t mode = enter_ieee_mode(), bits
    cdef double value = to_double(scalar)
    cdef View rounded
    cdef int side = 0
    if fabs(value) > LARGEST_F16 and not isinf(value):
        cast_value(scalar, dtype, &bits)
        make_scalar(&rounded, &bits, dtype)
        if isinf(to_double(&rounded)):
            side = 1 if value > 0 else -1
    leave_ieee_mode(mode)
    return side


cdef int side_of_range(const View* scalar, DType dtype) noexcept nogil:
    """-1, 0 or 1 as it is below, within or above a dtype's range.

    For an integer dtype, its integer part counts. For a float, only a value that becomes infinite
    is outside.
    """
    if is_float(dtype):
        return side_of_finite(scalar, dtype)
    if is_signed_integer(dtype):
        return side_of(scalar, -signed_maximum(dtype) - 1, signed_maximum(dtype))
    return side_of(scalar, 0, 1 if dtype == BOOL else unsigned_maximum(dtype))


cdef int side_of_input(const Call* call, int operand) noexcept nogil:
    """The same for the promoted dtype, and an input as `cast_input` rounds it."""
    cdef const View* given = &call.operands[operand].view
    cdef int side = side_of_range(given, call.promoted)
    cdef uint64_t bits
    cdef View single
    if side or not rounds_twice(call, given.dtype):
        return side
    cast_value(given, F32, &bits)
    make_scalar(&single, &bits, F32)
    return side_of_range(&single, F16)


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
    return CLOSE if fabs(rounded - value) <= FLT_EPSILON else ANY_VALUE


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
