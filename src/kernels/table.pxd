# What the core may ask of a kernel build. Kernels see pointers, strides and counts only.
# Strides count bytes, and no pointer has to be aligned.

from libc.stdint cimport int8_t, int64_t, uint64_t

from codes cimport DTYPE_COUNT, OPERATION_COUNT, DType, Operation
from kernels.ascendc_table cimport AscendcKernels
from machine cimport fail_loudly


cdef enum Form:
    VECTOR_VECTOR, VECTOR_SCALAR, SCALAR_VECTOR


cdef struct KernelArgs:
    # Rows of adjacent elements. A scalar operand has one element in each row.
    int64_t columns, rows
    int64_t a_pitch, b_pitch, out_pitch
    Form form
    # Results are bytes unless this is set: then as wide as the inputs, with `one` for a true comparison.
    bint full_width_out
    uint64_t one


cdef enum Mover:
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


ctypedef void (*BinaryKernel)(const void* a, const void* b, void* out, const KernelArgs*) noexcept nogil
ctypedef bint (*FitKernel)(const void* values, int64_t count) noexcept nogil
ctypedef void (*CastKernel)(const void* source, void* target, int64_t count) noexcept nogil
ctypedef void (*MoveKernel)(const void* source, void* target, const Move*) noexcept nogil
ctypedef void (*SwapKernel)(void* data, int64_t count) noexcept nogil


cdef struct Kernels:
    int64_t lanes  # rows shorter than this are not vectorised
    BinaryKernel binary[OPERATION_COUNT][DTYPE_COUNT]
    FitKernel fits_i16[DTYPE_COUNT]
    CastKernel cast[DTYPE_COUNT][DTYPE_COUNT]  # [source][target]
    MoveKernel move[MOVER_COUNT][MAX_ITEM + 1]  # [mover][itemsize]; SHUFFLE may be NULL
    SwapKernel swap_bytes[MAX_ITEM + 1]
    AscendcKernels ascendc


cdef inline BinaryKernel find_binary_kernel(const Kernels* kernels, Operation operation,
                                            DType dtype) noexcept nogil:
    """A missing kernel is a bug in the rule tables, which the tests hold against the registry."""
    cdef BinaryKernel kernel = kernels.binary[<int>operation][<int>dtype]
    if kernel == NULL:
        fail_loudly()
    return kernel
