from libc.stdint cimport uint64_t

from pyascend._engine.view cimport View
from pyascend._kernels.table cimport DType


cdef void convert(View* scalar, DType target, uint64_t* storage) noexcept
cdef int side_of_range(const View* scalar, DType dtype) noexcept
cdef bint fits_width(const View* scalar, DType dtype) noexcept
