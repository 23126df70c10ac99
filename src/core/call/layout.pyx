"""Checks that a described tensor stays inside its storage and its memory."""

from libc.limits cimport INT_MAX
from libc.stdint cimport INT64_MAX, int64_t, uint64_t
from libc.string cimport memset

from codes cimport (
    NEGATIVE_SIZE, NEGATIVE_STORAGE_SIZE, NO_FAULT, OUTSIDE_MEMORY, OUTSIDE_STORAGE, PRIVATE_FORMAT,
    TOO_LARGE, UNKNOWN_FORMAT, Fault, itemsize_of,
)
from core.call.rules cimport format_label, is_private_format
from core.call.text cimport Text, say, say_tuple
from core.call.view cimport MAX_RANK, SIZE_LIMIT, Span, View, make_row_major, span_of
from machine cimport multiply_overflows


cdef inline bint multiply_within_limit(int64_t x, int64_t y, int64_t* product) noexcept nogil:
    return not multiply_overflows(x, y, product) and -SIZE_LIMIT <= product[0] <= SIZE_LIMIT


cdef bint has_negative(const int64_t* sizes, uint64_t rank) noexcept nogil:
    cdef uint64_t axis
    for axis in range(rank):
        if sizes[axis] < 0:
            return True
    return False


cdef int64_t storage_bytes(const GivenLayout* given) noexcept nogil:
    """INT64_MAX stands for anything more than that."""
    cdef int64_t total = itemsize_of(given.dtype)
    cdef uint64_t axis
    for axis in range(given.storage_rank):
        if multiply_overflows(total, given.storage_sizes[axis], &total):
            total = INT64_MAX
    return total


cdef bint measure(Layout* layout, const GivenLayout* given) noexcept nogil:
    """Fills in the strides, offset and reach, in bytes. Returns False if any is too large."""
    cdef View* view = &layout.view
    cdef int64_t count = 1, reach
    cdef bint is_empty = False
    cdef int axis
    for axis in range(view.rank):
        if view.shape[axis] == 0:
            is_empty = True
        elif not multiply_within_limit(count, view.shape[axis], &count):
            return False
    if is_empty:  # no element is ever addressed, so any strides and offset will do
        return True

    if given.strides == NULL:
        make_row_major(view)
    for axis in range(view.rank):
        if view.shape[axis] == 1:
            view.strides[axis] = 0
        elif (given.strides != NULL
              and multiply_overflows(given.strides[axis], given.unit, &view.strides[axis])):
            return False
        if not multiply_within_limit(view.shape[axis] - 1, view.strides[axis], &reach):
            return False
    if not multiply_within_limit(given.offset, given.unit, &layout.offset):
        return False
    cdef Span span = span_of(view)
    layout.reach = Span(layout.offset + span.low, layout.offset + span.high)
    return layout.reach.high <= SIZE_LIMIT


cdef Fault read_description(Layout* layout, const GivenLayout* given) noexcept nogil:
    cdef View* view = &layout.view
    cdef int axis
    for axis in range(min(view.rank, <int>MAX_RANK)):
        view.shape[axis] = given.sizes[axis]
    if view.rank <= MAX_RANK and has_negative(view.shape, view.rank):
        return NEGATIVE_SIZE
    if has_negative(given.storage_sizes, given.storage_rank):
        return NEGATIVE_STORAGE_SIZE
    if format_label(given.format) == NULL:
        return UNKNOWN_FORMAT
    if view.rank > MAX_RANK:  # which `check_call` refuses
        return NO_FAULT
    if not measure(layout, given):
        memset(view.strides, 0, sizeof(view.strides))
        layout.offset = 0
        return TOO_LARGE
    if is_private_format(given.format):
        return PRIVATE_FORMAT
    if given.storage_sizes != NULL:
        layout.storage_size = storage_bytes(given)
    if layout.reach.low < 0 or UNKNOWN_SIZE != layout.storage_size < layout.reach.high:
        return OUTSIDE_STORAGE
    return NO_FAULT


cdef void read_layout(Layout* layout, const GivenLayout* given) noexcept nogil:
    memset(layout, 0, sizeof(Layout))
    layout.view.dtype, layout.view.rank = given.dtype, min(given.rank, <uint64_t>INT_MAX)
    layout.format, layout.storage_size = given.format, UNKNOWN_SIZE
    layout.fault = read_description(layout, given)


cdef Fault check_layout(const Layout* layout, Room room) noexcept nogil:
    cdef Span reach = layout.reach
    if layout.fault != NO_FAULT or room.size == UNKNOWN_SIZE or reach.low == reach.high:
        return layout.fault
    if room.start + reach.low < 0 or room.start + reach.high > room.size:
        return OUTSIDE_MEMORY
    return NO_FAULT


cdef void word_layout_fault(Text* text, const Layout* layout, Room room) noexcept nogil:
    """Completes a sentence that starts with the tensor's name."""
    cdef Fault fault = check_layout(layout, room)
    cdef Span reach = layout.reach
    if fault == NEGATIVE_SIZE:
        say(text, "has viewDims ")
        say_tuple(text, layout.view.shape, layout.view.rank)
        say(text, "; no size may be negative")
    elif fault == NEGATIVE_STORAGE_SIZE:
        say(text, "has a negative size in its storageDims")
    elif fault == UNKNOWN_FORMAT:
        say(text, "has format %d; it must be an aclFormat, such as ACL_FORMAT_ND", layout.format)
    elif fault == PRIVATE_FORMAT:
        say(text, "has the private format %s; convert it to ACL_FORMAT_ND",
            format_label(layout.format))
    elif fault == TOO_LARGE:
        say(text, "has shape ")
        say_tuple(text, layout.view.shape, layout.view.rank)
        say(text, " and a size or reach that overflows 64-bit addressing")
    elif fault == OUTSIDE_STORAGE and layout.storage_size == UNKNOWN_SIZE:
        say(text, "reaches bytes %ld to %ld, outside its storage, which starts at its data",
            reach.low, reach.high)
    elif fault == OUTSIDE_STORAGE:
        say(text, "reaches bytes %ld to %ld, outside its storage of %ld bytes",
            reach.low, reach.high, layout.storage_size)
    elif fault == OUTSIDE_MEMORY:
        say(text, "reaches bytes %ld to %ld, outside its memory of %ld bytes",
            room.start + reach.low, room.start + reach.high, room.size)
