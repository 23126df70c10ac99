# The rule table, which the build compiles from pyascend/_rules.

from libc.stdint cimport uint8_t, uint16_t

from codes cimport DTYPE_COUNT, KIND_COUNT, OPERATOR_COUNT, VALUE_CLASS_COUNT, DType, Kind


cdef extern from "rule_table.h" nogil:
    ctypedef struct ResolvedDtypes:  # as in pyascend/_rules/resolution.py
        uint8_t fault, culprit, compute, result, scalar_rule

    ctypedef struct Rule:
        uint8_t depends_on_value  # if not, the entries of `by_value` are all the same
        ResolvedDtypes by_value[VALUE_CLASS_COUNT]

    ctypedef struct OperatorRow:
        uint8_t operation, swaps_operands

    const OperatorRow* OPERATOR_ROWS
    const uint16_t* OUT_DTYPES  # for each platform, a bit for each dtype that `out` may have
    const Rule* RULES
    const uint8_t* RULE_INDEX  # into RULES, by platform, operator, and each input's kind and dtype


cdef inline const Rule* find_rule(int platform, int op, Kind a_kind, DType a, Kind b_kind,
                                  DType b) noexcept nogil:
    cdef int index = platform * OPERATOR_COUNT + op
    index = (index * KIND_COUNT + <int>a_kind) * DTYPE_COUNT + <int>a
    index = (index * KIND_COUNT + <int>b_kind) * DTYPE_COUNT + <int>b
    return &RULES[RULE_INDEX[index]]
