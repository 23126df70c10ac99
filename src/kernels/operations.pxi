# What each operation does to its elements. Every element-wise loop is built around one of the
# steps in this file. Inline functions are always inlined, so a Variant is a constant there.

from libc.stdint cimport int64_t

from codes cimport AND, COPY, EQUAL, LESS, LESS_EQUAL, NOT, NOT_EQUAL, OR, XOR, Operation
from kernels.loop cimport contains
from machine cimport fail_loudly
from operands cimport OUT


cdef enum:
    BOTTOM = -0x8000  # of int16


cdef enum:  # the inputs, by their place among the operands
    FIRST = 1
    SECOND = 2
    THIRD = 3


cdef struct Variant:
    Operation operation
    int scalars  # a bit for each input that is one element
    bint full_width  # results are as wide as the compute dtype; if not, they are bytes
    int64_t count  # of results: LANES or 1


# A step computes all its results before it stores any, so `out` may be an input.
ctypedef void (*Step)(char** data, Variant variant, i64 one) noexcept nogil


ctypedef fused ordered:
    integer
    f32
    f64

ctypedef fused lane:
    i8
    i16
    i32
    i64


cdef inline int64_t place(Variant variant, int operand, int64_t i) noexcept nogil:
    """Where an input has its element for result `i`."""
    return 0 if contains(variant.scalars, operand) else i


# ---- Comparisons ----

cdef inline const half* keys_of(const half* floats, int64_t count, half* keys) noexcept nogil:
    """Integers that sort as the floats do: the magnitude with its sign, so both zeros are 0."""
    cdef i16 sign
    cdef int64_t i
    if APPLIES_SIGNS and count == LANES:
        signed_magnitudes(floats, keys)
        return keys
    for i in range(count):
        sign = <i16>floats[i].bits >> 15
        keys[i].bits = (<i16>(floats[i].bits & MAGNITUDE) ^ sign) - sign
    return keys


cdef inline f32* widened(const half* halves, bint is_scalar, float* floats) noexcept nogil:
    if is_scalar:
        floats[0] = to_float(halves[0])
    else:
        floats_step(halves, floats)
    return <f32*>floats


cdef inline bint holds(ordered x, ordered y, Operation operation) noexcept nogil:
    if operation == LESS:
        return x < y
    if operation == LESS_EQUAL:
        return x <= y
    if operation == EQUAL:
        return x == y
    if operation == NOT_EQUAL:
        return x != y
    fail_loudly()


cdef inline lane one_or_zero(bint truth, size_t width, lane one) noexcept nogil:
    """`one` or 0, spelled so that GCC gets it straight from the compare instruction."""
    return <lane>truth if sizeof(lane) < width else <lane>-<lane>truth & one


cdef inline i16 nan_last(i16 key, i16 infinity) noexcept nogil:
    """Shifts -infinity to the bottom of the range, so that NaNs of either sign are at the top."""
    return <i16>(key + infinity + BOTTOM)


cdef inline bint halves_hold(i16 x, i16 y, i16 infinity, Operation operation) noexcept nogil:
    """For keys. Only `y` is tested for NaN, so a scalar is best passed as `y`."""
    cdef i16 inclusive = operation == LESS_EQUAL, limit = nan_last(y + inclusive, infinity)
    cdef bint y_is_number = limit <= nan_last(infinity + inclusive, infinity)
    if operation == EQUAL or operation == NOT_EQUAL:
        return ((x == y) & y_is_number) ^ (operation == NOT_EQUAL)
    return nan_last(x, infinity) < (limit if y_is_number else <i16>BOTTOM)


cdef inline lane compare(element x, element y, Variant variant, lane one) noexcept nogil:
    """Gives `one` if true. A 16-bit float comes as its key."""
    cdef i16 infinity
    if element is boolean:
        return compare[u8, lane](truth_of(x.bits), truth_of(y.bits), variant, one)
    elif element in half:
        infinity = F16_INFINITY if element is f16 else BF16_INFINITY
        if contains(variant.scalars, FIRST):  # x < y is -y < -x, which makes the scalar the second
            x.bits, y.bits = -y.bits, -x.bits
        return one_or_zero[lane](halves_hold(x.bits, y.bits, infinity, variant.operation), 2, one)
    else:
        return one_or_zero[lane](holds[element](x, y, variant.operation), sizeof(element), one)


cdef inline void put_comparison(element x, element y, void* lanes, int64_t i, size_t width,
                                Variant variant, i64 one) noexcept nogil:
    if width == 1:
        (<i8*>lanes)[i] = compare[element, i8](x, y, variant, <i8>one)
    elif width == 2:
        (<i16*>lanes)[i] = compare[element, i16](x, y, variant, <i16>one)
    elif width == 4:
        (<i32*>lanes)[i] = compare[element, i32](x, y, variant, <i32>one)
    else:
        (<i64*>lanes)[i] = compare[element, i64](x, y, variant, one)


cdef inline void compare_step(element** data, Variant variant, i64 one) noexcept nogil:
    cdef const element* a = data[FIRST]
    cdef const element* b = data[SECOND]
    cdef bint a_is_scalar = contains(variant.scalars, FIRST)
    cdef bint b_is_scalar = contains(variant.scalars, SECOND)
    cdef bint narrows = variant.count == LANES and not variant.full_width
    cdef bint packed = narrows and packs_masks(sizeof(element))
    cdef size_t width = sizeof(element) if variant.full_width or packed else 1
    cdef u64[LANES] results
    cdef element[LANES] a_keys, b_keys
    cdef float[LANES] a_floats, b_floats
    cdef f32* floats[3]
    cdef int64_t i
    if element in half:
        if WIDENS_TO_COMPARE and narrows:
            floats[OUT] = <f32*>data[OUT]
            floats[FIRST] = widened(a, a_is_scalar, &a_floats[0])
            floats[SECOND] = widened(b, b_is_scalar, &b_floats[0])
            compare_step[f32](floats, variant, one)
            return
        a = keys_of(a, 1 if a_is_scalar else variant.count, &a_keys[0])
        b = keys_of(b, 1 if b_is_scalar else variant.count, &b_keys[0])
    if not variant.full_width:
        one = -1 if packed and not PACKS_ONES else 1
    for i in range(variant.count):
        put_comparison(a[place(variant, FIRST, i)], b[place(variant, SECOND, i)], results, i,
                       width, variant, one)
    if packed:
        pack_masks(results, width, data[OUT])
    else:
        copy_vectors(results, data[OUT], variant.count * width)


# ---- Operations on bits, for which one unsigned dtype serves all of its width ----

cdef inline bits combine(bits x, bits y, Operation operation) noexcept nogil:
    """An operation with one input ignores `y`."""
    if bits is boolean:
        x.bits = combine[u8](truth_of(x.bits), truth_of(y.bits), operation)
        return boolean(x.bits & 1) if operation == NOT else x
    else:
        if operation == OR:
            return x | y
        if operation == AND:
            return x & y
        if operation == XOR:
            return x ^ y
        if operation == NOT:
            return ~x
        if operation == COPY:
            return x
        fail_loudly()


cdef inline void bitwise_step(bits** data, Variant variant, i64 _one) noexcept nogil:
    cdef int second = FIRST if variant.operation in (NOT, COPY) else SECOND
    cdef const bits* a = data[FIRST]
    cdef const bits* b = data[second]
    cdef bits[LANES] results
    cdef int64_t i
    for i in range(variant.count):
        results[i] = combine(a[place(variant, FIRST, i)], b[place(variant, second, i)],
                             variant.operation)
    copy_vectors(results, data[OUT], variant.count * sizeof(bits))


cdef inline bits blend(u8 condition, bits if_true, bits if_false) noexcept nogil:
    """In arithmetic, since a branch on a mask would often be mispredicted."""
    if bits is boolean:
        return boolean(truth_of(blend[u8](condition, if_true.bits, if_false.bits)))
    else:
        return if_true ^ (if_true ^ if_false) & <bits><i8>-(condition == 0)


cdef inline void select_step(bits** data, Variant variant, i64 _one) noexcept nogil:
    cdef const u8* condition = <const u8*>data[FIRST]
    cdef const bits* if_true = data[SECOND]
    cdef const bits* if_false = data[THIRD]
    cdef bits[LANES] results
    cdef int64_t i
    for i in range(variant.count):
        results[i] = blend(condition[place(variant, FIRST, i)], if_true[place(variant, SECOND, i)],
                           if_false[place(variant, THIRD, i)])
    copy_vectors(results, data[OUT], variant.count * sizeof(bits))
