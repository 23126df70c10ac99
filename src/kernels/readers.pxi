# A reader brings one block of an input into registers, in the compute dtype.
#
# Which reader an input has is decided at run time, by a branch in each turn that always goes the
# same way. So the code grows with the sum of the layouts and dtypes, and not with their product.

from libc.stdint cimport int8_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcpy

from codes cimport BF16, BOOL, F16, F32, I8, I16, I32, I64, U8, DType, itemsize_of
from kernels.loop cimport (
    ADJACENT, BLOCK_BYTES, BLOCK_PIECES, CONSTANT, EVERY_2ND, EVERY_3RD, EVERY_4TH, IRREGULAR,
    OTHER_STEP, REVERSED, SPREAD, LoopArgs, Phase, contains, spacing_of,
)
from kernels.table cimport MAX_ITEM, MAX_STEP, PIECE_BYTES, WINDOW_BYTES
from machine cimport fail_loudly


cdef enum:  # a reader's kind is one of these, or else the Spacing of elements of the right width
    FROM_BOOL = IRREGULAR
    FROM_I8, FROM_U8, FROM_I16, FROM_I32, FROM_I64, FROM_F16, FROM_BF16, FROM_F32


cdef struct Reader:
    int kind
    bint converts_bits  # it reads another dtype of the same width
    int64_t step
    int64_t advance  # from one block to the next; 0 if SPREAD, where that varies
    const char* next  # the first element of the next block
    # If SPREAD:
    const Phase* phase  # of that block
    const char* end  # of the row's elements


# For each item size and step, with 0 for a step of -1: what each window gives to half a piece.
cdef int8_t[MAX_ITEM + 1][MAX_STEP + 1][MAX_STEP][PIECE_BYTES] step_picks


# ---- Steps ----

cdef inline void read_constant(const element* source, whole_vector* block) noexcept nogil:
    cdef u64[BLOCK_BYTES] words
    cdef u64 word
    cdef size_t i
    for i in range(sizeof(word) // sizeof(element)):
        (<element*>&word)[i] = source[0]
    for i in range(BLOCK_BYTES // sizeof(word)):
        words[i] = word
    copy_vectors(words, block, BLOCK_BYTES)


cdef inline bint can_gather(int64_t itemsize) noexcept nogil:
    """Narrower elements are better staged."""
    return itemsize >= 4


cdef inline void read_gathered(const element* source, int64_t step,
                               whole_vector* block) noexcept nogil:
    """With a step in bytes."""
    cdef whole_vector[LONG_VECTORS] values
    cdef int64_t i
    if not can_gather(sizeof(element)):
        fail_loudly()
    for i in range(BLOCK_BYTES // VECTOR_BYTES):
        gather_vector(<const char*>source + i * (VECTOR_BYTES // <int64_t>sizeof(element)) * step,
                      step, sizeof(element), &values[i])
    copy_vectors(values, block, BLOCK_BYTES)


cdef inline int64_t window_start(int64_t itemsize, int step, int window) noexcept nogil:
    """From the first element of half a piece. No window reaches past its last element."""
    if step < 0:
        return itemsize - WINDOW_BYTES
    return min(window * WINDOW_BYTES, (WINDOW_BYTES - itemsize) * (step - 1))


cdef void fill_windows(int64_t itemsize, int step) noexcept nogil:
    cdef int64_t source, pick
    cdef int window, byte
    for window in range(abs(step)):
        for byte in range(PIECE_BYTES):
            source = byte % WINDOW_BYTES // itemsize * step * itemsize + byte % itemsize
            pick = source - window_start(itemsize, step, window)
            # Where two windows overlap, both may pick a byte: they are combined with OR.
            step_picks[itemsize][max(step, 0)][window][byte] = (
                pick if 0 <= pick < WINDOW_BYTES else -1)


cdef void fill_step_picks() noexcept nogil:
    cdef int doublings, step
    for doublings in range(4):
        fill_windows(1 << doublings, -1)
        for step in range(2, MAX_STEP + 1):
            fill_windows(1 << doublings, step)


cdef inline void read_stepped(const element* source, int step, whole_vector* block) noexcept nogil:
    cdef int64_t itemsize = sizeof(element), piece
    cdef char[BLOCK_BYTES] values
    cdef const char* low
    cdef picked bytes
    cdef int window
    if step > WINDOW_BYTES // itemsize:  # there would be more windows than elements
        read_gathered(source, step * itemsize, block)
        return
    for piece in range(BLOCK_BYTES // PIECE_BYTES):
        bytes = nothing_picked()
        for window in range(abs(step)):
            low = <char*>source + piece * PIECE_BYTES * step + window_start(itemsize, step, window)
            bytes = pick_more(bytes, low, low + WINDOW_BYTES * step,
                              step_picks[itemsize][max(step, 0)][window])
        store_picked(&values[piece * PIECE_BYTES], bytes)
    copy_vectors(values, block, BLOCK_BYTES)


cdef inline void read_spread(Reader* reader, whole_vector* block) noexcept nogil:
    cdef const Phase* phase = reader.phase
    cdef const char* source = reader.next
    cdef char[BLOCK_BYTES] padded, values
    cdef int piece
    if phase.reach > reader.end - source:
        source = <const char*>memcpy(padded, source, reader.end - source)
    for piece in range(BLOCK_PIECES):
        store_picked(&values[piece * PIECE_BYTES],
                     pick_from_one(source + phase.windows[piece], phase.picks[piece]))
    copy_vectors(values, block, BLOCK_BYTES)
    reader.next += phase.advance
    reader.phase = phase.next


# ---- Dtypes ----

cdef inline uint16_t promoted_dtypes(const element* _) noexcept nogil:
    """Those that CANN's promotion takes to this compute dtype, a bit for each."""
    cdef uint16_t bytes = 1 << <int>BOOL | 1 << <int>I8 | 1 << <int>U8
    cdef uint16_t integers = bytes | 1 << <int>I16 | 1 << <int>I32 | 1 << <int>I64
    if element is i8 or element is u8:
        return 1 << <int>BOOL
    elif element is i16:
        return bytes
    elif element is i32:
        return bytes | 1 << <int>I16
    elif element is i64:
        return bytes | 1 << <int>I16 | 1 << <int>I32
    elif element in half:
        return integers
    elif element is f32:
        return integers | 1 << <int>F16 | 1 << <int>BF16
    elif element is f64:
        return integers | 1 << <int>F16 | 1 << <int>BF16 | 1 << <int>F32
    else:
        return 0


ctypedef fused promoted:  # the dtypes that are promoted to some other
    boolean
    i8
    u8
    i16
    i32
    i64
    half
    f32


cdef inline void read_converted(const promoted* source, whole_vector* block,
                                const element* _) noexcept nogil:
    """Code is compiled only for the pairs of `promoted_dtypes`."""
    cdef char[BLOCK_BYTES] values
    cdef int64_t i
    for i in range(BLOCK_BYTES // sizeof(element) // LANES):
        if element is f64 or (element is f32 and promoted is not f32) or (
                element in half and (promoted is boolean or promoted in integer)):
            cast_step(source + i * LANES, <element*>values + i * LANES)
        elif promoted in half or promoted is f32 or sizeof(promoted) > sizeof(element):
            fail_loudly()
        elif element is i8 or element is u8:
            cast_step(source + i * LANES, <u8*>values + i * LANES)
        elif element is i16:
            cast_step(source + i * LANES, <u16*>values + i * LANES)
        elif element is i32:
            cast_step(source + i * LANES, <u32*>values + i * LANES)
        elif element is i64:
            cast_step(source + i * LANES, <u64*>values + i * LANES)
        else:
            fail_loudly()
    copy_vectors(values, block, BLOCK_BYTES)


cdef inline int converting_kind(DType dtype) noexcept nogil:
    if dtype in (BOOL, I8, U8):
        return FROM_BOOL if dtype == BOOL else FROM_I8 if dtype == I8 else FROM_U8
    if dtype in (I16, I32, I64):
        return FROM_I16 if dtype == I16 else FROM_I32 if dtype == I32 else FROM_I64
    return FROM_F16 if dtype == F16 else FROM_BF16 if dtype == BF16 else FROM_F32


cdef inline bint converts_own_width(const element* _) noexcept nogil:
    return element is i8 or element is u8 or not (element is boolean or element in integer)


cdef inline void convert_bits(whole_vector* block, const element* _) noexcept nogil:
    """From the one other dtype of this width that is promoted to the compute dtype."""
    cdef u64[LANES] raw
    copy_vectors(block, raw, BLOCK_BYTES)
    if element is i8 or element is u8:
        read_converted(<const boolean*>raw, block, _)
    elif element in half:
        read_converted(<const i16*>raw, block, _)
    elif element is f32:
        read_converted(<const i32*>raw, block, _)
    elif element is f64:
        read_converted(<const i64*>raw, block, _)


# ---- A reader ----

cdef uint16_t readable_spacings(const element* _) noexcept nogil:
    cdef uint16_t spacings = ANY_STEP if can_gather(sizeof(element)) else ADJACENT_OR_CONSTANT
    if PICKS_BYTES:
        spacings |= 1 << REVERSED | 1 << EVERY_2ND | 1 << EVERY_3RD | 1 << EVERY_4TH | 1 << SPREAD
    return spacings


cdef inline Reader make_reader(const LoopArgs* args, int operand, const element* _) noexcept nogil:
    cdef DType dtype = <DType>args.dtypes[operand]
    cdef Reader reader
    reader.step, reader.phase, reader.end = args.steps[operand], NULL, NULL
    reader.advance = BLOCK_BYTES // sizeof(element) * reader.step
    reader.kind, reader.converts_bits = converting_kind(dtype), False
    if itemsize_of(dtype) == sizeof(element):
        reader.kind = spacing_of(reader.step, sizeof(element))
        reader.converts_bits = contains(promoted_dtypes(_), dtype)
        if not PICKS_BYTES and REVERSED <= reader.kind <= EVERY_4TH:
            reader.kind = OTHER_STEP
    if args.spread_input == operand:
        reader.kind, reader.advance = SPREAD, 0
    return reader


cdef inline bint is_plain(const Reader* reader) noexcept nogil:
    return reader.kind == ADJACENT and not reader.converts_bits


cdef inline void seek(Reader* reader, const char* row, int64_t column,
                      const LoopArgs* args) noexcept nogil:
    if reader.kind == SPREAD:
        reader.end = row + args.columns // args.spread.repeats * reader.step
        reader.phase = &args.spread.phases[column % args.spread.repeats]
        column //= args.spread.repeats
    reader.next = row + column * reader.step


cdef inline void read_block(Reader* reader, whole_vector* block, const element* _) noexcept nogil:
    """Each case ends with a copy in whole vectors, so that all meet in registers, not in memory."""
    cdef const element* source = <const element*>reader.next
    cdef int kind = reader.kind
    reader.next += reader.advance
    if kind == ADJACENT:
        copy_vectors(source, block, BLOCK_BYTES)
    elif kind == CONSTANT:
        read_constant(source, block)
    elif kind == REVERSED:
        read_stepped(source, -1, block)
    elif kind == EVERY_2ND:
        read_stepped(source, 2, block)
    elif kind == EVERY_3RD:
        read_stepped(source, 3, block)
    elif kind == EVERY_4TH:
        read_stepped(source, 4, block)
    elif kind == SPREAD:
        read_spread(reader, block)
    elif kind == FROM_BOOL:
        read_converted(<const boolean*>source, block, _)
    elif kind == FROM_I8:
        read_converted(<const i8*>source, block, _)
    elif kind == FROM_U8:
        read_converted(<const u8*>source, block, _)
    elif kind == FROM_I16:
        read_converted(<const i16*>source, block, _)
    elif kind == FROM_I32:
        read_converted(<const i32*>source, block, _)
    elif kind == FROM_I64:
        read_converted(<const i64*>source, block, _)
    elif kind == FROM_F16:
        read_converted(<const f16*>source, block, _)
    elif kind == FROM_BF16:
        read_converted(<const bf16*>source, block, _)
    elif kind == FROM_F32:
        read_converted(<const f32*>source, block, _)
    else:
        read_gathered(source, reader.step, block)
    if reader.converts_bits and converts_own_width(_):
        convert_bits(block, _)
