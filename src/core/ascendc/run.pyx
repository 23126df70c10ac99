"""Runs a checked Ascend C call.

Each instruction has one kernel, which works on adjacent lanes. A dense call is shared among threads
that run this kernel. A masked or strided call goes through `walk`, which copies blocks and can set,
clear or flip bits on the way. That alone computes Not, Duplicate, Ors and Ands. For the other
instructions, `walk` gathers a batch of repeats for the kernel, and then scatters the results.
"""

from libc.stdint cimport UINT64_MAX, int64_t, int8_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from codes cimport AND, BOOL, EQUAL, LESS, LESS_EQUAL, NOT_EQUAL, OR, VECTOR_LOOP, Operation
from core.ascendc.call cimport (
    CMPMASK_BYTES, CMPMASK_OVERWRITTEN, ELEMENT, NO_SLOT, SLOTS, VECTOR, VectorCall, is_comparing,
    uses_cmpmask, written_lanes,
)
from core.ascendc.cmpmask cimport record_cmpmask_write
from core.ascendc.lanes cimport LaneMask, Placement, Repeats, bytes_reached, lanes_through, mask_of
from core.ascendc.rules cimport (
    AND_LANES, COMPARE_LANES, COMPARISON_IN_PLACE, COPY_CMPMASK, DST, EQ, FILL_LANES, GE, GT,
    INVERT_LANES, LE, LT, NE, OR_LANES, SEL_MASK, SELECT_LANES, SRC0, SRC1,
)
from core.call.view cimport divide_up
from core.plan.costs cimport BYTES_PER_CYCLE, arithmetic_bytes
from core.run.dispatch cimport active_kernels
from core.run.padding cimport run_loop
from core.run.pool cimport POOL_THREADS, WorkCursor, parallel_for, take_items
from kernels.ascendc_table cimport (
    BLOCK_BYTES, REPEAT_BYTES, BitEdit, Blocks, BlockWalk, Selection,
)
from kernels.loop cimport Loop, LoopArgs, one_row
from kernels.table cimport find_loop
from machine cimport enter_ieee_mode, fail_loudly, leave_ieee_mode
from operands cimport FIRST_INPUT, OUT


cdef enum:
    ITEM_LANES = 512  # in each of the pool's items: whole repeats, and a cache line of packed bits
    COMPARED_AT_ONCE = 4096  # lanes, whose results stay in the first-level cache until packed
    BATCH_REPEATS = 16
    BATCH_BYTES = BATCH_REPEATS * REPEAT_BYTES
    REPEAT_BIT_BYTES = 32  # enough for a packed bit for each lane of any repeat


cdef struct DenseRun:
    # Adjacent lanes. It fits one cache line, which is all that a worker must fetch from the caller.
    char* data[SLOTS]
    const Loop* loop  # for a comparison, AND or OR
    uint64_t scalar  # repeated to fill the word
    int64_t count  # of lanes
    uint8_t kernel  # a LaneKernel
    uint8_t operation, dtype, itemsize
    int8_t scalar_slot
    uint8_t swaps_sources  # `a > b` runs as `b < a`
    uint8_t reuses_bits  # every repeat of Select reads the first one's bits


# ---- Adjacent lanes ----

cdef inline const char* source_at(const DenseRun* run, int slot, int64_t lane) noexcept nogil:
    if slot == run.scalar_slot:
        return <const char*>&run.scalar
    return run.data[slot] + lane * run.itemsize


cdef inline void call_binary(const DenseRun* run, int64_t first, int64_t count,
                             void* out) noexcept nogil:
    cdef LoopArgs args = one_row(<Operation>run.operation, VECTOR_LOOP, count)
    cdef char* data[3]
    cdef int slot, i
    data[OUT], args.steps[OUT] = <char*>out, 1 if run.kernel == COMPARE_LANES else run.itemsize
    args.dtypes[OUT] = BOOL if run.kernel == COMPARE_LANES else run.dtype
    for i in range(FIRST_INPUT, 3):
        slot = SRC0 if (i == FIRST_INPUT) != run.swaps_sources else SRC1
        data[i], args.dtypes[i] = <char*>source_at(run, slot, first), run.dtype
        args.steps[i] = 0 if slot == run.scalar_slot else run.itemsize
    run_loop(run.loop, data, &args)


cdef void compare_lanes(const DenseRun* run, int64_t first, int64_t stop) noexcept nogil:
    """Writes the results in whole 64-bit words, as every chip does."""
    cdef uint8_t[COMPARED_AT_ONCE + 64] room
    cdef uint8_t* truths = &room[-<size_t>room & 63]  # so that no store splits a cache line
    cdef int64_t count
    cdef uint64_t mode = enter_ieee_mode()
    while first < stop:
        count = min(stop - first, <int64_t>COMPARED_AT_ONCE)
        call_binary(run, first, count, truths)
        memset(truths + count, 0, -count & 63)
        active_kernels().ascendc.pack_bits(truths, <uint8_t*>run.data[DST] + first // 8,
                                           divide_up(count, 64))
        first += count
    leave_ieee_mode(mode)


cdef void select_partial_repeat(const Selection* whole, int64_t count) noexcept nogil:
    """Selects the `count` lanes that follow the whole repeats, by way of padded copies."""
    cdef char[REPEAT_BYTES] if_set, if_clear
    cdef uint8_t[REPEAT_BIT_BYTES] bits
    cdef int64_t size = count * whole.itemsize
    cdef Selection padded = whole[0]
    memcpy(if_set, whole.if_set + whole.repeats * whole.if_set_stride, size)
    memcpy(if_clear, whole.if_clear + whole.repeats * whole.if_clear_stride, size)
    memcpy(bits, whole.bits + whole.repeats * whole.bits_stride, divide_up(count, 8))
    padded.dst, padded.if_set, padded.if_clear = if_set, if_set, if_clear
    padded.bits, padded.repeats = bits, 1
    active_kernels().ascendc.select(&padded)
    memcpy(whole.dst + whole.repeats * REPEAT_BYTES, if_set, size)


cdef void select_lanes(const DenseRun* run, int64_t first, int64_t stop) noexcept nogil:
    cdef int64_t lanes = REPEAT_BYTES // run.itemsize
    cdef char[REPEAT_BYTES] scalars
    cdef Selection selection = Selection(
        dst=run.data[DST] + first * run.itemsize,
        if_set=source_at(run, SRC0, first), if_set_stride=REPEAT_BYTES,
        if_clear=source_at(run, SRC1, first), if_clear_stride=REPEAT_BYTES,
        bits=<const uint8_t*>run.data[SEL_MASK], bits_stride=0,
        repeats=(stop - first) // lanes, itemsize=run.itemsize)
    if not run.reuses_bits:
        selection.bits += first // 8
        selection.bits_stride = lanes // 8
    if run.scalar_slot != NO_SLOT:
        active_kernels().ascendc.fill(run.scalar, scalars, REPEAT_BYTES)
    if run.scalar_slot == SRC0:
        selection.if_set, selection.if_set_stride = scalars, 0
    elif run.scalar_slot == SRC1:
        selection.if_clear, selection.if_clear_stride = scalars, 0
    active_kernels().ascendc.select(&selection)
    if (stop - first) % lanes:
        select_partial_repeat(&selection, (stop - first) % lanes)


cdef void run_lanes(const DenseRun* run, int64_t first, int64_t stop) noexcept nogil:
    """`first` is a multiple of ITEM_LANES."""
    cdef int64_t start = first * run.itemsize, size = (stop - first) * run.itemsize
    if run.kernel in (OR_LANES, AND_LANES):
        call_binary(run, first, stop - first, run.data[DST] + start)
    elif run.kernel == INVERT_LANES:
        active_kernels().ascendc.invert(run.data[SRC0] + start, run.data[DST] + start, size)
    elif run.kernel == FILL_LANES:
        active_kernels().ascendc.fill(run.scalar, run.data[DST] + start, size)
    elif run.kernel == COMPARE_LANES:
        compare_lanes(run, first, stop)
    elif run.kernel == SELECT_LANES:
        select_lanes(run, first, stop)
    else:
        fail_loudly()


cdef void run_items(const void* context, WorkCursor* cursor) noexcept nogil:
    cdef const DenseRun* run = <const DenseRun*>context
    cdef int64_t first, stop
    while take_items(cursor, &first, &stop):
        run_lanes(run, first * ITEM_LANES, min(stop * ITEM_LANES, run.count))


cdef void run_dense(const VectorCall* call, const DenseRun* run) noexcept nogil:
    cdef int64_t lane_bytes = arithmetic_bytes(call.dtype) if is_comparing(call) else 0
    cdef int slot
    for slot in range(SLOTS):
        if call.kinds[slot] == VECTOR:
            lane_bytes += call.itemsize
    parallel_for(run_items, run, sizeof(DenseRun), divide_up(run.count, ITEM_LANES),
                 run.count * lane_bytes // BYTES_PER_CYCLE, POOL_THREADS)


# ---- Masked, strided lanes ----

cdef Blocks blocks_of(const VectorCall* call, int slot, int64_t first_repeat) noexcept nogil:
    cdef const Placement* placement = &call.placements[slot]
    cdef int64_t start = first_repeat * (placement.repeat_stride >> 3)
    return Blocks(data=call.tensors[slot].data + start,
                  size=call.tensors[slot].size * call.itemsize - start,
                  block_stride=placement.block_stride >> 3,
                  repeat_stride=placement.repeat_stride >> 3)


cdef inline Blocks batch_blocks(char* batch) noexcept nogil:
    return Blocks(data=batch, size=BATCH_BYTES, block_stride=BLOCK_BYTES,
                  repeat_stride=REPEAT_BYTES)


cdef void walk(const VectorCall* call, Blocks dst, Blocks src, BitEdit edit, int64_t first,
               int64_t stop) noexcept nogil:
    """Walks repeats that share one mask. `dst` and `src` start at repeat `first`."""
    cdef BlockWalk job = BlockWalk(
        dst=dst, src=src, repeats=stop - first, itemsize=call.itemsize,
        enabled=<const uint8_t*>mask_of(&call.enabled, first).words, edit=edit)
    active_kernels().ascendc.walk(&job)


cdef bint find_bit_edit(const DenseRun* run, BitEdit* edit) noexcept nogil:
    """Returns whether the instruction only sets, clears or flips the bits of one vector."""
    if run.kernel == INVERT_LANES:
        edit[0] = BitEdit(keep=UINT64_MAX, flip=UINT64_MAX)
    elif run.kernel == FILL_LANES:
        edit[0] = BitEdit(keep=0, flip=run.scalar)
    elif run.kernel == OR_LANES and run.scalar_slot != NO_SLOT:
        edit[0] = BitEdit(keep=~run.scalar, flip=run.scalar)
    elif run.kernel == AND_LANES and run.scalar_slot != NO_SLOT:
        edit[0] = BitEdit(keep=run.scalar, flip=0)
    else:
        return False
    return True


cdef char* gather(const VectorCall* call, int slot, char* batch, int64_t first,
                  int64_t stop) noexcept nogil:
    """Returns these repeats of a source as adjacent lanes. Disabled lanes may hold anything."""
    cdef Blocks source = blocks_of(call, slot, first)
    if source.block_stride == BLOCK_BYTES and source.repeat_stride == REPEAT_BYTES:
        return source.data
    walk(call, batch_blocks(batch), source, BitEdit(keep=UINT64_MAX, flip=0), first, stop)
    return batch


cdef void clear_disabled_bits(const Repeats* enabled, char* results, int64_t first,
                              int64_t stop) noexcept nogil:
    cdef const LaneMask* mask = mask_of(enabled, first)
    cdef int64_t repeat_words = enabled.lanes // 64, i
    cdef uint64_t word
    for i in range((stop - first) * repeat_words):
        memcpy(&word, results + 8 * i, 8)
        word &= mask.words[i & (repeat_words - 1)]
        memcpy(results + 8 * i, &word, 8)


cdef void run_batch(const VectorCall* call, const DenseRun* whole, int64_t first,
                    int64_t stop) noexcept nogil:
    """Reading a batch before writing it is sound, as no repeat reads what an earlier one wrote."""
    cdef char[3][BATCH_BYTES] batches  # for DST, SRC0 and SRC1
    cdef DenseRun run = whole[0]
    cdef int64_t first_lane = first * call.enabled.lanes
    cdef int slot
    for slot in range(SRC0, SRC1 + 1):
        if call.kinds[slot] == VECTOR:
            run.data[slot] = gather(call, slot, batches[slot], first, stop)
    if run.kernel == SELECT_LANES and not run.reuses_bits:
        run.data[SEL_MASK] += first_lane // 8
    run.data[DST] = whole.data[DST] + first_lane // 8 if is_comparing(call) else batches[DST]
    # Stopping at the last enabled lane keeps the kernel within operands that were not gathered.
    run_lanes(&run, 0, lanes_through(&call.enabled, stop - 1) - first_lane)
    if is_comparing(call):
        clear_disabled_bits(&call.enabled, run.data[DST], first, stop)
    else:
        walk(call, blocks_of(call, DST, first), batch_blocks(batches[DST]),
             BitEdit(keep=UINT64_MAX, flip=0), first, stop)


cdef void run_repeats(const VectorCall* call, const DenseRun* run, int64_t first,
                      int64_t stop) noexcept nogil:
    """Runs repeats that share one mask."""
    cdef BitEdit edit
    cdef int source = DST  # a fill keeps nothing of its source
    if find_bit_edit(run, &edit):
        if run.kernel != FILL_LANES:
            source = SRC1 if run.scalar_slot == SRC0 else SRC0
        walk(call, blocks_of(call, DST, first), blocks_of(call, source, first), edit, first, stop)
        return
    while first < stop:
        run_batch(call, run, first, min(first + BATCH_REPEATS, stop))
        first += BATCH_REPEATS


cdef void run_masked(const VectorCall* call, DenseRun* run) noexcept nogil:
    cdef const Repeats* enabled = &call.enabled
    cdef char[REPEAT_BIT_BYTES] reused_bits
    if run.reuses_bits:  # selMask may end before the bits of the disabled lanes
        run.data[SEL_MASK] = <char*>memcpy(reused_bits, run.data[SEL_MASK],
                                           bytes_reached(enabled, &call.placements[SEL_MASK]))
    # The last repeat has a mask of its own only in counter mode, where it may end early.
    cdef int64_t alike = enabled.count
    if enabled.last_mask.last != enabled.mask.last:
        alike -= 1
    if alike:
        run_repeats(call, run, 0, alike)
    if alike < enabled.count:
        run_repeats(call, run, alike, enabled.count)


# ---- The call ----

cdef Operation binary_operation(const VectorCall* call) noexcept nogil:
    if call.row.kernel == OR_LANES:
        return OR
    if call.row.kernel == AND_LANES:
        return AND
    if call.mode in (LT, GT):
        return LESS
    if call.mode in (LE, GE):
        return LESS_EQUAL
    if call.mode == EQ:
        return EQUAL
    if call.mode != NE:
        fail_loudly()
    return NOT_EQUAL


cdef uint64_t repeated_scalar(const VectorCall* call) noexcept nogil:
    cdef uint64_t word = call.immediate
    cdef int64_t bits = 8 * call.itemsize
    if call.kinds[call.scalar_slot] == ELEMENT:
        memcpy(&word, call.tensors[call.scalar_slot].data, call.itemsize)
    word &= UINT64_MAX >> (64 - bits)
    while bits < 64:
        word |= word << bits
        bits *= 2
    return word


cdef void describe_run(const VectorCall* call, DenseRun* run) noexcept nogil:
    cdef int slot
    for slot in range(SLOTS):
        run.data[slot] = call.tensors[slot].data
    run.kernel, run.itemsize, run.scalar_slot = call.row.kernel, call.itemsize, call.scalar_slot
    run.count = lanes_through(&call.enabled, call.enabled.count - 1)
    run.swaps_sources = is_comparing(call) and call.mode in (GT, GE)
    run.reuses_bits = run.kernel == SELECT_LANES and call.placements[SEL_MASK].repeat_stride == 0
    if run.scalar_slot != NO_SLOT:
        run.scalar = repeated_scalar(call)
    if run.kernel in (OR_LANES, AND_LANES, COMPARE_LANES):
        run.operation, run.dtype = binary_operation(call), call.dtype
        run.loop = find_loop(active_kernels(), <Operation>run.operation, call.dtype, VECTOR_LOOP)


cdef void clear_unused_results(const VectorCall* call) noexcept nogil:
    """Clears the words of a comparison's groups that come after its last enabled lane."""
    cdef int64_t used = 0, size = bytes_reached(written_lanes(call), &call.placements[DST])
    if call.enabled.count:
        used = 8 * divide_up(lanes_through(&call.enabled, call.enabled.count - 1), 64)
    if used < size:
        memset(call.tensors[DST].data + used, 0, size - used)


cdef void run_vector_call(const VectorCall* call) noexcept nogil:
    cdef DenseRun run
    if call.row.kernel == COPY_CMPMASK:
        memcpy(call.tensors[DST].data, call.tensors[SRC0].data, CMPMASK_BYTES)
    elif call.enabled.count:
        describe_run(call, &run)
        if not call.is_dense:
            run_masked(call, &run)
        elif call.cautions & COMPARISON_IN_PLACE:
            run_lanes(&run, 0, run.count)  # a second thread would overwrite the first one's input
        else:
            run_dense(call, &run)
    if is_comparing(call):
        clear_unused_results(call)
    if call.row.cmpmask_slot == DST:
        record_cmpmask_write(call)
    elif call.row.kernel == SELECT_LANES and not uses_cmpmask(call):
        if call.unit.select_overwrites_cmpmask:
            call.cmpmask.status = CMPMASK_OVERWRITTEN
