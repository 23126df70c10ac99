# The operators: what each does to one pair of elements, and the one loop that they all share.
# Inline functions are always inlined, so `operation`, `form` and `full_width` are constants there.

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from codes cimport AND, EQUAL, LESS, LESS_EQUAL, NOT_EQUAL, OR, Operation, is_comparison
from kernels.table cimport (
    ANY_STEPS, SCALAR_VECTOR, VECTOR_SCALAR, VECTOR_VECTOR, BinaryKernel, Form, KernelArgs,
)
from machine cimport SMALLEST_PAGE, fail_loudly


cdef enum:
    BOTTOM = -0x8000  # of int16
    ALIASING_BYTES = 512  # stores this far back may still be on their way


ctypedef fused ordered:
    integer
    f32
    f64

ctypedef fused lane:
    i8
    i16
    i32
    i64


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


cdef inline const f32* widened(const half* halves, bint is_scalar, f32* floats) noexcept nogil:
    if is_scalar:
        floats[0] = to_float(halves[0])
    else:
        cast_step(halves, floats)
    return floats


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


cdef inline lane mask(bint truth, size_t width, lane one) noexcept nogil:
    """`one` or 0, spelled so that GCC gets it straight from the compare instruction."""
    return <lane>truth if sizeof(lane) < width else <lane>-<lane>truth & one


cdef inline i16 rank_of(i16 key, i16 infinity) noexcept nogil:
    """Shifts -infinity to the bottom of the range, so that NaNs of either sign are at the top."""
    return <i16>(key + infinity + BOTTOM)


cdef inline bint halves_hold(i16 x, i16 y, i16 infinity, Operation operation) noexcept nogil:
    """For keys. Only `y` is tested for NaN, so a scalar is best passed as `y`."""
    cdef i16 inclusive = operation == LESS_EQUAL, limit = rank_of(y + inclusive, infinity)
    cdef bint y_is_number = limit <= rank_of(infinity + inclusive, infinity)
    if operation == EQUAL or operation == NOT_EQUAL:
        return ((x == y) & y_is_number) ^ (operation == NOT_EQUAL)
    return rank_of(x, infinity) < (limit if y_is_number else <i16>BOTTOM)


cdef inline lane combine(element x, element y, Operation operation, Form form,
                         lane one) noexcept nogil:
    """A true comparison gives `one`. A 16-bit float comes as its key."""
    cdef i16 infinity
    if element is boolean:
        return combine[u8, lane](min(x.bits, <u8>1), min(y.bits, <u8>1), operation, form, one)
    elif element in half:
        infinity = F16_INFINITY if element is f16 else BF16_INFINITY
        if form == SCALAR_VECTOR:  # x < y is -y < -x, which makes the scalar the second
            x.bits, y.bits = -y.bits, -x.bits
        return mask[lane](halves_hold(x.bits, y.bits, infinity, operation), 2, one)
    else:
        if element in integer:
            if operation == OR:
                return <lane>(x | y)
            if operation == AND:
                return <lane>(x & y)
        return mask[lane](holds[element](x, y, operation), sizeof(element), one)


cdef inline void put(element x, element y, void* lanes, int64_t i, size_t width,
                     Operation operation, Form form, i64 one) noexcept nogil:
    if width == 1:
        (<i8*>lanes)[i] = combine[element, i8](x, y, operation, form, <i8>one)
    elif width == 2:
        (<i16*>lanes)[i] = combine[element, i16](x, y, operation, form, <i16>one)
    elif width == 4:
        (<i32*>lanes)[i] = combine[element, i32](x, y, operation, form, <i32>one)
    else:
        (<i64*>lanes)[i] = combine[element, i64](x, y, operation, form, one)


cdef inline void step(const element* a, const element* b, int64_t start, void* out, i64 one,
                      Operation operation, Form form, bint full_width) noexcept nogil:
    """LANES results. All are computed before any is stored, so `out` may be an input."""
    cdef u64[LANES] results
    cdef bint packed = not full_width and packs_masks(sizeof(element))
    cdef size_t width = sizeof(element) if full_width or packed else 1
    cdef int64_t i
    cdef element[LANES] a_keys, b_keys
    cdef f32[LANES] a_floats, b_floats
    if form != SCALAR_VECTOR:
        a += start
    if form != VECTOR_SCALAR:
        b += start
    if element in half:
        if WIDENS_TO_COMPARE and not full_width:
            step[f32](widened(a, form == SCALAR_VECTOR, &a_floats[0]),
                      widened(b, form == VECTOR_SCALAR, &b_floats[0]), 0, out, one, operation, form,
                      False)
            return
        a = keys_of(a, 1 if form == SCALAR_VECTOR else LANES, &a_keys[0])
        b = keys_of(b, 1 if form == VECTOR_SCALAR else LANES, &b_keys[0])
    if not full_width:
        one = -1 if packed and not PACKS_ONES else 1
    for i in range(LANES):
        put(a[0 if form == SCALAR_VECTOR else i], b[0 if form == VECTOR_SCALAR else i],
            results, i, width, operation, form, one)
    if packed:
        pack_masks(results, width, out)
    else:
        copy_vectors(results, out, LANES * width)


cdef inline bint trails(const void* source, const void* out) noexcept nogil:
    """Whether a forward loop would load just after a store to the same place in another page.

    The CPU matches loads to stores by the low 12 bits of their addresses, and would stall.
    """
    return 0 < (<size_t>out - <size_t>source) % SMALLEST_PAGE <= ALIASING_BYTES


cdef inline void sweep(const element* a, const element* b, char* out, const KernelArgs* args,
                       Operation operation, Form form, bint full_width) noexcept nogil:
    """Rows of at least LANES elements."""
    cdef int64_t itemsize = sizeof(element), width = itemsize if full_width else 1
    cdef KernelArgs plane = args[0]  # a copy, which the compiler knows that no store can change
    cdef int64_t first = 0, last = plane.columns - LANES, direction = 1, row, i
    cdef int64_t early_steps = (plane.columns - 1) // LANES - 1  # all but the last two
    cdef element scalar
    cdef const element* x
    cdef const element* y
    cdef u64[LANES] tail
    cdef bint stalls = ((form != SCALAR_VECTOR and trails(a, out))
                        or (form != VECTOR_SCALAR and trails(b, out)))
    # Only a loop on bytes is short enough to stall. The others lose by going backwards.
    if stalls and itemsize == 1 and plane.rows == 1:
        first, last, direction = last, first, -1

    for row in range(plane.rows):
        x = <const element*>(<const char*>a + row * plane.a_pitch)
        y = <const element*>(<const char*>b + row * plane.b_pitch)
        if form == SCALAR_VECTOR:
            scalar, x = x[0], &scalar
        elif form == VECTOR_SCALAR:
            scalar, y = y[0], &scalar
        i = first
        for _ in range(early_steps):
            step(x, y, i, out + i * width, plane.one, operation, form, full_width)
            i += direction * LANES
        # The last step may overlap the one before it, so it reads first and writes last.
        step(x, y, last, tail, plane.one, operation, form, full_width)
        if early_steps >= 0:
            step(x, y, i, out + i * width, plane.one, operation, form, full_width)
        copy_vectors(tail, out + last * width, LANES * width)
        out += plane.out_pitch


cdef inline void put_one(const char* a, const char* b, char* out, i64 one, Operation operation,
                         bint full_width, const element* _) noexcept nogil:
    cdef element x = (<const element*>a)[0], y = (<const element*>b)[0]
    if element in half:
        keys_of(&x, 1, &x)
        keys_of(&y, 1, &y)
    if full_width:
        put(x, y, out, 0, sizeof(element), operation, ANY_STEPS, one)
    else:
        put(x, y, out, 0, 1, operation, ANY_STEPS, 1)


cdef inline void stride(const element* a, const element* b, char* out, const KernelArgs* args,
                        Operation operation, bint full_width) noexcept nogil:
    """Rows with any steps. For elements far apart, one scalar pass beats a gather and a sweep."""
    cdef KernelArgs plane = args[0]
    cdef const char* x
    cdef const char* y
    cdef char* result
    cdef int64_t row, i
    for row in range(plane.rows):
        x = <const char*>a + row * plane.a_pitch
        y = <const char*>b + row * plane.b_pitch
        result = out + row * plane.out_pitch
        for _ in range(plane.columns // UNROLL):
            for i in range(UNROLL):
                put_one(x + i * plane.a_step, y + i * plane.b_step, result + i * plane.out_step,
                        plane.one, operation, full_width, a)
            x += UNROLL * plane.a_step
            y += UNROLL * plane.b_step
            result += UNROLL * plane.out_step
        for i in range(plane.columns % UNROLL):
            put_one(x + i * plane.a_step, y + i * plane.b_step, result + i * plane.out_step,
                    plane.one, operation, full_width, a)


cdef void pad_rows(BinaryKernel kernel, const char* a, const char* b, char* out,
                   const KernelArgs* args, size_t itemsize) noexcept nogil:
    """Takes rows shorter than LANES through padded copies: tiny calls and ragged edges.

    The planner folds any other short rows into long ones.
    """
    cdef u64[3][LANES] padded
    cdef KernelArgs one_step = args[0]
    cdef size_t size = args.columns * itemsize
    cdef int64_t row
    one_step.columns, one_step.rows = LANES, 1
    for row in range(args.rows):
        memcpy(padded[0], a + row * args.a_pitch, itemsize if args.form == SCALAR_VECTOR else size)
        memcpy(padded[1], b + row * args.b_pitch, itemsize if args.form == VECTOR_SCALAR else size)
        kernel(padded[0], padded[1], padded[2], &one_step)
        memcpy(out + row * args.out_pitch, padded[2], size if args.full_width_out else args.columns)


cdef inline void by_form(const element* a, const element* b, char* out, const KernelArgs* args,
                         Operation operation, bint full_width) noexcept nogil:
    if args.form == VECTOR_VECTOR:
        sweep(a, b, out, args, operation, VECTOR_VECTOR, full_width)
    elif args.form == VECTOR_SCALAR:
        sweep(a, b, out, args, operation, VECTOR_SCALAR, full_width)
    elif args.form == SCALAR_VECTOR:
        sweep(a, b, out, args, operation, SCALAR_VECTOR, full_width)
    elif args.form == ANY_STEPS:
        stride(a, b, out, args, operation, full_width)
    else:
        fail_loudly()


cdef inline void by_width(const element* a, const element* b, char* out, const KernelArgs* args,
                          Operation operation) noexcept nogil:
    if not is_comparison(operation) or (sizeof(element) > 1 and args.full_width_out):
        by_form(a, b, out, args, operation, True)
    else:
        by_form(a, b, out, args, operation, False)


cdef inline void run(const element* a, const element* b, char* out, const KernelArgs* args,
                     Operation operation, void* kernel) noexcept nogil:
    if args.columns < LANES and args.form != ANY_STEPS:
        pad_rows(<BinaryKernel>kernel, <const char*>a, <const char*>b, out, args, sizeof(element))
    else:
        by_width(a, b, out, args, operation)


cdef void less(const element* a, const element* b, char* out,
               const KernelArgs* args) noexcept nogil:
    run(a, b, out, args, LESS, <void*>less[element])


cdef void less_equal(const element* a, const element* b, char* out,
                     const KernelArgs* args) noexcept nogil:
    run(a, b, out, args, LESS_EQUAL, <void*>less_equal[element])


cdef void equal(const element* a, const element* b, char* out,
                const KernelArgs* args) noexcept nogil:
    run(a, b, out, args, EQUAL, <void*>equal[element])


cdef void not_equal(const element* a, const element* b, char* out,
                    const KernelArgs* args) noexcept nogil:
    run(a, b, out, args, NOT_EQUAL, <void*>not_equal[element])


cdef void bitwise_or(const element* a, const element* b, char* out,
                     const KernelArgs* args) noexcept nogil:
    run(a, b, out, args, OR, <void*>bitwise_or[element])


cdef void bitwise_and(const element* a, const element* b, char* out,
                      const KernelArgs* args) noexcept nogil:
    run(a, b, out, args, AND, <void*>bitwise_and[element])


cdef bint fits_i16(const integer* values, int64_t count) noexcept nogil:
    cdef bint is_signed = <integer>-1 < 0
    cdef u64 bits = 0
    cdef int64_t i
    for i in range(count):
        bits |= <u64>values[i] + (0x8000 if is_signed else 0)
    return bits >> (16 if is_signed else 15) == 0
