from core.call.view cimport View


cdef extern nogil:
    bint may_share_bytes "pyascend_may_share_bytes"(const View* x, const View* y) noexcept
    bint clobbers(const View* out, const View* source) noexcept
    bint overlaps_itself(const View* view) noexcept
    bint is_gapless(const View* view) noexcept
