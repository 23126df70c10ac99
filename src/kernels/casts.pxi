# Conversions between dtypes: round to nearest even, overflow to infinity, wrap integers.
# Written without branches on the data, so that every loop vectorises.

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from machine cimport byte_swap_16, byte_swap_32, byte_swap_64

ctypedef fused target_type:  # signed targets wrap just as the unsigned ones do
    unsigned_integer
    half
    f32
    f64
    c64
    c128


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
    cdef uint32_t normal = (magnitude << 13) + rebias
    cdef uint32_t subnormal = bits_of(<float>magnitude * <float>(1.0 / (1 << 24)))
    return float_from((subnormal if magnitude < 0x400 else normal) | <uint32_t>(bits >> 15) << 31)


cdef inline u16 float_to_f16(float value) noexcept nogil:
    cdef int32_t magnitude = bits_of(value) & 0x7FFFFFFF
    # Adding 0.5 leaves exactly a subnormal's bits in the mantissa, rounded by the hardware.
    cdef int32_t subnormal = bits_of(float_from(magnitude) + <float>0.5) - bits_of(0.5)
    cdef int32_t normal = (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13
    cdef int32_t result = subnormal if magnitude < 113 << 23 else min(normal, <int32_t>F16_INFINITY)
    return (0x7E00 if magnitude > 0x7F800000 else result) | (bits_of(value) >> 16 & 0x8000)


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


cdef inline float long_to_float(u64 bits, bint is_signed) noexcept nogil:
    """Bits that a double would round away become one sticky bit, so only the float rounds."""
    cdef u64 sticky = (bits | (bits & 0x7FF) + 0x7FF) & ~<u64>0x7FF
    cdef bint fits_double = (bits + (<u64>is_signed << 52)) >> 53 == 0
    return <float>long_to_double(bits if fits_double else sticky, is_signed)


cdef inline float to_float(element x) noexcept nogil:
    if element is boolean:
        return min(x.bits, <u8>1)
    elif element is f16:
        return f16_to_float(x.bits)
    elif element is bf16:
        return float_from(<uint32_t>x.bits << 16)
    elif element is i64 or element is u64:
        return <float>x if CONVERTS_LONGS else long_to_float(x, element is i64)
    else:
        return <float>x


cdef inline double to_double(element x) noexcept nogil:
    if element is boolean or element in half:
        return to_float(x)
    elif element is i64 or element is u64:
        return <double>x if CONVERTS_LONGS else long_to_double(x, element is i64)
    else:
        return <double>x


cdef inline void convert(element x, target_type* target) noexcept nogil:
    if target_type is f32:
        target[0] = to_float(x)
    elif target_type is f64:
        target[0] = to_double(x)
    elif target_type is c64:
        target.real, target.imag = to_float(x), 0
    elif target_type is c128:
        target.real, target.imag = to_double(x), 0
    elif target_type in half and element is boolean:
        target.bits = (x.bits != 0) * (
            float_to_f16(1) if target_type is f16 else float_to_bf16(1, False))
    elif target_type is bf16:
        target.bits = float_to_bf16(to_float(x), element not in integer)
    elif target_type is f16 and element is f64:
        target.bits = float_to_f16(round_to_odd(x))
    elif target_type is f16:
        target.bits = float_to_f16(to_float(x))
    elif element is boolean:
        target[0] = min(x.bits, <u8>1)
    elif element in integer:  # no rule turns a float into an integer
        target[0] = <target_type>x


cdef inline void cast_step(const element* source, target_type* target) noexcept nogil:
    """LANES elements, through a local array, which the compiler knows is not the source."""
    cdef float floats[LANES]
    cdef target_type results[LANES]
    cdef int64_t i
    if CONVERTS_HALVES and element is f16 and (target_type is f32 or target_type is f64):
        for i in range(LANES // HALF_LANES):
            widen_halves(source + i * HALF_LANES, floats + i * HALF_LANES)
        for i in range(LANES):
            convert[f32, target_type](floats[i], results + i)
    elif CONVERTS_HALVES and element in integer and target_type is f16:
        for i in range(LANES):
            floats[i] = to_float(source[i])
        for i in range(LANES // HALF_LANES):
            narrow_to_halves(floats + i * HALF_LANES, target + i * HALF_LANES)
        return
    else:
        for i in range(LANES):
            convert(source[i], results + i)
    copy_vectors(results, target, sizeof(results))


cdef void cast(const element* source, target_type* target, int64_t count) noexcept nogil:
    """The two must not overlap. The last step may overlap the one before it."""
    cdef int64_t done = 0, i
    if count < LANES:
        for i in range(count):
            convert(source[i], target + i)
        return
    while done < count:
        done = min(done, count - LANES)
        cast_step(source + done, target + done)
        done += LANES


cdef void swap_bytes(unsigned_integer* data, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        if unsigned_integer is u16:
            data[i] = byte_swap_16(data[i])
        elif unsigned_integer is u32:
            data[i] = byte_swap_32(data[i])
        elif unsigned_integer is u64:
            data[i] = byte_swap_64(data[i])
