"""Asks for a tile's cache lines all at once, in memory order, if a call runs from DRAM.

A mover reads one operand at a time, and often out of order, so the CPU's own prefetcher would keep
few lines on their way. For data that is in a cache already, asking only takes time.
"""

from libc.stdint cimport int64_t

from core.call.view cimport MAX_RANK, OPERANDS, Span, magnitude
from core.plan.axes cimport AxisOrder
from core.plan.plan cimport Plan, uses_per_staging
from machine cimport CACHE_LINE, prefetch_to_l2


cdef enum:
    LAST_CACHE_BYTES = 16 << 20  # a call that touches more is taken to run from DRAM
    SMALL_OPERAND_BYTES = 1 << 20  # stays in a cache even then


cdef struct Runs:
    # A block of one operand, as stretches of memory that have no gap of a whole cache line.
    Span run
    int count  # of the axes that lead from run to run
    int64_t extents[MAX_RANK]
    int64_t strides[MAX_RANK]


cdef void find_runs(const Plan* plan, int operand, const int64_t* extents,
                    Runs* runs) noexcept nogil:
    cdef const AxisOrder* order = &plan.operands[operand].memory_order
    cdef int64_t extent, stride
    cdef int place
    runs.run, runs.count = Span(0, plan.operands[operand].itemsize), 0
    for place in range(order.count):
        extent = extents[order.axes[place]]
        stride = plan.space.axes[order.axes[place]].strides[operand]
        if magnitude(stride) >= runs.run.high - runs.run.low + CACHE_LINE:
            runs.extents[runs.count], runs.strides[runs.count] = extent, stride
            runs.count += 1
        elif stride < 0:
            runs.run.low += (extent - 1) * stride
        else:
            runs.run.high += (extent - 1) * stride


cdef double bytes_fetched(const Plan* plan, int operand) noexcept nogil:
    """By the whole call. It is a double, as the count for a view with overlaps could overflow."""
    cdef int64_t extents[MAX_RANK]
    cdef Runs runs
    cdef int axis
    for axis in range(plan.space.rank):
        extents[axis] = plan.space.axes[axis].extent
    find_runs(plan, operand, extents, &runs)
    cdef double size = max(runs.run.high - runs.run.low, <int64_t>CACHE_LINE)
    for axis in range(runs.count):
        size *= runs.extents[axis]
    return size


cdef void choose_prefetching(Plan* plan) noexcept nogil:
    cdef double sizes[OPERANDS]
    cdef double total = 0
    cdef int i
    for i in range(OPERANDS):
        plan.operands[i].is_prefetched = False
    # The CPU foresees a kernel that streams through all its operands at once.
    if plan.tile_count == 1 or plan.joins_tiles or not (plan.has_staging or plan.is_crossed):
        return
    for i in range(OPERANDS):
        sizes[i] = bytes_fetched(plan, i)
        total += sizes[i]
    for i in range(OPERANDS):
        if total > LAST_CACHE_BYTES and sizes[i] > SMALL_OPERAND_BYTES:
            plan.operands[i].is_prefetched = uses_per_staging(plan, i) == 1


cdef void prefetch_runs(const Runs* runs, int axes, const char* data,
                        int64_t start) noexcept nogil:
    cdef int64_t offset = runs.run.low, i
    if axes > 0:
        for i in range(runs.extents[axes - 1]):
            prefetch_runs(runs, axes - 1, data, start + i * runs.strides[axes - 1])
        return
    while offset < runs.run.high:
        prefetch_to_l2(data, start + offset)
        offset += CACHE_LINE
    prefetch_to_l2(data, start + runs.run.high - 1)


cdef void prefetch_tile(const Plan* plan, int operand, const int64_t* extents,
                        const char* data) noexcept nogil:
    """The next tile, to arrive during the work on this one. A crossed tile is too big for that."""
    cdef int axis = plan.walk.axes[0]
    cdef int64_t start = 0
    cdef Runs runs
    if not plan.is_crossed:
        start = plan.tile[axis] * plan.space.axes[axis].strides[operand]
    find_runs(plan, operand, extents, &runs)
    prefetch_runs(&runs, runs.count, data, start)
