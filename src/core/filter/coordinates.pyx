"""Writes where each hit is, along each axis of the mask."""

from libc.stdint cimport int64_t

from core.call.view cimport MAX_RANK, View
from core.filter.hits cimport Block, Hits, may_overrun, next_block, no_block, share_blocks
from core.filter.sequence cimport LISTS
from core.run.dispatch cimport active_kernels
from core.run.pool cimport WorkCursor
from core.run.staging cimport Scratch, thread_scratch
from kernels.filter_table cimport BLOCK_WORDS, FilterKernels


cdef struct Job:
    const Hits* hits
    const View* mask
    int64_t** columns
    int64_t step


cdef void unravel(const Block* block, const View* view, int64_t** columns, int64_t step,
                  int64_t* indices) noexcept nogil:
    """Writes the coordinates in `view` of a block's hits. `indices` is room to list them in."""
    cdef const FilterKernels* kernels = &active_kernels().filter
    cdef int64_t first = block.first, extent
    cdef int axis
    kernels.list_hits(block.words, block.word_count, block.count, 0, indices)
    for axis in reversed(range(view.rank)):
        extent = view.shape[axis]
        kernels.divide(indices, block.count, first % extent, extent, columns[axis], step)
        first //= extent


cdef void write_blocks(const void* context, WorkCursor* cursor) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Scratch* scratch = thread_scratch()
    cdef int64_t* columns[MAX_RANK]
    cdef Block block = no_block()
    cdef int axis
    while scratch != NULL and next_block(job.hits, cursor, BLOCK_WORDS, &block):
        for axis in range(job.mask.rank):
            columns[axis] = job.columns[axis] + block.before * job.step
        if job.mask.rank == job.step == 1 and may_overrun(&block):
            active_kernels().filter.list_hits(block.words, block.word_count, block.count,
                                              block.first, columns[0])
        else:
            unravel(&block, job.mask, columns, job.step, <int64_t*>scratch.buffers[<int>LISTS])


cdef bint write_coordinates(const Hits* hits, const View* mask, int64_t** columns,
                            int64_t step) noexcept nogil:
    cdef Job job = Job(hits, mask, columns, step)
    if hits.count == 0:
        return True
    if thread_scratch() == NULL:
        return False
    share_blocks(hits, write_blocks, &job, sizeof(job), hits.size // 8 + hits.count * mask.rank)
    return True
