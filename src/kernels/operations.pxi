# What each operation does to its elements. Every element-wise loop is built around one of the
# steps in this file. Inline functions are always inlined, so a Variant is a constant there.

from libc.float cimport DBL_MAX, FLT_MAX
from libc.math cimport INFINITY, fabs, fabsf
from libc.stdint cimport int64_t

from codes cimport (
    AND, COPY, EQUAL, IS_FINITE, IS_INF, LESS, LESS_EQUAL, NOT, NOT_EQUAL, OR, XOR, Attributes,
    Operation,
)
from kernels.loop cimport contains
from machine cimport fail_loudly
from operands cimport OUT


cdef enum:
    BOTTOM = -0x8000  # of int16
    F16_ONE = 0x3C00
    BF16_ONE = 0x3F80


cdef struct Variant:
    Operation operation
    int scalars  # a bit for each input that is one element
    bint is_wide  # its results are wider than a byte
    int64_t count  # of results: LANES or 1


# A step computes all its results before it stores any, so `out` may be an input.
ctypedef void (*Step)(char** data, Variant variant, const Attributes*) noexcept nogil


cdef struct Body:
    # All that is constant in one compiled loop.
    Step step
    int itemsizes  # a hex digit for each operand, with that of `out` on the right
    Variant variant


ctypedef fused ordered:
    integer
    f32
    f64


cdef inline Body make_body(Operation operation, Step step, int itemsizes) noexcept nogil:
    return Body(step, itemsizes, Variant(operation, scalars=0, is_wide=itemsizes & 0xF > 1,
                                         count=LANES))


cdef inline int64_t size_of(Body body, int operand) noexcept nogil:
    return body.itemsizes >> 4 * operand & 0xF


cdef inline int64_t place(Variant variant, int operand, int64_t i) noexcept nogil:
    """Where an input has its element for result `i`."""
    return 0 if contains(variant.scalars, operand) else i


# ---- Results that are true or false ----
# They are first kept in lanes as wide as the inputs, and then packed into bytes all at once.

cdef inline bint is_packed(size_t width, Variant variant) noexcept nogil:
    return variant.count == LANES and packs_masks(width)


cdef inline void put_truth(void* lanes, int64_t i, bint truth, size_t width,
                           Variant variant) noexcept nogil:
    """Spelled so that GCC gets each lane straight from the compare instruction."""
    cdef i8 true = 1 if PACKS_ONES else -1
    if not is_packed(width, variant):
        (<i8*>lanes)[i] = truth
    elif width == 2:
        (<i16*>lanes)[i] = <i16>-<i16>truth & true
    elif width == 4:
        (<i32*>lanes)[i] = <i32>-<i32>truth & true
    else:
        (<i64*>lanes)[i] = <i64>-<i64>truth & true


cdef inline void store_truths(const void* lanes, size_t width, Variant variant,
                              void* out) noexcept nogil:
    if is_packed(width, variant):
        pack_masks(lanes, width, out)
    else:
        copy_vectors(lanes, out, variant.count)


cdef inline void put_number(element* lane, bint truth) noexcept nogil:
    """1.0 or 0.0, for a wide loop."""
    if element in half:
        lane.bits = <i16>-<i16>truth & (F16_ONE if element is f16 else BF16_ONE)
    elif element in wide_float:
        lane[0] = <element>1 if truth else <element>0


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


cdef inline bint compare(element x, element y, Variant variant) noexcept nogil:
    """A 16-bit float comes as its key."""
    if element is boolean:
        return holds[u8](truth_of(x.bits), truth_of(y.bits), variant.operation)
    elif element in half:
        if contains(variant.scalars, FIRST):  # x < y is -y < -x, which makes the scalar the second
            x.bits, y.bits = -y.bits, -x.bits
        return halves_hold(x.bits, y.bits, F16_INFINITY if element is f16 else BF16_INFINITY,
                           variant.operation)
    else:
        return holds[element](x, y, variant.operation)


cdef inline void compare_step(element** data, Variant variant, const Attributes* _) noexcept nogil:
    cdef const element* a = data[FIRST]
    cdef const element* b = data[SECOND]
    cdef bint a_is_scalar = contains(variant.scalars, FIRST)
    cdef bint b_is_scalar = contains(variant.scalars, SECOND)
    cdef u64[LANES] lanes
    cdef element[LANES] a_keys, b_keys
    cdef float[LANES] a_floats, b_floats
    cdef f32* floats[3]
    cdef bint truth
    cdef int64_t i
    if element in half:
        if WIDENS_TO_COMPARE and variant.count == LANES and not variant.is_wide:
            floats[OUT] = <f32*>data[OUT]
            floats[FIRST] = widened(a, a_is_scalar, &a_floats[0])
            floats[SECOND] = widened(b, b_is_scalar, &b_floats[0])
            compare_step[f32](floats, variant, NULL)
            return
        a = keys_of(a, 1 if a_is_scalar else variant.count, &a_keys[0])
        b = keys_of(b, 1 if b_is_scalar else variant.count, &b_keys[0])
    for i in range(variant.count):
        truth = compare[element](a[place(variant, FIRST, i)], b[place(variant, SECOND, i)], variant)
        if variant.is_wide:
            put_number[element](<element*>lanes + i, truth)
        else:
            put_truth(lanes, i, truth, sizeof(element), variant)
    if variant.is_wide:
        copy_vectors(lanes, data[OUT], variant.count * sizeof(element))
    else:
        store_truths(lanes, sizeof(element), variant, data[OUT])


# ---- Tests of floats ----

cdef inline wide_float magnitude_of(wide_float x) noexcept nogil:
    if wide_float is f32:
        return fabsf(x)
    else:
        return fabs(x)


cdef inline bint is_in_class(any_float x, Operation operation) noexcept nogil:
    cdef Operation to_infinity = EQUAL if operation == IS_INF else LESS
    if operation != IS_INF and operation != IS_FINITE:
        fail_loudly()
    if any_float in half:
        return holds[i16](x.bits & MAGNITUDE, F16_INFINITY if any_float is f16 else BF16_INFINITY,
                          to_infinity)
    else:
        return holds[any_float](magnitude_of(x), INFINITY, to_infinity)


cdef inline void classify_step(any_float** data, Variant variant,
                               const Attributes* _) noexcept nogil:
    cdef const any_float* a = data[FIRST]
    cdef u64[LANES] lanes
    cdef int64_t i
    for i in range(variant.count):
        put_truth(lanes, i, is_in_class(a[i], variant.operation), sizeof(any_float), variant)
    store_truths(lanes, sizeof(any_float), variant, data[OUT])


cdef inline void put_closeness(wide_float** data, Variant variant, const Attributes* attributes,
                               bint equal_nan) noexcept nogil:
    """As in torch, each result rounds to the compute dtype, and an infinite error is too much."""
    cdef wide_float rtol = <wide_float>attributes.rtol, atol = <wide_float>attributes.atol
    cdef wide_float largest = FLT_MAX if wide_float is f32 else DBL_MAX, x, y, allowed
    cdef const wide_float* a = data[FIRST]
    cdef const wide_float* b = data[SECOND]
    cdef u64[LANES] lanes
    cdef bint is_close
    cdef int64_t i
    for i in range(variant.count):
        x, y = a[place(variant, FIRST, i)], b[place(variant, SECOND, i)]
        allowed = atol + magnitude_of[wide_float](rtol * y)
        allowed = largest if largest < allowed else allowed  # which keeps a NaN
        is_close = (x == y) | (magnitude_of[wide_float](x - y) <= allowed)
        if equal_nan:
            is_close |= (x != x) & (y != y)
        put_truth(lanes, i, is_close, sizeof(wide_float), variant)
    store_truths(lanes, sizeof(wide_float), variant, data[OUT])


cdef inline void close_step(wide_float** data, Variant variant,
                            const Attributes* attributes) noexcept nogil:
    if attributes.equal_nan:
        put_closeness(data, variant, attributes, True)
    else:
        put_closeness(data, variant, attributes, False)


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


cdef inline void bitwise_step(bits** data, Variant variant, const Attributes* _) noexcept nogil:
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


cdef inline void select_step(bits** data, Variant variant, const Attributes* _) noexcept nogil:
    cdef const u8* condition = <const u8*>data[FIRST]
    cdef const bits* if_true = data[SECOND]
    cdef const bits* if_false = data[THIRD]
    cdef bits[LANES] results
    cdef int64_t i
    for i in range(variant.count):
        results[i] = blend(condition[place(variant, FIRST, i)], if_true[place(variant, SECOND, i)],
                           if_false[place(variant, THIRD, i)])
    copy_vectors(results, data[OUT], variant.count * sizeof(bits))
