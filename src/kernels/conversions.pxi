# Conversions between any two dtypes. Floats follow floats.pxi, and integers wrap.

from libc.stdint cimport int64_t

ctypedef fused target_type:  # signed targets wrap just as the unsigned ones do
    unsigned_integer
    half
    f32
    f64
    c64
    c128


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
        target[0] = truth_of(x.bits)
    elif element in integer:  # no rule turns a float into an integer
        target[0] = <target_type>x


cdef inline void cast_step(const element* source, target_type* target) noexcept nogil:
    """LANES elements, through a local array, which the compiler knows is not the source."""
    cdef float floats[LANES]
    cdef target_type results[LANES]
    cdef int64_t i
    if target_type is f32 or (element is f16 and target_type is f64):
        floats_step(source, floats)
        for i in range(LANES):
            convert[f32, target_type](floats[i], results + i)
    elif target_type is bf16 and element in integer:
        floats_step(source, floats)
        for i in range(LANES):
            results[i].bits = float_to_bf16(floats[i], False)
    elif CONVERTS_HALVES and target_type is f16 and (element in integer or element is f32):
        floats_step(source, floats)
        for i in range(LANES // HALF_LANES):
            narrow_to_halves(floats + i * HALF_LANES, target + i * HALF_LANES)
        return
    else:
        for i in range(LANES):
            convert(source[i], results + i)
    copy_vectors(results, target, sizeof(results))
