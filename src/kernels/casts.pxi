# The kernels that convert a run of adjacent elements, or tell whether they would fit.

from libc.stdint cimport int64_t

from machine cimport byte_swap_16, byte_swap_32, byte_swap_64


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


cdef bint fits_i16(const integer* values, int64_t count) noexcept nogil:
    cdef bint is_signed = <integer>-1 < 0
    cdef u64 bits = 0
    cdef int64_t i
    for i in range(count):
        bits |= <u64>values[i] + (0x8000 if is_signed else 0)
    return bits >> (16 if is_signed else 15) == 0
