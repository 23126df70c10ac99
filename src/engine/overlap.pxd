from pyascend._engine.view cimport View


cdef bint may_share_bytes(const View* x, const View* y) noexcept nogil
cdef bint clobbers(const View* out, const View* source) noexcept nogil
cdef bint overlaps_itself(const View* view) noexcept nogil
