from libc.stdint cimport uint8_t, uint16_t

from pyascend._engine.operand cimport Operand
from pyascend._kernels.table cimport DTYPE_COUNT, DType


cdef enum ScalarRule:  # pyascend._promotion.ScalarRule
    CAST, BY_VALUE, FIT_WIDTH


cdef enum:  # pyascend._promotion.Kind
    TENSOR, ZERO_D, SCALAR
    KINDS


cdef enum:
    DEFAULT_OUT = 1 << 15  # the bit in Verdict.outs after those of the dtypes


cdef struct Verdict:
    uint8_t compute, scalar_rule
    uint16_t outs  # a bit for each dtype of `out` that is known to be accepted


cpdef int platform_index(object name) except -1
cdef Verdict* cache_entry(int operator, int platform, DType a, int a_kind, DType b,
                          int b_kind) noexcept
cdef int judge(Verdict* verdict, int operator, int platform, tuple names,
               Operand a, Operand b, Operand out) except -1


cdef inline int out_bit(DType dtype) noexcept:
    return 0 if dtype == DTYPE_COUNT else 1 << <int>dtype
