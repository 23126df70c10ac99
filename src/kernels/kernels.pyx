"""The registry of kernels. The build compiles this file once for each instruction set."""

from codes cimport (
    AND, BF16, BOOL, C64, C128, EQUAL, F16, F32, F64, I8, I16, I32, I64, LESS, LESS_EQUAL,
    NOT_EQUAL, OR, U8, U16, U32, U64, DType,
)
from kernels.table cimport (
    ELEMENTS, INTERLEAVE, REPEAT, RUNS, SHUFFLE, STEP, TRANSPOSE, BinaryKernel, CastKernel,
    FitKernel, Kernels, MoveKernel, SwapKernel,
)

include "elements.pxi"
include "casts.pxi"
include "binary.pxi"
include "moves.pxi"
include "ascendc.pxi"

cdef Kernels table


# In the functions below, a pointer argument only selects the specialisation.

cdef void add_orderings(DType dtype, element* _) noexcept nogil:
    table.binary[<int>LESS][<int>dtype] = <BinaryKernel>less[element]
    table.binary[<int>LESS_EQUAL][<int>dtype] = <BinaryKernel>less_equal[element]


cdef void add_signless_operations(DType dtype, element* _) noexcept nogil:
    table.binary[<int>EQUAL][<int>dtype] = <BinaryKernel>equal[element]
    table.binary[<int>NOT_EQUAL][<int>dtype] = <BinaryKernel>not_equal[element]
    if element is boolean or element in integer:
        table.binary[<int>OR][<int>dtype] = <BinaryKernel>bitwise_or[element]
        table.binary[<int>AND][<int>dtype] = <BinaryKernel>bitwise_and[element]


cdef void add_casts(DType dtype, element* _) noexcept nogil:
    cdef CastKernel* casts = table.cast[<int>dtype]
    casts[<int>F16] = <CastKernel>cast[element, f16]
    casts[<int>BF16] = <CastKernel>cast[element, bf16]
    casts[<int>F32] = <CastKernel>cast[element, f32]
    casts[<int>F64] = <CastKernel>cast[element, f64]
    if element is boolean or element in integer:
        casts[<int>I8] = casts[<int>U8] = <CastKernel>cast[element, u8]
        casts[<int>I16] = casts[<int>U16] = <CastKernel>cast[element, u16]
        casts[<int>I32] = casts[<int>U32] = <CastKernel>cast[element, u32]
        casts[<int>I64] = casts[<int>U64] = <CastKernel>cast[element, u64]
        casts[<int>C64] = <CastKernel>cast[element, c64]
        casts[<int>C128] = <CastKernel>cast[element, c128]


cdef void add_dtype(DType dtype, element* values) noexcept nogil:
    add_orderings(dtype, values)
    add_casts(dtype, values)
    if element in integer:
        table.fits_i16[<int>dtype] = <FitKernel>fits_i16[element]
    # Where the sign makes no difference, a signed integer shares the unsigned one's kernels.
    if element is i8:
        add_signless_operations(dtype, <u8*>values)
    elif element is i16:
        add_signless_operations(dtype, <u16*>values)
    elif element is i32:
        add_signless_operations(dtype, <u32*>values)
    elif element is i64:
        add_signless_operations(dtype, <u64*>values)
    else:
        add_signless_operations(dtype, values)


cdef void add_movers(unsigned_integer* _) noexcept nogil:
    cdef size_t size = sizeof(unsigned_integer)
    table.swap_bytes[size] = <SwapKernel>swap_bytes[unsigned_integer]
    table.move[<int>RUNS][size] = <MoveKernel>move_runs
    table.move[<int>REPEAT][size] = <MoveKernel>move_repeat[unsigned_integer]
    table.move[<int>STEP][size] = <MoveKernel>move_step[unsigned_integer]
    table.move[<int>INTERLEAVE][size] = <MoveKernel>move_interleave[unsigned_integer]
    table.move[<int>TRANSPOSE][size] = <MoveKernel>move_transpose[unsigned_integer]
    table.move[<int>SHUFFLE][size] = <MoveKernel>move_shuffle if PICKS_BYTES else NULL
    table.move[<int>ELEMENTS][size] = <MoveKernel>move_elements[unsigned_integer]


cdef public const Kernels* register_kernels() noexcept nogil:
    """Fills in the table. The build puts the instruction set's name into this function's."""
    add_dtype(BOOL, <boolean*>NULL)
    add_dtype(I8, <i8*>NULL)
    add_dtype(U8, <u8*>NULL)
    add_dtype(I16, <i16*>NULL)
    add_dtype(U16, <u16*>NULL)
    add_dtype(I32, <i32*>NULL)
    add_dtype(U32, <u32*>NULL)
    add_dtype(I64, <i64*>NULL)
    add_dtype(U64, <u64*>NULL)
    add_dtype(F16, <f16*>NULL)
    add_dtype(BF16, <bf16*>NULL)
    add_dtype(F32, <f32*>NULL)
    add_dtype(F64, <f64*>NULL)
    add_movers(<u8*>NULL)
    add_movers(<u16*>NULL)
    add_movers(<u32*>NULL)
    add_movers(<u64*>NULL)
    table.lanes = LANES
    table.ascendc = ascendc_kernels()
    return &table
