"""Every kernel, for one ISA level. Import a level only if the CPU has it: see dispatch.pyx."""

from cpython.pycapsule cimport PyCapsule_New

from pyascend._kernels.table cimport (
    BF16, BOOL, C64, C128, ELEMENTS, F16, F32, F64, I8, I16, I32, I64, INTERLEAVE, REPEAT, RUNS,
    SHUFFLE, STEP, TRANSPOSE, U8, U16, U32, U64, BinaryKernel, CastKernel, DType, FitKernel,
    Kernels, MoveKernel, SwapKernel,
)

include "elements.pxi"
include "binary.pxi"
include "casts.pxi"
include "moves.pxi"
include "lanes.pxi"

cdef Kernels table


# In these two, the pointer only selects the specialisation.
cdef void add_arithmetic(DType dtype, element* _) noexcept:
    cdef CastKernel* casts = table.cast[<int>dtype]
    table.binary[<int>dtype] = <BinaryKernel>binary[element]
    casts[<int>F16] = <CastKernel>cast[element, f16]
    casts[<int>BF16] = <CastKernel>cast[element, bf16]
    casts[<int>F32] = <CastKernel>cast[element, f32]
    casts[<int>F64] = <CastKernel>cast[element, f64]
    if element in integer:
        table.fits_i16[<int>dtype] = <FitKernel>fits_i16[element]
    if element is boolean or element in integer:
        casts[<int>I8] = casts[<int>U8] = <CastKernel>cast[element, u8]
        casts[<int>I16] = casts[<int>U16] = <CastKernel>cast[element, u16]
        casts[<int>I32] = casts[<int>U32] = <CastKernel>cast[element, u32]
        casts[<int>I64] = casts[<int>U64] = <CastKernel>cast[element, u64]
        casts[<int>C64] = <CastKernel>cast[element, c64]
        casts[<int>C128] = <CastKernel>cast[element, c128]


cdef void add_moves(unsigned_integer* _) noexcept:
    cdef size_t size = sizeof(unsigned_integer)
    table.swap_bytes[size] = <SwapKernel>swap_bytes[unsigned_integer]
    table.move[<int>RUNS][size] = <MoveKernel>move_runs
    table.move[<int>REPEAT][size] = <MoveKernel>move_repeat[unsigned_integer]
    table.move[<int>STEP][size] = <MoveKernel>move_step[unsigned_integer]
    table.move[<int>INTERLEAVE][size] = <MoveKernel>move_interleave[unsigned_integer]
    table.move[<int>TRANSPOSE][size] = <MoveKernel>move_transpose[unsigned_integer]
    table.move[<int>SHUFFLE][size] = <MoveKernel>move_shuffle if PICKS_BYTES else NULL
    table.move[<int>ELEMENTS][size] = <MoveKernel>move_elements[unsigned_integer]


add_arithmetic(BOOL, <boolean*>NULL)
add_arithmetic(I8, <i8*>NULL)
add_arithmetic(U8, <u8*>NULL)
add_arithmetic(I16, <i16*>NULL)
add_arithmetic(U16, <u16*>NULL)
add_arithmetic(I32, <i32*>NULL)
add_arithmetic(U32, <u32*>NULL)
add_arithmetic(I64, <i64*>NULL)
add_arithmetic(U64, <u64*>NULL)
add_arithmetic(F16, <f16*>NULL)
add_arithmetic(BF16, <bf16*>NULL)
add_arithmetic(F32, <f32*>NULL)
add_arithmetic(F64, <f64*>NULL)
add_moves(<u8*>NULL)
add_moves(<u16*>NULL)
add_moves(<u32*>NULL)
add_moves(<u64*>NULL)
table.lanes = LANES
table.masked = masked
table.first_lane_from = first_lane_from
table.first_hazard = first_hazard

TABLE = PyCapsule_New(&table, "pyascend.kernels", NULL)
