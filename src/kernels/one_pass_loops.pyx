"""The loops that read two inputs where they lie, whatever their steps and dtypes.

Staging such an input would pass over it twice, and leave the other waiting in the meantime.
"""

from libc.stdint cimport int64_t, uint16_t

from kernels.loop cimport BLOCK_BYTES, CONSTANT, LoopArgs
from operands cimport OUT

include "elements.pxi"
include "floats.pxi"
include "conversions.pxi"
include "describing.pxi"
include "operations.pxi"
include "readers.pxi"


cdef inline void combine_blocks(const void* x, const void* y, char* out, Body body,
                                const LoopArgs* args) noexcept nogil:
    cdef int64_t step_bytes = LANES * size_of(body, FIRST), i
    cdef char* data[3]
    for i in range(BLOCK_BYTES // step_bytes):
        data[OUT] = out + i * LANES * size_of(body, OUT)
        data[FIRST], data[SECOND] = <char*>x + i * step_bytes, <char*>y + i * step_bytes
        body.step(data, body.variant, args.attributes)


cdef inline void combine_with(const whole_vector* block, const void* other, bint swapped, char* out,
                              Body body, const LoopArgs* args) noexcept nogil:
    """With `swapped`, `other` is the first operand."""
    cdef char[BLOCK_BYTES] values
    copy_vectors(block, values, BLOCK_BYTES)
    if swapped:
        combine_blocks(other, values, out, body, args)
    else:
        combine_blocks(values, other, out, body, args)


include "listed_one_pass_loops.pxi"  # with `operate`, which calls the above for each operation


cdef void one_pass(element** data, const LoopArgs* args) noexcept nogil:
    """Only one block fits in registers. It holds the input that needs a reader.

    The other is compared where it lies. If it needs a reader too, it waits in `spare`.
    """
    cdef const element* compute = NULL
    cdef int64_t length = BLOCK_BYTES // sizeof(element), last = args.columns - length
    cdef int64_t width = args.steps[OUT], row, done
    cdef int operation = args.operation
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
            operate(block, y_values, swapped, target, args, operation, <element*>NULL)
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


cdef void add(Kernels* table, Signature listed, element* values) noexcept nogil:
    """The pointer only selects the specialisation."""
    cdef uint16_t promoted = promoted_dtypes(values)
    cdef Loop* loop = add_loop(table, listed, <LoopFunction>one_pass[element],
                               BLOCK_BYTES // sizeof(element), readable_spacings(values),
                               ONLY_ADJACENT)
    cdef int i
    for i in range(FIRST, SECOND + 1):
        loop.access[i].dtypes |= promoted & dtypes_of_size(sizeof(element), False)
        loop.access[i].converted = promoted


cdef public void add_one_pass_loops(Kernels* table) noexcept nogil:
    fill_step_picks()
    add_listed_loops(table)
