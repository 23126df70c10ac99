"""Whether views share memory. None of the views may be empty. One with no data shares none.

Each question becomes: can sum(step * count), with every count from 0 to its bound, fall in a
window? Ordinary views answer in a few tries. A search that runs too long answers "they may".
"""

from libc.stdint cimport int64_t

from codes cimport itemsize_of
from core.call.view cimport MAX_RANK, Span, View, magnitude, span_of, stride_within


cdef enum:
    # Doubt about an input only costs a workspace, whereas doubt about `out` refuses the call.
    TRIES_BETWEEN_VIEWS = 1 << 10
    TRIES_WITHIN_VIEW = 1 << 24


cdef struct Term:
    int64_t step, bound

cdef struct Sum:
    int count
    Term terms[2 * MAX_RANK]  # largest step first


cdef void add_axes(Sum* sum, const View* view) noexcept nogil:
    cdef int axis, i
    cdef Term term
    for axis in range(view.rank):
        if view.shape[axis] == 1:
            continue
        term = Term(magnitude(view.strides[axis]), view.shape[axis] - 1)
        i = sum.count
        while i > 0 and sum.terms[i - 1].step < term.step:
            sum.terms[i] = sum.terms[i - 1]
            i -= 1
        sum.terms[i] = term
        sum.count += 1


cdef int64_t gcd(int64_t x, int64_t y) noexcept nogil:
    while y:
        x, y = y, x % y
    return x


cdef bint can_sum_to(const Term* terms, int count, int64_t low, int64_t high,
                     int64_t* tries) noexcept nogil:
    """Whether the terms can add up to something from `low` to `high`. With no tries left, yes."""
    cdef int64_t reach = 0, divisor = 0, step, bound, first, times
    cdef int i
    for i in range(count):
        reach += terms[i].step * terms[i].bound
        divisor = gcd(terms[i].step, divisor)
    if high < 0 or low > reach:
        return False
    if low <= 0:
        return True
    if high - high % divisor < low:
        return False
    step, bound = terms.step, 0
    while count and terms.step == step:  # equal steps act as one term
        bound += terms.bound
        terms += 1
        count -= 1
    first = max(0, (low - (reach - step * bound) + step - 1) // step)
    for times in range(first, min(bound, high // step) + 1):
        tries[0] -= 1
        if tries[0] < 0:
            return True
        if can_sum_to(terms, count, low - times * step, high - times * step, tries):
            return True
    return False


cdef bint may_share_bytes(const View* x, const View* y) noexcept nogil:
    if x.data == NULL or y.data == NULL:
        return False
    cdef Span x_span = span_of(x), y_span = span_of(y)
    # From x's lowest byte to y's highest: x counts up towards y, and y counts down towards x.
    cdef int64_t gap = <int64_t>(<size_t>y.data - <size_t>x.data) + y_span.high - 1 - x_span.low
    if gap < 0 or gap > x_span.high - x_span.low + y_span.high - y_span.low - 2:
        return False
    cdef int64_t tries = TRIES_BETWEEN_VIEWS
    cdef int64_t slack = itemsize_of(x.dtype) + itemsize_of(y.dtype) - 2
    cdef Sum sum
    sum.count = 0
    add_axes(&sum, x)
    add_axes(&sum, y)
    return can_sum_to(sum.terms, sum.count, gap - slack, gap, &tries)


cdef bint clobbers(const View* out, const View* source) noexcept nogil:
    """Whether `out` may overlap `source` other than element for element."""
    cdef int axis
    if out.data == NULL or source.data == NULL:
        return False
    if out.data == source.data and itemsize_of(out.dtype) == itemsize_of(source.dtype):
        for axis in range(out.rank):
            if stride_within(out, out.rank, axis) != stride_within(source, out.rank, axis):
                return True
        return False
    return may_share_bytes(out, source)


cdef bint overlaps_itself(const View* view) noexcept nogil:
    """Two elements overlap if a move along one axis is undone by moves along the finer ones."""
    cdef int64_t slack = itemsize_of(view.dtype) - 1, tries = TRIES_WITHIN_VIEW
    cdef int64_t finer = 0, step, bound
    cdef int i
    cdef Sum sum
    sum.count = 0
    add_axes(&sum, view)
    for i in reversed(range(sum.count)):
        step, bound = sum.terms[i].step, sum.terms[i].bound
        sum.terms[i].bound = bound - 1  # this axis moves by 1 to bound
        if step <= finer + slack and can_sum_to(
                &sum.terms[i], sum.count - i, finer - step - slack, finer - step + slack, &tries):
            return True
        sum.terms[i].bound = 2 * bound  # a finer one moves by -bound to bound
        finer += step * bound
    return False


cdef bint is_gapless(const View* view) noexcept nogil:
    """Whether its span is its own elements, side by side, and nothing else."""
    cdef int64_t itemsize = itemsize_of(view.dtype), covered = itemsize
    cdef int i
    cdef Sum sum
    sum.count = 0
    add_axes(&sum, view)
    for i in reversed(range(sum.count)):
        if sum.terms[i].step > covered or sum.terms[i].step % itemsize:
            return False
        covered += sum.terms[i].step * sum.terms[i].bound
    return True
