from libc.stdint cimport uint64_t

from codes cimport DType, ValueClass
from core.call.check cimport Call
from core.call.view cimport View


cdef extern nogil:
    bint cast_value "pyascend_cast_value"(const View* scalar, DType target, uint64_t* bits) noexcept
    void cast_input(const Call* call, int operand, DType target, uint64_t* bits) noexcept
    double to_double "pyascend_to_double"(const View* scalar) noexcept
    int side_of_range "pyascend_side_of_range"(const View* scalar, DType dtype) noexcept
    int side_of_input(const Call* call, int operand) noexcept
    int sign_of_fraction(const View* scalar) noexcept
    bint is_nan(const View* scalar) noexcept
    bint fits_width "pyascend_fits_width"(const View* scalar, DType dtype) noexcept
    ValueClass classify_value "pyascend_classify_value"(const View* scalar, DType tensor) noexcept
