"""The loops that read two inputs where they lie, whatever their steps and dtypes.

Staging such an input would pass over it twice, and leave the other waiting in the meantime.
"""

from libc.stdint cimport int64_t, uint16_t

from codes cimport (
    AND, BF16, BOOL, EQUAL, F16, F32, F64, I8, I16, I32, I64, LESS, LESS_EQUAL, NOT_EQUAL,
    OPERATION_COUNT, OR, U8, U16, U32, U64, XOR, DType, Operation, is_bool_or_integer,
    is_comparison,
)
from kernels.loop cimport (
    BLOCK_BYTES, CONSTANT, ONE_PASS_LOOP, Loop, LoopArgs, LoopFunction,
)
from kernels.table cimport Kernels
from operands cimport OUT

include "elements.pxi"
include "floats.pxi"
include "conversions.pxi"
include "operations.pxi"
include "describing.pxi"
include "readers.pxi"


cdef inline void combine_blocks(const void* x, const void* y, char* out, Step step,
                                Operation operation, int64_t itemsize) noexcept nogil:
    cdef Variant variant = Variant(operation, 0, not is_comparison(operation), LANES)
    # A bitwise operation takes the blocks as bytes.
    cdef int64_t step_bytes = LANES * (itemsize if is_comparison(operation) else 1), i
    cdef char* data[3]
    for i in range(BLOCK_BYTES // step_bytes):
        data[OUT] = out + i * LANES
        data[FIRST], data[SECOND] = <char*>x + i * step_bytes, <char*>y + i * step_bytes
        step(data, variant, 0)


cdef inline void combine_with(const whole_vector* block, const void* other, bint swapped, char* out,
                              Step step, Operation operation, int64_t itemsize) noexcept nogil:
    cdef char[BLOCK_BYTES] values
    copy_vectors(block, values, BLOCK_BYTES)
    if swapped:
        combine_blocks(other, values, out, step, operation, itemsize)
    else:
        combine_blocks(values, other, out, step, operation, itemsize)


cdef inline void operate(const whole_vector* x, const void* y, bint swapped, char* out,
                         Operation operation, const element* _) noexcept nogil:
    """With `swapped`, `y` is the first operand."""
    cdef bint has_bits = element is boolean or element in integer
    cdef Step compare = <Step>compare_step[element], bitwise = <Step>bitwise_step[u8]
    if element is boolean:
        bitwise = <Step>bitwise_step[boolean]
    if operation == LESS:
        combine_with(x, y, swapped, out, compare, LESS, sizeof(element))
    elif operation == LESS_EQUAL:
        combine_with(x, y, swapped, out, compare, LESS_EQUAL, sizeof(element))
    elif operation == EQUAL:
        combine_with(x, y, False, out, compare, EQUAL, sizeof(element))
    elif has_bits and operation == OR:
        combine_with(x, y, False, out, bitwise, OR, sizeof(element))
    elif has_bits and operation == AND:
        combine_with(x, y, False, out, bitwise, AND, sizeof(element))
    elif has_bits and operation == XOR:
        combine_with(x, y, False, out, bitwise, XOR, sizeof(element))
    else:  # `add` registers this loop for no other operation
        combine_with(x, y, False, out, compare, NOT_EQUAL, sizeof(element))


cdef void one_pass(element** data, const LoopArgs* args) noexcept nogil:
    """Only one block fits in registers. It holds the input that needs a reader.

    The other is compared where it lies. If it needs a reader too, it waits in `spare`.
    """
    cdef const element* compute = NULL
    cdef int64_t length = BLOCK_BYTES // sizeof(element), last = args.columns - length
    cdef int64_t width = args.steps[OUT], row, done
    cdef Operation operation = <Operation>args.operation
    cdef Reader x = make_reader(args, FIRST, compute)
    cdef bint swapped = is_plain(&x) or x.kind == CONSTANT
    cdef int x_input = SECOND if swapped else FIRST, y_input = FIRST if swapped else SECOND
    cdef Reader y = make_reader(args, y_input, compute)
    cdef bint y_is_plain = is_plain(&y)
    cdef whole_vector[LONG_VECTORS] block
    cdef char[BLOCK_BYTES] spare, tail
    cdef const char* x_row
    cdef const char* y_row
    cdef const char* y_values
    cdef char* out
    cdef char* target
    x = make_reader(args, x_input, compute)
    for row in range(args.rows):
        x_row = <char*>data[x_input] + row * args.pitches[x_input]
        y_row = <char*>data[y_input] + row * args.pitches[y_input]
        out = <char*>data[OUT] + row * args.pitches[OUT]
        # The last block may overlap the one before it, so it reads first and writes last.
        seek(&x, x_row, last, args)
        seek(&y, y_row, last, args)
        target, done = tail, 0
        while True:
            y_values = spare
            if y_is_plain:
                y_values = y.next
                y.next += BLOCK_BYTES
            elif y.kind != CONSTANT or done == 0:
                read_block(&y, block, compute)
                copy_vectors(block, spare, BLOCK_BYTES)
            read_block(&x, block, compute)
            operate(block, y_values, swapped, target, operation, compute)
            if done >= last:
                break
            if done == 0:
                seek(&x, x_row, 0, args)
                seek(&y, y_row, 0, args)
            target = out + done * width
            done += length
        if width == 1:
            copy_vectors(tail, out + last, length)
        else:
            copy_vectors(tail, out + last * width, BLOCK_BYTES)


cdef Loop describe(Operation operation, DType compute, element* values) noexcept nogil:
    cdef uint16_t promoted = promoted_dtypes(values)
    cdef Loop loop = describe_loop(<LoopFunction>one_pass[element], operation, compute,
                                   BLOCK_BYTES // sizeof(element), readable_spacings(values),
                                   ONLY_ADJACENT)
    cdef int i
    for i in range(FIRST, SECOND + 1):
        loop.access[i].dtypes |= promoted & dtypes_of_size(sizeof(element), False)
        loop.access[i].converted = promoted
    return loop


cdef void add(Kernels* table, DType compute, element* values) noexcept nogil:
    cdef int operation
    for operation in range(OPERATION_COUNT):
        if is_comparison(<Operation>operation) or (
                <Operation>operation in (OR, AND, XOR) and is_bool_or_integer(compute)):
            table.loops[operation][<int>compute][<int>ONE_PASS_LOOP] = describe(
                <Operation>operation, compute, values)


cdef public void add_one_pass_loops(Kernels* table) noexcept nogil:
    fill_step_picks()
    add(table, BOOL, <boolean*>NULL)
    add(table, I8, <i8*>NULL)
    add(table, U8, <u8*>NULL)
    add(table, I16, <i16*>NULL)
    add(table, U16, <u16*>NULL)
    add(table, I32, <i32*>NULL)
    add(table, U32, <u32*>NULL)
    add(table, I64, <i64*>NULL)
    add(table, U64, <u64*>NULL)
    add(table, F16, <f16*>NULL)
    add(table, BF16, <bf16*>NULL)
    add(table, F32, <f32*>NULL)
    add(table, F64, <f64*>NULL)
