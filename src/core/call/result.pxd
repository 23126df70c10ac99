from core.call.view cimport View


cdef extern nogil:
    void lay_out_like(View* out, const View** models, int model_count) noexcept
