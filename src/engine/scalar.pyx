"""Casts and range checks on one value, by the same kernels that cast arrays."""

from libc.stdint cimport int64_t, uint64_t

from pyascend._engine.dispatch cimport active_kernels
from pyascend._engine.machine cimport enter_ieee_mode, leave_ieee_mode
from pyascend._engine.operand cimport Operand, dtype_code
from pyascend._engine.view cimport View, make_scalar
from pyascend._kernels.table cimport (
    BOOL, C64, DTYPE_COUNT, I64, U8, DType, is_signed_integer, itemsize_of,
)


cdef void convert(View* scalar, DType target, uint64_t* storage) noexcept:
    """Casts the value into `storage`, and points `scalar` there. A bool target takes 0 or 1."""
    cdef uint64_t mode = enter_ieee_mode()
    active_kernels().cast[<int>scalar.dtype][<int>(U8 if target == BOOL else target)](
        scalar.data, storage, 1)
    leave_ieee_mode(mode)
    make_scalar(scalar, storage, target)


cdef int side_of(const View* scalar, int64_t lowest, uint64_t highest) noexcept:
    cdef uint64_t bits
    active_kernels().cast[<int>scalar.dtype][<int>I64](scalar.data, &bits, 1)
    if is_signed_integer(scalar.dtype) and <int64_t>bits < 0:
        return -(<int64_t>bits < lowest)
    return bits > highest


cdef inline uint64_t all_ones(DType dtype) noexcept:
    return ~<uint64_t>0 >> (64 - 8 * itemsize_of(dtype))


cdef int side_of_range(const View* scalar, DType dtype) noexcept:
    """-1, 0 or 1 as an integer or bool scalar is below, within or above an integer dtype."""
    if is_signed_integer(dtype):
        return side_of(scalar, ~(all_ones(dtype) >> 1), all_ones(dtype) >> 1)
    return side_of(scalar, 0, 1 if dtype == BOOL else all_ones(dtype))


cdef bint fits_width(const View* scalar, DType dtype) noexcept:
    """Whether it fits the dtype's width, signed or unsigned."""
    return side_of(scalar, ~(all_ones(dtype) >> 1), all_ones(dtype)) == 0


def cast_scalar(Operand scalar not None, dtype not None):
    """A NumPy scalar of `dtype`, or None if no kernel makes that cast."""
    cdef Operand result = Operand.__new__(Operand)
    cdef DType target = dtype_code(dtype)
    if not scalar.is_scalar or DTYPE_COUNT in (scalar.view.dtype, target) or target >= C64:
        return None
    if active_kernels().cast[<int>scalar.view.dtype][<int>target] == NULL:
        return None
    result.view = scalar.view
    convert(&result.view, target, &result.value)
    return result.as_array()[()]
