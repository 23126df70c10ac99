# Conversions to, from and between floats: round to nearest even, and overflow to infinity.
# Written without branches on the data, so that every loop vectorises. A NaN crosses between f16
# and f32 as it does in the CPUs' own instructions, so that all builds give the same bits.

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t


cdef union FloatBits:
    float value
    uint32_t bits

cdef union DoubleBits:
    double value
    uint64_t bits


cdef inline uint32_t bits_of(float value) noexcept nogil:
    cdef FloatBits both
    both.value = value
    return both.bits


cdef inline float float_from(uint32_t bits) noexcept nogil:
    cdef FloatBits both
    both.bits = bits
    return both.value


cdef inline double double_from(uint64_t bits) noexcept nogil:
    cdef DoubleBits both
    both.bits = bits
    return both.value


cdef inline float f16_to_float(u16 bits) noexcept nogil:
    cdef int32_t magnitude = bits & MAGNITUDE
    cdef uint32_t rebias = 224 << 23 if magnitude >= F16_INFINITY else 112 << 23
    cdef uint32_t quiet = 1 << 22 if magnitude > F16_INFINITY else 0
    cdef uint32_t normal = (magnitude << 13) + rebias | quiet
    cdef uint32_t subnormal = bits_of(<float>magnitude * <float>(1.0 / (1 << 24)))
    return float_from((subnormal if magnitude < 0x400 else normal) | <uint32_t>(bits >> 15) << 31)


cdef inline u16 float_to_f16(float value) noexcept nogil:
    cdef int32_t magnitude = bits_of(value) & 0x7FFFFFFF
    # Adding 0.5 leaves exactly a subnormal's bits in the mantissa, rounded by the hardware.
    cdef int32_t subnormal = bits_of(float_from(magnitude) + <float>0.5) - bits_of(0.5)
    cdef int32_t normal = (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13
    cdef int32_t result = subnormal if magnitude < 113 << 23 else min(normal, <int32_t>F16_INFINITY)
    cdef int32_t nan = 0x7E00 | magnitude >> 13 & 0x3FF
    return (nan if magnitude > 0x7F800000 else result) | (bits_of(value) >> 16 & 0x8000)


cdef inline u16 float_to_bf16(float value, bint may_be_nan) noexcept nogil:
    cdef uint32_t bits = bits_of(value)
    if may_be_nan and value != value:
        return 0x7FC0
    return (bits + <uint32_t>0x7FFF + (bits >> 16 & <uint32_t>1)) >> 16


cdef inline float round_to_odd(double value) noexcept nogil:
    """A float from which a second, coarser rounding gives what one rounding would have."""
    cdef float nearest = <float>value
    cdef uint32_t toward_zero = bits_of(nearest) - (fabs(nearest) > fabs(value))
    return float_from(toward_zero | (nearest != value))


cdef inline double long_to_double(u64 bits, bint is_signed) noexcept nogil:
    """Each half becomes a mantissa exactly, and their sum rounds once."""
    cdef u64 bias = <u64>is_signed << 31
    cdef u64 two_to_84 = <u64>0x453 << 52, two_to_52 = <u64>0x433 << 52
    cdef double high = double_from(two_to_84 | (bits >> 32) ^ bias)
    cdef double low = double_from(two_to_52 | bits & 0xFFFFFFFFU)
    return (high - double_from(two_to_84 | bias | 1 << 20)) + low


cdef inline float unsigned_long_to_float(u64 bits) noexcept nogil:
    """Bits that a double would round away become one sticky bit, so only the float rounds."""
    cdef u64 sticky = (bits | (bits & 0x7FF) + 0x7FF) & ~<u64>0x7FF
    return <float>long_to_double(bits if bits >> 53 == 0 else sticky, False)


cdef inline float to_float(element x) noexcept nogil:
    if element is boolean:
        return truth_of(x.bits)
    elif element is f16:
        return f16_to_float(x.bits)
    elif element is bf16:
        return float_from(<uint32_t>x.bits << 16)
    elif element is u64:
        return <float>x if CONVERTS_LONGS else unsigned_long_to_float(x)
    else:
        return <float>x


cdef inline double to_double(element x) noexcept nogil:
    if element is boolean or element in half:
        return to_float(x)
    elif element is i64 or element is u64:
        return <double>x if CONVERTS_LONGS else long_to_double(x, element is i64)
    else:
        return <double>x


cdef inline void floats_step(const element* source, float* floats) noexcept nogil:
    cdef int64_t i
    if CONVERTS_HALVES and element is f16:
        for i in range(LANES // HALF_LANES):
            widen_halves(source + i * HALF_LANES, floats + i * HALF_LANES)
    elif element is i64 and VECTOR_BYTES < 64:
        for i in range(4 * LANES // VECTOR_BYTES):
            longs_to_floats(<const i64*>source + i * VECTOR_BYTES // 4,
                            floats + i * VECTOR_BYTES // 4)
    else:
        for i in range(LANES):
            floats[i] = to_float(source[i])
