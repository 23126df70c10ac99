"""The registry of kernels. The build compiles this file once for each instruction set."""

from codes cimport (
    BF16, BOOL, C64, C128, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, DType,
)
from kernels.filter_table cimport FilterKernels
from kernels.table cimport (
    ELEMENTS, REPEAT, RUNS, SHUFFLE, TRANSPOSE, CastKernel, FitKernel, Kernels, MoveKernel,
    SwapKernel,
)

include "elements.pxi"
include "floats.pxi"
include "conversions.pxi"
include "casts.pxi"
include "moves.pxi"
include "ascendc.pxi"


cdef extern nogil:  # from the files beside this one, under the name that each of their builds has
    void add_vector_loops(Kernels* table) noexcept
    void add_one_pass_loops(Kernels* table) noexcept
    void add_reduction_loops(Kernels* table) noexcept
    void add_filter_kernels(FilterKernels* table) noexcept
    void add_fill_loops(Kernels* table) noexcept


cdef Kernels table


# In the functions below, a pointer argument only selects the specialisation.

cdef void add_casts(DType dtype, element* _) noexcept nogil:
    cdef CastKernel* casts = table.cast[<int>dtype]
    casts[<int>F16] = <CastKernel>cast[element, f16]
    casts[<int>BF16] = <CastKernel>cast[element, bf16]
    casts[<int>F32] = <CastKernel>cast[element, f32]
    casts[<int>F64] = <CastKernel>cast[element, f64]
    casts[<int>C64] = <CastKernel>cast[element, c64]
    casts[<int>C128] = <CastKernel>cast[element, c128]
    if element is boolean or element in integer:
        casts[<int>I8] = casts[<int>U8] = <CastKernel>cast[element, u8]
        casts[<int>I16] = casts[<int>U16] = <CastKernel>cast[element, u16]
        casts[<int>I32] = casts[<int>U32] = <CastKernel>cast[element, u32]
        casts[<int>I64] = casts[<int>U64] = <CastKernel>cast[element, u64]
    if element in integer:
        table.fits_i16[<int>dtype] = <FitKernel>fits_i16[element]


cdef void add_movers(unsigned_integer* _) noexcept nogil:
    cdef size_t size = sizeof(unsigned_integer)
    table.swap_bytes[size] = <SwapKernel>swap_bytes[unsigned_integer]
    table.move[<int>RUNS][size] = <MoveKernel>move_runs
    table.move[<int>REPEAT][size] = <MoveKernel>move_repeat[unsigned_integer]
    table.move[<int>TRANSPOSE][size] = <MoveKernel>move_transpose[unsigned_integer]
    table.move[<int>SHUFFLE][size] = <MoveKernel>move_shuffle if PICKS_BYTES else NULL
    table.move[<int>ELEMENTS][size] = <MoveKernel>move_elements[unsigned_integer]


cdef public const Kernels* register_kernels() noexcept nogil:
    """Fills in the table. The build puts the instruction set's name into this function's."""
    add_casts(BOOL, <boolean*>NULL)
    add_casts(I8, <i8*>NULL)
    add_casts(U8, <u8*>NULL)
    add_casts(I16, <i16*>NULL)
    add_casts(U16, <u16*>NULL)
    add_casts(I32, <i32*>NULL)
    add_casts(U32, <u32*>NULL)
    add_casts(I64, <i64*>NULL)
    add_casts(U64, <u64*>NULL)
    add_casts(F16, <f16*>NULL)
    add_casts(BF16, <bf16*>NULL)
    add_casts(F32, <f32*>NULL)
    add_casts(F64, <f64*>NULL)
    add_movers(<u8*>NULL)
    add_movers(<u16*>NULL)
    add_movers(<u32*>NULL)
    add_movers(<u64*>NULL)
    add_vector_loops(&table)
    add_one_pass_loops(&table)
    add_reduction_loops(&table)
    add_filter_kernels(&table.filter)
    add_fill_loops(&table)
    table.lanes = LANES
    table.ascendc = ascendc_kernels()
    return &table
