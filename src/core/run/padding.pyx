"""Takes rows that are too short for a loop through padded copies.

Only tiny calls and ragged edges come here, since the planner folds short rows into long ones.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from codes cimport DType, Operation, count_operands, itemsize_of
from kernels.loop cimport BLOCK_BYTES, Loop, LoopArgs
from kernels.table cimport MAX_ITEM
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT


cdef enum:
    # Of one operand, in one turn of any loop: a block of 16-bit floats that is read from int64.
    LARGEST_STEP_BYTES = BLOCK_BYTES // 2 * MAX_ITEM


cdef void pack_row(const char* row, const LoopArgs* args, int i, char* packed) noexcept nogil:
    cdef int64_t itemsize = itemsize_of(<DType>args.dtypes[i]), repeats = 1, column
    if args.spread_input == i:
        repeats = args.spread.repeats
    if repeats == 1 and args.steps[i] in (0, itemsize):
        memcpy(packed, row, args.columns * itemsize if args.steps[i] else itemsize)
        return
    for column in range(args.columns):
        memcpy(packed + column * itemsize, row + column // repeats * args.steps[i], itemsize)


cdef void pad_rows(const Loop* loop, char** data, const LoopArgs* args) noexcept nogil:
    cdef char[MAX_OPERANDS][LARGEST_STEP_BYTES] padded
    cdef char* copies[MAX_OPERANDS]
    cdef LoopArgs one_step = args[0]
    cdef int operands = count_operands(<Operation>args.operation), i
    cdef int64_t row
    one_step.columns, one_step.rows, one_step.spread_input = loop.shortest_row, 1, OUT
    for i in range(operands):
        copies[i] = padded[i]
        if args.steps[i]:
            one_step.steps[i] = itemsize_of(<DType>args.dtypes[i])
    for row in range(args.rows):
        for i in range(FIRST_INPUT, operands):
            pack_row(data[i] + row * args.pitches[i], args, i, copies[i])
        loop.run(copies, &one_step)
        memcpy(data[OUT] + row * args.pitches[OUT], copies[OUT], args.columns * args.steps[OUT])
