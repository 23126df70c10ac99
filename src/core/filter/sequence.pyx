"""Reads and writes any range of an array's elements, counted in row-major order."""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from codes cimport F64, I64, DType, is_float, is_integer, itemsize_of
from core.call.view cimport View, make_flat
from core.plan.axes cimport copy_axis
from core.plan.copy cimport Copy, prepare_copy, run_copy
from core.plan.plan cimport BUFFER_BYTES
from core.run.dispatch cimport active_kernels
from core.run.staging cimport Scratch, thread_scratch
from kernels.table cimport Kernels, find_cast_kernel
from machine cimport enter_ieee_mode, leave_ieee_mode


cdef void make_sequence(Sequence* sequence, const View* view, int rank) noexcept nogil:
    """Of the view's first `rank` axes. Unlike a plan, this never reorders or reverses them."""
    cdef View* merged = &sequence.view
    cdef int64_t reach
    cdef int last = 0, axis
    make_flat(merged, view.data, view.dtype, 1)
    for axis in range(rank):
        if view.shape[axis] == 1:
            continue
        reach = view.shape[axis] * view.strides[axis]
        if merged.shape[last] != 1 and merged.strides[last] != reach:
            last += 1
            merged.shape[last] = 1
        merged.shape[last] *= view.shape[axis]
        merged.strides[last] = view.strides[axis]
    merged.rank, merged.byte_swapped = last + 1, view.byte_swapped
    sequence.itemsize = itemsize_of(view.dtype)
    sequence.is_dense = last == 0 and merged.strides[0] == sequence.itemsize


cdef char* address_of(const View* view, int64_t position) noexcept nogil:
    cdef int64_t offset = 0
    cdef int axis
    for axis in reversed(range(1, view.rank)):
        offset += position % view.shape[axis] * view.strides[axis]
        position //= view.shape[axis]
    return view.data + offset + position * view.strides[0]


cdef int64_t copy_box(const Sequence* sequence, int64_t first, int64_t most, char* adjacent,
                      bint reads, Copy* copy) noexcept nogil:
    """Copies the longest range from `first` that is a box in the array. Returns its length."""
    cdef const View* view = &sequence.view
    cdef char* corner = address_of(view, first)
    cdef int64_t count = 1, extent, stride, pitch
    cdef int axis
    copy.layout.source = copy.layout.target = copy.layout.rank = 0
    copy.layout.itemsize = sequence.itemsize
    for axis in reversed(range(view.rank)):
        extent = min(view.shape[axis] - first // count % view.shape[axis], most // count)
        stride, pitch = view.strides[axis], count * sequence.itemsize
        copy.layout.axes[copy.layout.rank] = (
            copy_axis(extent, stride, pitch) if reads else copy_axis(extent, pitch, stride))
        copy.layout.rank += 1
        count *= extent
        if extent < view.shape[axis]:
            break
    prepare_copy(copy, active_kernels())
    run_copy(copy, corner if reads else adjacent, adjacent if reads else corner)
    return count


cdef void copy_range(const Sequence* sequence, int64_t first, int64_t count, char* adjacent,
                     bint reads, Scratch* scratch) noexcept nogil:
    """To adjacent elements if it `reads`, and otherwise from them."""
    cdef int64_t itemsize = sequence.itemsize, done = 0
    cdef char* start
    if sequence.is_dense:
        start = sequence.view.data + first * itemsize
        memcpy(adjacent if reads else start, start if reads else adjacent, count * itemsize)
        return
    while done < count:
        done += copy_box(sequence, first + done, count - done, adjacent + done * itemsize, reads,
                         &scratch.for_full_tiles[0].copy)


# ---- Reading with a conversion ----

cdef inline uint64_t wrapped_integer_part(double value) noexcept nogil:
    """As for a scalar, this is 0 for NaN and for what no 64-bit integer holds."""
    cdef double two_to_63 = <double>(<uint64_t>1 << 63)
    if not -two_to_63 <= value < 2 * two_to_63:
        return 0
    return <uint64_t><int64_t>value if value < 0 else <uint64_t>value


cdef void cast(const char* source, DType source_dtype, DType dtype, int64_t count,
               Scratch* scratch) noexcept nogil:
    """To the buffer CONVERTED. No kernel makes an integer of a float."""
    cdef const Kernels* kernels = active_kernels()
    cdef char* widened = scratch.buffers[<int>WIDENED]
    cdef uint64_t mode = enter_ieee_mode()
    cdef int64_t i
    if is_float(source_dtype) and is_integer(dtype):
        find_cast_kernel(kernels, source_dtype, F64)(source, widened, count)
        for i in range(count):
            (<uint64_t*>widened)[i] = wrapped_integer_part((<double*>widened)[i])
        source, source_dtype = widened, I64
    find_cast_kernel(kernels, source_dtype, dtype)(source, scratch.buffers[<int>CONVERTED], count)
    leave_ieee_mode(mode)


cdef bint start_reader(Reader* reader, const Sequence* sequence, DType dtype,
                       bint byte_swapped) noexcept nogil:
    """Returns False if there is no memory for this thread's buffers."""
    cdef bint casts = dtype != sequence.view.dtype
    reader.sequence, reader.dtype, reader.byte_swapped = sequence, dtype, byte_swapped
    reader.stages = casts or byte_swapped != sequence.view.byte_swapped or not sequence.is_dense
    reader.capacity = SMALLEST_CAPACITY if casts else BUFFER_BYTES // <int>sequence.itemsize
    reader.staged_first = reader.staged_stop = 0
    reader.scratch = thread_scratch()
    return reader.scratch != NULL


cdef void stage(Reader* reader, int64_t first) noexcept nogil:
    cdef const Sequence* sequence = reader.sequence
    cdef int64_t count = min(reader.stop - first, reader.capacity)
    cdef bint is_swapped = sequence.view.byte_swapped
    reader.staged_first, reader.staged_stop = first, first + count
    reader.staged = reader.scratch.buffers[<int>COPIED]
    copy_range(sequence, first, count, reader.staged, True, reader.scratch)
    if reader.dtype != sequence.view.dtype:
        if is_swapped:
            active_kernels().swap_bytes[sequence.itemsize](reader.staged, count)
        cast(reader.staged, sequence.view.dtype, reader.dtype, count, reader.scratch)
        reader.staged, is_swapped = reader.scratch.buffers[<int>CONVERTED], False
    if is_swapped != reader.byte_swapped:
        active_kernels().swap_bytes[itemsize_of(reader.dtype)](reader.staged, count)


cdef char* read(Reader* reader, int64_t first, int64_t count) noexcept nogil:
    """The elements stay where this says until the next read."""
    if not reader.stages:
        return reader.sequence.view.data + first * reader.sequence.itemsize
    if first < reader.staged_first or first + count > reader.staged_stop:
        stage(reader, first)
    return reader.staged + (first - reader.staged_first) * itemsize_of(reader.dtype)
