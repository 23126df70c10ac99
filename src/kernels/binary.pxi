# The operators: what each does to one pair of elements, and the one loop that they all share.
# Inline functions are always inlined, so `operation`, `form` and `wide` are constants in the loop.

from libc.stdint cimport int64_t

from pyascend._kernels.table cimport (
    AND, EQUAL, LESS, LESS_EQUAL, NOT_EQUAL, OR, SCALAR_VECTOR, VECTOR_SCALAR, VECTOR_VECTOR, Form,
    Operation, Tile, is_comparison,
)


cdef enum:
    MAGNITUDE = 0x7FFF
    F16_INFINITY = 0x7C00
    BF16_INFINITY = 0x7F80


cdef inline i16 signed_magnitude(u16 bits) noexcept nogil:
    """An integer that sorts as the 16-bit float does, with both zeros at 0."""
    cdef i16 sign = <i16>bits >> 15
    return (<i16>(bits & MAGNITUDE) ^ sign) - sign


cdef inline u8 holds(element x, element y, Operation operation) noexcept nogil:
    cdef i16 infinity, larger
    cdef u8 by_order
    if element is boolean:
        return holds[u8](min(x.bits, <u8>1), min(y.bits, <u8>1), operation)
    elif element in half:
        infinity = F16_INFINITY if element is f16 else BF16_INFINITY
        larger = max(<i16>(x.bits & MAGNITUDE), <i16>(y.bits & MAGNITUDE))
        by_order = holds[i16](signed_magnitude(x.bits), signed_magnitude(y.bits), operation)
        if operation == NOT_EQUAL:
            return by_order | (larger > infinity)
        return by_order & (larger <= infinity)
    else:
        if operation == LESS:
            return x < y
        if operation == LESS_EQUAL:
            return x <= y
        if operation == EQUAL:
            return x == y
        return x != y


cdef inline i64 combine(element x, element y, Operation operation, i64 one) noexcept nogil:
    """The result's bits. A true comparison gives `one`."""
    if element is boolean:
        if not is_comparison(operation):
            return combine[u8](min(x.bits, <u8>1), min(y.bits, <u8>1), operation, one)
    elif element in integer:
        if not is_comparison(operation):
            return x | y if operation == OR else x & y
    return one if holds(x, y, operation) else 0


cdef inline void set_lane(void* lanes, int64_t i, size_t width, i64 bits) noexcept nogil:
    if width == 1:
        (<i8*>lanes)[i] = <i8>bits
    elif width == 2:
        (<i16*>lanes)[i] = <i16>bits
    elif width == 4:
        (<i32*>lanes)[i] = <i32>bits
    else:
        (<i64*>lanes)[i] = bits


cdef inline void step(const element* a, const element* b, void* out, i64 one,
                      Operation operation, Form form, bint wide) noexcept nogil:
    """LANES results. All are computed before any is stored, so `out` may be an input."""
    cdef u64 results[LANES]
    cdef bint packed = not wide and packs_masks(sizeof(element))
    cdef size_t width = sizeof(element) if wide or packed else 1
    cdef int64_t i
    if not wide:
        one = -1 if packed else 1
    for i in range(LANES):
        set_lane(results, i, width, combine(
            a[0 if form == SCALAR_VECTOR else i], b[0 if form == VECTOR_SCALAR else i],
            operation, one))
    if packed:
        pack_masks(results, width, out)
    else:
        copy_vectors(results, out, LANES * width)


cdef inline void sweep(const element* a, const element* b, char* out, const Tile* tile,
                       Operation operation, Form form, bint wide) noexcept nogil:
    """Rows of at least LANES elements."""
    cdef size_t width = sizeof(element) if wide else 1
    cdef int64_t last = tile.columns - LANES, rows = tile.rows, i
    cdef int64_t a_pitch = tile.a_pitch, b_pitch = tile.b_pitch, out_pitch = tile.out_pitch
    cdef int64_t a_step = form != SCALAR_VECTOR, b_step = form != VECTOR_SCALAR
    cdef i64 one = tile.one
    cdef element scalar
    cdef const element* x
    cdef const element* y
    cdef u64 tail[LANES]
    while True:
        # A local copy lets the compiler keep the scalar in a register across the stores.
        scalar = b[0] if a_step else a[0]
        x = a if a_step else &scalar
        y = b if b_step else &scalar
        # The last step overlaps the one before it, so it reads first and writes last.
        step(x + last * a_step, y + last * b_step, tail, one, operation, form, wide)
        i = 0
        while i < last:
            step(x + i * a_step, y + i * b_step, out + i * width, one, operation, form, wide)
            i += LANES
        copy_vectors(tail, out + last * width, LANES * width)
        rows -= 1
        if rows == 0:
            return
        a = <const element*>(<const char*>a + a_pitch)
        b = <const element*>(<const char*>b + b_pitch)
        out += out_pitch


cdef inline void sweep_short(const element* a, const element* b, char* out, const Tile* tile,
                             Operation operation, bint wide) noexcept nogil:
    """Tiny calls and ragged edges. The planner folds other short rows into long ones."""
    cdef int64_t a_step = tile.form != SCALAR_VECTOR, b_step = tile.form != VECTOR_SCALAR
    cdef int64_t columns = tile.columns, row, i
    cdef i64 one = tile.one if wide else 1
    cdef const element* x
    cdef const element* y
    for row in range(tile.rows):
        x = <const element*>(<const char*>a + row * tile.a_pitch)
        y = <const element*>(<const char*>b + row * tile.b_pitch)
        for i in range(columns):
            set_lane(out + row * tile.out_pitch, i, sizeof(element) if wide else 1,
                     combine(x[i * a_step], y[i * b_step], operation, one))


cdef inline void by_form(const element* a, const element* b, char* out, const Tile* tile,
                         Operation operation, bint wide) noexcept nogil:
    if tile.columns < LANES:
        sweep_short(a, b, out, tile, operation, wide)
    elif tile.form == VECTOR_VECTOR:
        sweep(a, b, out, tile, operation, VECTOR_VECTOR, wide)
    elif tile.form == VECTOR_SCALAR:
        sweep(a, b, out, tile, operation, VECTOR_SCALAR, wide)
    else:
        sweep(a, b, out, tile, operation, SCALAR_VECTOR, wide)


cdef inline void by_width(const element* a, const element* b, char* out, const Tile* tile,
                          Operation operation) noexcept nogil:
    if not is_comparison(operation) or (sizeof(element) > 1 and tile.wide):
        by_form(a, b, out, tile, operation, True)
    else:
        by_form(a, b, out, tile, operation, False)


cdef void binary(const element* a, const element* b, char* out, const Tile* tile) noexcept nogil:
    if tile.operation == LESS:
        by_width(a, b, out, tile, LESS)
    elif tile.operation == LESS_EQUAL:
        by_width(a, b, out, tile, LESS_EQUAL)
    # The other operations ignore the sign, so signed integers borrow the unsigned loops.
    elif element is i8:
        binary[u8](<const u8*>a, <const u8*>b, out, tile)
    elif element is i16:
        binary[u16](<const u16*>a, <const u16*>b, out, tile)
    elif element is i32:
        binary[u32](<const u32*>a, <const u32*>b, out, tile)
    elif element is i64:
        binary[u64](<const u64*>a, <const u64*>b, out, tile)
    elif tile.operation == EQUAL:
        by_width(a, b, out, tile, EQUAL)
    elif tile.operation == NOT_EQUAL:
        by_width(a, b, out, tile, NOT_EQUAL)
    elif element is boolean or element in unsigned_integer:
        if tile.operation == OR:
            by_width(a, b, out, tile, OR)
        else:
            by_width(a, b, out, tile, AND)
