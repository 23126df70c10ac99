"""The loops that take their inputs in the compute dtype: in whole vectors, or element by element.

Both are written once, around a step from operations.pxi, for any number of operands.
"""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from codes cimport (
    BF16, BOOL, ELEMENT_LOOP, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64, VECTOR_LOOP,
    count_operands,
)
from kernels.loop cimport LoopArgs, one_row
from kernels.table cimport CastKernel
from machine cimport SMALLEST_PAGE
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT

include "elements.pxi"
include "floats.pxi"
include "describing.pxi"
include "operations.pxi"


cdef enum:
    ALIASING_BYTES = 512  # stores this far back may still be on their way


# ---- In whole vectors ----

cdef inline void step_at(char** row, int64_t start, void* out, Body body,
                         const Attributes* attributes) noexcept nogil:
    cdef char* data[MAX_OPERANDS]
    cdef int i
    data[OUT] = <char*>out
    for i in range(FIRST_INPUT, count_operands(body.variant.operation)):
        data[i] = row[i] + place(body.variant, i, start) * size_of(body, i)
    body.step(data, body.variant, attributes)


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
    cdef int64_t rows = args.rows
    cdef const Attributes* attributes = args.attributes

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
    if size_of(body, operands - 1) == 1 and rows == 1 and would_stall(data, body):
        first, last, direction = last, first, -1

    for row_number in range(rows):
        for i in range(operands):
            row[i] = first_row[i] + row_number * pitches[i]
            if contains(scalars, i):
                row[i] = <char*>memcpy(&held[i], row[i], size_of(body, i))
        start = first
        for _ in range(early_steps):
            step_at(row, start, row[OUT] + start * width, body, attributes)
            start += direction * LANES
        # The last step may overlap the one before it, so it reads first and writes last.
        step_at(row, last, tail, body, attributes)
        if early_steps >= 0:
            step_at(row, start, row[OUT] + start * width, body, attributes)
        copy_vectors(tail, row[OUT] + last * width, LANES * width)


# ---- Element by element ----

cdef inline void take_elements(char** next, const int64_t* steps, int count, Body body,
                               const Attributes* attributes) noexcept nogil:
    cdef int i
    for _ in range(count):
        body.step(next, body.variant, attributes)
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
            take_elements(next, plane.steps, UNROLL, body, plane.attributes)
        take_elements(next, plane.steps, plane.columns % UNROLL, body, plane.attributes)


# ---- Each choice of scalars is a loop of its own. At least one input is a vector. ----

cdef inline void one_input(char** data, const LoopArgs* args, Body body) noexcept nogil:
    """Or several, none of which is a scalar."""
    if args.kind == ELEMENT_LOOP:
        stride(data, args, body)
    else:
        sweep(data, args, body, 0)


cdef inline void two_inputs(char** data, const LoopArgs* args, Body body) noexcept nogil:
    if args.kind == ELEMENT_LOOP or (args.steps[FIRST] and args.steps[SECOND]):
        one_input(data, args, body)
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


cdef void cast_to_bool(const element* source, char* target, int64_t count) noexcept nogil:
    """That is a comparison with zero."""
    cdef Body body = make_body(NOT_EQUAL, <Step>compare_step[element], 0x110 * sizeof(element) + 1)
    cdef LoopArgs args = one_row(NOT_EQUAL, VECTOR_LOOP, count)
    cdef char* data[3]
    cdef u64 zero = 0
    data[OUT], data[FIRST], data[SECOND] = target, <char*>source, <char*>&zero
    args.steps[OUT], args.steps[FIRST], args.steps[SECOND] = 1, sizeof(element), 0
    if count < LANES:
        stride(data, &args, body)
    else:
        sweep(data, &args, body, 1 << SECOND)


# ---- The registry ----

cdef void add(Kernels* table, Signature listed, LoopFunction run) noexcept nogil:
    if listed.kind == ELEMENT_LOOP:
        add_loop(table, listed, run, 1, ANY_STEP, ANY_STEP)
    else:
        add_loop(table, listed, run, LANES, ADJACENT_OR_CONSTANT, ONLY_ADJACENT)


include "listed_vector_loops.pxi"


cdef public void add_vector_loops(Kernels* table) noexcept nogil:
    cdef int to = BOOL
    add_listed_loops(table)
    table.cast[<int>BOOL][to] = <CastKernel>cast_to_bool[u8]
    table.cast[<int>I8][to] = table.cast[<int>U8][to] = <CastKernel>cast_to_bool[u8]
    table.cast[<int>I16][to] = table.cast[<int>U16][to] = <CastKernel>cast_to_bool[u16]
    table.cast[<int>I32][to] = table.cast[<int>U32][to] = <CastKernel>cast_to_bool[u32]
    table.cast[<int>I64][to] = table.cast[<int>U64][to] = <CastKernel>cast_to_bool[u64]
    table.cast[<int>F16][to] = <CastKernel>cast_to_bool[f16]
    table.cast[<int>BF16][to] = <CastKernel>cast_to_bool[bf16]
    table.cast[<int>F32][to] = <CastKernel>cast_to_bool[f32]
    table.cast[<int>F64][to] = <CastKernel>cast_to_bool[f64]
