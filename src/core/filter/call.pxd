# The second phase of a checked call that is a filter. Between `count_filter` and `run_filter`, the
# front end reports any fault, or allocates a new result. It always ends with `release_filter`.

from libc.stdint cimport int64_t

from codes cimport Fault, itemsize_of
from core.call.check cimport Call
from core.call.view cimport MAX_RANK
from core.filter.hits cimport Hits, release_hits
from core.run.pool cimport Threading
from operands cimport FIRST_INPUT


cdef struct Filter:
    Hits hits
    Fault fault  # that the number of hits has brought to light
    int64_t* columns[MAX_RANK]  # for a new result that is split, the array of each axis


cdef extern nogil:  # each returns False if there is no memory; a given `out` is then untouched
    # Sets `call.hits`, from which `result_shape` gives the final shape.
    bint count_filter "pyascend_count_filter"(Filter*, Call*, Threading) noexcept
    bint run_filter "pyascend_run_filter"(Filter*, const Call*) noexcept


cdef inline int64_t filter_cycles(const Call* call) noexcept nogil:
    """Roughly what one thread takes, at 8 bytes in a cycle."""
    return call.count * itemsize_of(call.operands[FIRST_INPUT].view.dtype) // 8


cdef inline void release_filter(Filter* filter) noexcept nogil:
    release_hits(&filter.hits)
