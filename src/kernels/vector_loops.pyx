"""The loops that take their inputs in the compute dtype: in whole vectors, or element by element.

Both are written once, around a step from operations.pxi, for any number of operands.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from codes cimport (
    AND, BF16, BOOL, COPY, EQUAL, F16, F32, F64, I8, I16, I32, I64, LESS, LESS_EQUAL, NOT,
    NOT_EQUAL, OR, SELECT, U8, U16, U32, U64, XOR, DType, Operation, count_operands,
    is_bool_or_integer, is_comparison, itemsize_of,
)
from kernels.loop cimport (
    ELEMENT_LOOP, VECTOR_LOOP, Loop, LoopArgs, LoopFunction, contains, is_mask, one_row,
)
from kernels.table cimport CastKernel, Kernels
from machine cimport SMALLEST_PAGE
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT

include "elements.pxi"
include "floats.pxi"
include "operations.pxi"
include "describing.pxi"


cdef enum:
    ALIASING_BYTES = 512  # stores this far back may still be on their way


cdef struct Body:
    # All that is constant in one compiled loop.
    Step step
    int64_t itemsize  # of the compute dtype
    Variant variant


cdef inline int64_t size_of(Body body, int operand) noexcept nogil:
    if operand == OUT:
        return body.itemsize if body.variant.full_width else 1
    return 1 if is_mask(body.variant.operation, operand) else body.itemsize


# ---- In whole vectors ----

cdef inline void step_at(char** row, int64_t start, void* out, Body body, i64 one) noexcept nogil:
    cdef char* data[MAX_OPERANDS]
    cdef int i
    data[OUT] = <char*>out
    for i in range(FIRST_INPUT, count_operands(body.variant.operation)):
        data[i] = row[i] + place(body.variant, i, start) * size_of(body, i)
    body.step(data, body.variant, one)


cdef inline bint would_stall(char** data, Body body) noexcept nogil:
    """Whether a forward loop would load just after a store to the same place in another page.

    The CPU matches loads to stores by the low 12 bits of their addresses, and would wait.
    """
    cdef bint stalls = False
    cdef int i
    for i in range(FIRST_INPUT, count_operands(body.variant.operation)):
        if not contains(body.variant.scalars, i):
            stalls |= 0 < (<size_t>data[OUT] - <size_t>data[i]) % SMALLEST_PAGE <= ALIASING_BYTES
    return stalls


cdef inline void sweep(char** data, const LoopArgs* args, Body body, int scalars) noexcept nogil:
    """Rows of at least LANES elements."""
    # Local copies, which the compiler knows that no store can change.
    cdef char* first_row[MAX_OPERANDS]
    cdef int64_t pitches[MAX_OPERANDS]
    cdef u64 held[MAX_OPERANDS]  # the scalars
    cdef int64_t rows = args.rows, one = args.one

    cdef char* row[MAX_OPERANDS]
    cdef u64[LANES] tail
    cdef int operands = count_operands(body.variant.operation), i
    cdef int64_t width = size_of(body, OUT), first = 0, last = args.columns - LANES, direction = 1
    cdef int64_t early_steps = (args.columns - 1) // LANES - 1  # all but the last two
    cdef int64_t row_number, start
    body.variant.scalars = scalars
    for i in range(operands):
        first_row[i], pitches[i] = data[i], args.pitches[i]
    # Only a loop on bytes is short enough to stall. The others lose by going backwards.
    if body.itemsize == 1 and rows == 1 and would_stall(data, body):
        first, last, direction = last, first, -1

    for row_number in range(rows):
        for i in range(operands):
            row[i] = first_row[i] + row_number * pitches[i]
            if contains(scalars, i):
                row[i] = <char*>memcpy(&held[i], row[i], size_of(body, i))
        start = first
        for _ in range(early_steps):
            step_at(row, start, row[OUT] + start * width, body, one)
            start += direction * LANES
        # The last step may overlap the one before it, so it reads first and writes last.
        step_at(row, last, tail, body, one)
        if early_steps >= 0:
            step_at(row, start, row[OUT] + start * width, body, one)
        copy_vectors(tail, row[OUT] + last * width, LANES * width)


# ---- Element by element ----

cdef inline void take_elements(char** next, const int64_t* steps, int count, Body body,
                               i64 one) noexcept nogil:
    cdef int i
    for _ in range(count):
        body.step(next, body.variant, one)
        for i in range(count_operands(body.variant.operation)):
            next[i] += steps[i]


cdef inline void stride(char** data, const LoopArgs* args, Body body) noexcept nogil:
    """Rows with any steps, those of `out` included."""
    cdef LoopArgs plane = args[0]  # a copy, which the compiler knows that no store can change
    cdef char* next[MAX_OPERANDS]
    cdef int64_t row
    cdef int i
    body.variant.count = 1
    for row in range(plane.rows):
        for i in range(count_operands(body.variant.operation)):
            next[i] = data[i] + row * plane.pitches[i]
        for _ in range(plane.columns // UNROLL):
            take_elements(next, plane.steps, UNROLL, body, plane.one)
        take_elements(next, plane.steps, plane.columns % UNROLL, body, plane.one)


# ---- Each choice of scalars is a loop of its own. At least one input is a vector. ----

cdef inline Body make_body(Operation operation, Step step, int64_t itemsize) noexcept nogil:
    return Body(step, itemsize, Variant(operation, scalars=0, full_width=True, count=LANES))


cdef inline void no_scalars(char** data, const LoopArgs* args, Body body) noexcept nogil:
    if args.kind == ELEMENT_LOOP:
        stride(data, args, body)
    else:
        sweep(data, args, body, 0)


cdef inline void two_inputs(char** data, const LoopArgs* args, Body body) noexcept nogil:
    if args.kind == ELEMENT_LOOP or (args.steps[FIRST] and args.steps[SECOND]):
        no_scalars(data, args, body)
    elif args.steps[FIRST]:
        sweep(data, args, body, 1 << SECOND)
    else:
        sweep(data, args, body, 1 << FIRST)


cdef inline void three_inputs(char** data, const LoopArgs* args, Body body) noexcept nogil:
    cdef bint has_other_vector = args.steps[FIRST] != 0 or args.steps[SECOND] != 0
    if args.kind == ELEMENT_LOOP or (args.steps[THIRD] != 0 and has_other_vector):
        two_inputs(data, args, body)
    elif args.steps[THIRD]:
        sweep(data, args, body, 1 << FIRST | 1 << SECOND)
    elif not args.steps[FIRST]:
        sweep(data, args, body, 1 << FIRST | 1 << THIRD)
    elif not args.steps[SECOND]:
        sweep(data, args, body, 1 << SECOND | 1 << THIRD)
    else:
        sweep(data, args, body, 1 << THIRD)


cdef inline void comparison(element** data, const LoopArgs* args,
                            Operation operation) noexcept nogil:
    cdef Body body = make_body(operation, <Step>compare_step[element], sizeof(element))
    if sizeof(element) > 1 and args.one:
        two_inputs(<char**>data, args, body)
    else:
        body.variant.full_width = False
        two_inputs(<char**>data, args, body)


# ---- The loops of each operation ----

cdef void less(element** data, const LoopArgs* args) noexcept nogil:
    comparison(data, args, LESS)


cdef void less_equal(element** data, const LoopArgs* args) noexcept nogil:
    comparison(data, args, LESS_EQUAL)


cdef void equal(element** data, const LoopArgs* args) noexcept nogil:
    comparison(data, args, EQUAL)


cdef void not_equal(element** data, const LoopArgs* args) noexcept nogil:
    comparison(data, args, NOT_EQUAL)


cdef void bitwise_or(bits** data, const LoopArgs* args) noexcept nogil:
    two_inputs(<char**>data, args, make_body(OR, <Step>bitwise_step[bits], sizeof(bits)))


cdef void bitwise_and(bits** data, const LoopArgs* args) noexcept nogil:
    two_inputs(<char**>data, args, make_body(AND, <Step>bitwise_step[bits], sizeof(bits)))


cdef void bitwise_xor(bits** data, const LoopArgs* args) noexcept nogil:
    two_inputs(<char**>data, args, make_body(XOR, <Step>bitwise_step[bits], sizeof(bits)))


cdef void bitwise_not(bits** data, const LoopArgs* args) noexcept nogil:
    no_scalars(<char**>data, args, make_body(NOT, <Step>bitwise_step[bits], sizeof(bits)))


cdef void copy(bits** data, const LoopArgs* args) noexcept nogil:
    no_scalars(<char**>data, args, make_body(COPY, <Step>bitwise_step[bits], sizeof(bits)))


cdef void select_bits(bits** data, const LoopArgs* args) noexcept nogil:
    three_inputs(<char**>data, args, make_body(SELECT, <Step>select_step[bits], sizeof(bits)))


cdef void cast_to_bool(const element* source, char* target, int64_t count) noexcept nogil:
    """That is a comparison with zero."""
    cdef LoopArgs args = one_row(NOT_EQUAL, ELEMENT_LOOP if count < LANES else VECTOR_LOOP, count)
    cdef element* data[3]
    cdef u64 zero = 0
    data[OUT], data[FIRST], data[SECOND] = <element*>target, <element*>source, <element*>&zero
    args.steps[OUT], args.steps[FIRST], args.steps[SECOND] = 1, sizeof(element), 0
    not_equal[element](data, &args)


# ---- The registry. A pointer argument only selects the specialisation. ----

cdef void add(Kernels* table, Operation operation, DType compute, LoopFunction run) noexcept nogil:
    cdef Loop* loops = table.loops[<int>operation][<int>compute]
    loops[<int>VECTOR_LOOP] = describe_loop(
        run, operation, compute, LANES, ADJACENT_OR_CONSTANT, ONLY_ADJACENT)
    loops[<int>ELEMENT_LOOP] = describe_loop(run, operation, compute, 1, ANY_STEP, ANY_STEP)
    if is_comparison(operation):  # it can also write any `one` that is as wide as its inputs
        loops[<int>VECTOR_LOOP].access[OUT].dtypes |= dtypes_of_size(itemsize_of(compute), False)
        loops[<int>ELEMENT_LOOP].access[OUT].dtypes = loops[<int>VECTOR_LOOP].access[OUT].dtypes


cdef void add_equalities(Kernels* table, DType compute, element* _) noexcept nogil:
    add(table, EQUAL, compute, <LoopFunction>equal[element])
    add(table, NOT_EQUAL, compute, <LoopFunction>not_equal[element])
    table.cast[<int>compute][<int>BOOL] = <CastKernel>cast_to_bool[element]


cdef void add_dtype(Kernels* table, DType compute, element* values, bits* raw) noexcept nogil:
    add(table, LESS, compute, <LoopFunction>less[element])
    add(table, LESS_EQUAL, compute, <LoopFunction>less_equal[element])
    if element in integer:  # the sign makes no difference here, so the two share their loops
        add_equalities(table, compute, raw)
    else:
        add_equalities(table, compute, values)
    add(table, COPY, compute, <LoopFunction>copy[bits])
    add(table, SELECT, compute, <LoopFunction>select_bits[bits])
    if is_bool_or_integer(compute):
        add(table, OR, compute, <LoopFunction>bitwise_or[bits])
        add(table, AND, compute, <LoopFunction>bitwise_and[bits])
        add(table, XOR, compute, <LoopFunction>bitwise_xor[bits])
        add(table, NOT, compute, <LoopFunction>bitwise_not[bits])


cdef public void add_vector_loops(Kernels* table) noexcept nogil:
    add_dtype(table, BOOL, <boolean*>NULL, <boolean*>NULL)
    add_dtype(table, I8, <i8*>NULL, <u8*>NULL)
    add_dtype(table, U8, <u8*>NULL, <u8*>NULL)
    add_dtype(table, I16, <i16*>NULL, <u16*>NULL)
    add_dtype(table, U16, <u16*>NULL, <u16*>NULL)
    add_dtype(table, I32, <i32*>NULL, <u32*>NULL)
    add_dtype(table, U32, <u32*>NULL, <u32*>NULL)
    add_dtype(table, I64, <i64*>NULL, <u64*>NULL)
    add_dtype(table, U64, <u64*>NULL, <u64*>NULL)
    add_dtype(table, F16, <f16*>NULL, <u16*>NULL)
    add_dtype(table, BF16, <bf16*>NULL, <u16*>NULL)
    add_dtype(table, F32, <f32*>NULL, <u32*>NULL)
    add_dtype(table, F64, <f64*>NULL, <u64*>NULL)
