from libc.stdint cimport uint8_t, uint16_t

from pyascend._engine.operand cimport Operand


cdef enum ScalarRule:  # pyascend._promotion.ScalarRule
    CAST, BY_VALUE, FIT_WIDTH


cdef struct Verdict:
    uint8_t compute, scalar_rule
    uint16_t outs  # a bit for each dtype of `out` that is known to be accepted


cpdef int platform_index(object name) except -1
cdef int judge(Verdict* verdict, int operator, int platform, tuple names,
               Operand a, Operand b, Operand out) except -1
