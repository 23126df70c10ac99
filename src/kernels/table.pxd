# What the core may ask of a kernel build. Kernels see pointers, strides and counts only.
# Strides count bytes, and no pointer has to be aligned.

from libc.stdint cimport int8_t, int64_t

from codes cimport DTYPE_COUNT, LOOP_KIND_COUNT, OPERATION_COUNT, DType, LoopKind, Operation
from kernels.ascendc_table cimport AscendcKernels
from kernels.filter_table cimport FilterKernels
from kernels.loop cimport Loop
from machine cimport fail_loudly


cdef enum Mover:
    RUNS       # rows of adjacent elements on both sides
    REPEAT     # one element fills each row
    TRANSPOSE  # the source is adjacent along the target's rows
    SHUFFLE    # a short pattern, repeated along a dense target, is picked out of windows
    ELEMENTS   # anything else


cdef enum:
    MOVER_COUNT = 5
    MAX_STEP = 4  # elements; those that lie further apart are gathered one by one
    MAX_ITEM = 8  # bytes
    SQUARE_BYTES = 16  # a side of the squares that TRANSPOSE works in
    WINDOW_BYTES = 16  # SHUFFLE loads this many at a time
    PIECE_BYTES = 32  # and stores this many
    MAX_WINDOWS = 8  # for each piece
    MAX_PIECES = 16


cdef struct Window:
    # For each half of a piece: where to load from, and which byte goes where (none if negative).
    int64_t offsets[2]
    int8_t picks[PIECE_BYTES]


cdef struct Piece:
    # PIECE_BYTES of the target: the OR of what its windows pick.
    int64_t target  # its offset in the group
    int64_t count  # of windows
    Window windows[MAX_WINDOWS]


cdef struct Shuffle:
    # How to make a group of `rows` adjacent rows of the target.
    int64_t rows
    int64_t count  # of pieces
    Piece pieces[MAX_PIECES]


ctypedef void (*CastKernel)(const void* source, void* target, int64_t count) noexcept nogil


cdef struct Move:
    int64_t columns, rows, itemsize
    int64_t source_step, target_step  # from one column to the next
    int64_t source_pitch, target_pitch  # from one row to the next
    const Shuffle* shuffle  # what SHUFFLE makes of each row; its columns are whole planes
    CastKernel cast  # for the core's own mover, which casts each row


ctypedef bint (*FitKernel)(const void* values, int64_t count) noexcept nogil
ctypedef void (*MoveKernel)(const void* source, void* target, const Move*) noexcept nogil
ctypedef void (*SwapKernel)(void* data, int64_t count) noexcept nogil


cdef struct Kernels:
    int64_t lanes  # rows shorter than this are not vectorised
    Loop loops[OPERATION_COUNT][DTYPE_COUNT][LOOP_KIND_COUNT]  # by compute dtype
    FitKernel fits_i16[DTYPE_COUNT]
    CastKernel cast[DTYPE_COUNT][DTYPE_COUNT]  # [source][target]
    MoveKernel move[MOVER_COUNT][MAX_ITEM + 1]  # [mover][itemsize]; SHUFFLE may be NULL
    SwapKernel swap_bytes[MAX_ITEM + 1]
    AscendcKernels ascendc
    FilterKernels filter


cdef inline const Loop* find_loop(const Kernels* kernels, Operation operation, DType compute,
                                  LoopKind kind) noexcept nogil:
    return &kernels.loops[<int>operation][<int>compute][<int>kind]


cdef inline CastKernel find_cast_kernel(const Kernels* kernels, DType source,
                                        DType target) noexcept nogil:
    """A missing kernel is a bug in the rule tables, which the tests hold against the registry."""
    cdef CastKernel kernel = kernels.cast[<int>source][<int>target]
    if kernel == NULL:
        fail_loudly()
    return kernel
