# A loop runs one operation over a plane of rows. It comes with a description of what it can read
# and write, and the planner stages whatever an operand has beyond that.

from libc.stdint cimport int8_t, int64_t, uint8_t, uint16_t

from codes cimport ONE_PASS_LOOP, Attributes, DType, LoopKind, Operation
from operands cimport MAX_OPERANDS, OUT


cdef enum Spacing:  # of an operand's elements along a row
    ADJACENT
    CONSTANT  # the whole row is one element
    REVERSED
    EVERY_2ND, EVERY_3RD, EVERY_4TH
    OTHER_STEP
    SPREAD  # adjacent elements, each of which fills a short axis, as (N, 1) does beside (N, 4)
    IRREGULAR  # no one step leads from each to the next; no loop reads this


cdef enum:
    BLOCK_BYTES = 256  # of the compute dtype, in one turn of a one-pass loop
    BLOCK_PIECES = 8  # of 32 bytes
    MAX_REPEATS = 32  # of an element that is SPREAD


cdef struct Access:
    # How a loop takes one operand. The sets have a bit for each member.
    uint8_t dtype  # what staging casts it to or from, if its own dtype is in neither set
    uint16_t spacings
    uint16_t dtypes  # those that it takes with any of the spacings
    uint16_t converted  # those that it converts in registers, if their elements are adjacent


cdef struct Phase:
    # Shuffle indices for a block of a SPREAD input, which may start part-way through an element's
    # repeats. Offsets count bytes from that element. The struct's size keeps all `picks` aligned.
    int8_t picks[BLOCK_PIECES][32]  # for each piece, from its window of 16 bytes
    uint8_t windows[BLOCK_PIECES]  # the offset of each
    int64_t reach  # the end of the last window
    int64_t advance  # to the first element of the next block
    const Phase* next  # of that block


cdef struct Spread:
    Phase phases[MAX_REPEATS]  # only those in which a block can start are filled in
    int64_t repeats, itemsize


cdef struct LoopArgs:
    int64_t columns, rows
    int64_t steps[MAX_OPERANDS]  # from one element to the next; 0 if CONSTANT
    int64_t pitches[MAX_OPERANDS]  # from one row to the next
    uint8_t dtypes[MAX_OPERANDS]
    uint8_t operation, kind  # an Operation and a LoopKind, for a function that serves several
    uint8_t spread_input  # the one that is SPREAD, or else OUT
    const Spread* spread  # for that input
    const Attributes* attributes  # may be NULL for an operation that has none


ctypedef void (*LoopFunction)(char** data, const LoopArgs* args) noexcept nogil


cdef struct Loop:
    LoopFunction run  # NULL if there is no such loop
    int64_t shortest_row  # that it takes
    uint8_t operation, kind, compute  # its place in the table
    Access access[MAX_OPERANDS]


cdef inline bint contains(unsigned int members, int member) noexcept nogil:
    return members >> member & 1


cdef inline Spacing spacing_of(int64_t step, int64_t itemsize) noexcept nogil:
    if step == itemsize:
        return ADJACENT
    if step == 0:
        return CONSTANT
    if step == -itemsize:
        return REVERSED
    if step == 2 * itemsize:
        return EVERY_2ND
    if step == 3 * itemsize:
        return EVERY_3RD
    return EVERY_4TH if step == 4 * itemsize else OTHER_STEP


cdef inline bint takes_dtype(const Access* access, DType dtype, Spacing spacing) noexcept nogil:
    return contains(access.dtypes, dtype) or (
        spacing == ADJACENT and contains(access.converted, dtype))


cdef inline bint takes_row(const Loop* loop, int64_t length) noexcept nogil:
    """A row that is too short for a vector loop is padded. That never pays in a one-pass loop."""
    return loop.run != NULL and (loop.kind != ONE_PASS_LOOP or length >= loop.shortest_row)


cdef inline LoopArgs one_row(Operation operation, LoopKind kind, int64_t columns) noexcept nogil:
    """The caller fills in the steps and the dtypes."""
    cdef LoopArgs args
    cdef int i
    args.columns, args.rows, args.operation, args.kind = columns, 1, operation, kind
    args.spread_input, args.spread, args.attributes = OUT, NULL, NULL
    for i in range(MAX_OPERANDS):
        args.pitches[i] = 0
    return args
