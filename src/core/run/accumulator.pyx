"""Collects one thread's results of a reduction, and takes them to `out`.

A thread that has seen all the input of some results writes them. If threads share results, each
adds its sums to what is there. OR, AND and the sum of integers do not depend on the order.
"""

from libc.stdint cimport int64_t
from libc.string cimport memchr, memcpy, memset

from codes cimport ALL, ANY
from core.plan.plan cimport OperandPlan, Plan, buffer_span, can_stop_early, short_circuits
from core.run.staging cimport Scratch, Tile, deliver_results
from machine cimport atomic_get, atomic_set, pthread_mutex_lock, pthread_mutex_unlock
from operands cimport OUT


cdef void merge_sums(const Plan* plan, const Tile* tile, int axis, const char* sums,
                     char* target) noexcept nogil:
    """Recurses over the axes from `axis` down to 0.

    Nothing is cast or swapped, as any and all write bytes, and count_nonzero makes its own result.
    """
    cdef const OperandPlan* out = &plan.operands[OUT]
    cdef int64_t total, i
    if axis >= 0:
        for i in range(tile.extents[axis] if out.buffer_strides[axis] else 1):
            merge_sums(plan, tile, axis - 1, sums + i * out.buffer_strides[axis] * out.itemsize,
                       target + i * plan.space.axes[axis].strides[OUT])
    elif plan.operation == ANY:
        target[0] |= sums[0]
    elif plan.operation == ALL:
        target[0] &= sums[0]
    else:
        memcpy(&total, target, sizeof(total))
        total += (<const int64_t*>sums)[0]
        memcpy(target, &total, sizeof(total))


cdef void flush_accumulator(Accumulator* own, const Plan* plan, Scratch* scratch) noexcept nogil:
    if own.target == NULL or own.target == own.sums:
        return
    if own.tiles == plan.tiles_per_result:
        deliver_results(plan, &own.tile, own.target, scratch)
    else:
        pthread_mutex_lock(&own.shared.lock)
        merge_sums(plan, &own.tile, plan.space.rank - 1, own.sums, own.target)
        pthread_mutex_unlock(&own.shared.lock)
    own.target = NULL


cdef inline int64_t size_of_sums(const Accumulator* own, const Plan* plan) noexcept nogil:
    cdef const OperandPlan* out = &plan.operands[OUT]
    return buffer_span(out, own.tile.extents, plan.space.rank) * out.itemsize


cdef bint lies_like_buffer(const Plan* plan) noexcept nogil:
    """Whether each tile of `out` is one thread's alone, and is laid out as its sums are."""
    cdef const OperandPlan* out = &plan.operands[OUT]
    cdef int axis
    for axis in range(plan.space.rank):
        if plan.tile[axis] > 1 and (
                out.buffer_strides[axis] * out.itemsize != plan.space.axes[axis].strides[OUT]):
            return False
    return plan.tiles_per_result == 1 and not (plan.is_crossed or out.cast or out.byte_swapped)


cdef void aim_accumulator(Accumulator* own, const Plan* plan, const Tile* tile, int64_t tiles,
                          char* target, Scratch* scratch) noexcept nogil:
    """Before the loop adds this many tiles to the results at `target`."""
    if target != own.target:
        flush_accumulator(own, plan, scratch)
        own.target, own.tile, own.tiles = target, tile[0], 0
        own.sums = target if lies_like_buffer(plan) else &scratch.buffers[OUT][0]
        memset(own.sums, identity_of(plan.operation), size_of_sums(own, plan))
    own.tiles += tiles


cdef bint are_sums_decided(const Accumulator* own, const Plan* plan) noexcept nogil:
    """Whether no further element can change any of them."""
    return short_circuits(plan) and not memchr(
        own.sums, identity_of(plan.operation), size_of_sums(own, plan))


cdef bint is_call_decided(Accumulator* own, const Plan* plan) noexcept nogil:
    """Whether this thread or another has found the call's one answer."""
    if not can_stop_early(plan):
        return False
    if are_sums_decided(own, plan):
        atomic_set(&own.shared.is_decided, True)
    return atomic_get(&own.shared.is_decided)
