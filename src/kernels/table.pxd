# What the engine may ask of a kernel build. Kernels see pointers, strides and counts only.
# Strides count bytes, and no pointer has to be aligned.

from libc.stdint cimport int8_t, int64_t, uint16_t, uint64_t


cdef enum DType:  # in the order of pyascend._dtypes.ALL
    BOOL, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, C64, C128
    DTYPE_COUNT


cpdef enum Operation:
    LESS, LESS_EQUAL, EQUAL, NOT_EQUAL
    OR, AND  # bitwise operations come after the comparisons


cdef enum Form:
    VECTOR_VECTOR, VECTOR_SCALAR, SCALAR_VECTOR


cdef struct Tile:
    # Rows of adjacent elements. A scalar operand has one element in each row.
    int64_t columns, rows
    int64_t a_pitch, b_pitch, out_pitch
    Operation operation
    Form form
    # Results are bytes unless `wide`: as wide as the inputs, with `one` for a true comparison.
    bint wide
    uint64_t one


cpdef enum Mover:
    RUNS        # rows of adjacent elements on both sides
    REPEAT      # one element fills each row
    STEP        # source elements are reversed, or up to MAX_STEP apart
    INTERLEAVE  # up to MAX_STEP source planes become adjacent channels
    TRANSPOSE   # the source is adjacent along the target's rows
    SHUFFLE     # a short pattern, repeated along a dense target, is picked out of windows
    ELEMENTS    # anything else


cdef enum:
    MOVER_COUNT = 7
    MAX_STEP = 4
    MAX_ITEM = 8
    WINDOW_BYTES = 16
    PIECE_BYTES = 32
    MAX_WINDOWS = 6
    MAX_PIECES = 16
    BLOCK_LANES = 16
    REPEAT_BLOCKS = 8
    REPEAT_LANES = 128


cdef struct Window:
    # For each half of a piece: where to load from, and which byte goes where (none if negative).
    int64_t offsets[2]
    int8_t picks[PIECE_BYTES]


cdef struct Piece:
    # PIECE_BYTES of the target: the OR of what its windows pick.
    int64_t target, count
    Window windows[MAX_WINDOWS]


cdef struct Shuffle:
    # How to make a group of `rows` adjacent rows of the target.
    int64_t rows, count
    Piece pieces[MAX_PIECES]


cdef struct Move:
    int64_t columns, rows, itemsize
    int64_t source_step, source_pitch, target_step, target_pitch
    const Shuffle* shuffle  # for SHUFFLE, in place of the columns and steps


cdef struct Blocks:
    # One operand of an Ascend C vector instruction. Its strides count 32-byte blocks.
    char* data
    int64_t size, block_stride, repeat_stride


cdef struct Repeats:
    Blocks dst, src
    int64_t count
    # The enabled lanes of each block; `last_mask` applies to the last repeat.
    uint16_t mask[REPEAT_BLOCKS]
    uint16_t last_mask[REPEAT_BLOCKS]


cdef struct Lane:
    int64_t repeat, lane


cpdef enum Hazard:
    NO_HAZARD, PARTIAL_OVERLAP, READ_AFTER_WRITE, SCALAR_WRITTEN, OVERLAP_WITH_TENSOR_SCALAR
    OUT_OF_MEMORY


ctypedef void (*BinaryKernel)(const void* a, const void* b, void* out, const Tile*) noexcept nogil
ctypedef bint (*FitKernel)(const void* values, int64_t count) noexcept nogil
ctypedef void (*CastKernel)(const void* source, void* target, int64_t count) noexcept nogil
ctypedef void (*MoveKernel)(const void* source, void* target, const Move*) noexcept nogil
ctypedef void (*SwapKernel)(void* data, int64_t count) noexcept nogil


cdef struct Kernels:
    int64_t lanes  # rows shorter than this are not vectorised
    BinaryKernel binary[<int>DTYPE_COUNT]
    FitKernel fits_i16[<int>DTYPE_COUNT]
    CastKernel cast[<int>DTYPE_COUNT][<int>DTYPE_COUNT]  # [source][target]
    MoveKernel move[MOVER_COUNT][MAX_ITEM + 1]  # [mover][itemsize]; SHUFFLE may be NULL
    SwapKernel swap_bytes[MAX_ITEM + 1]
    void (*masked)(const Repeats*, Operation, uint16_t scalar) noexcept nogil
    bint (*first_lane_from)(const Repeats*, const Blocks*, int64_t index, Lane*) noexcept nogil
    Hazard (*first_hazard)(const Repeats*, const char* scalar, Lane*) noexcept nogil


cdef inline bint is_integer(DType dtype) noexcept nogil:
    return I8 <= dtype <= U64


cdef inline bint is_signed_integer(DType dtype) noexcept nogil:
    return dtype in (I8, I16, I32, I64)


cdef inline bint is_comparison(Operation operation) noexcept nogil:
    return operation < OR


cdef inline int64_t itemsize_of(DType dtype) noexcept nogil:
    if dtype <= U8:
        return 1
    if dtype in (I16, U16, F16, BF16):
        return 2
    if dtype in (I32, U32, F32):
        return 4
    return 16 if dtype == C128 else 8
