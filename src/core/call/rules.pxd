# The rule table, which the build compiles from pyascend/_rules. A set of dtypes has a bit for each.

from libc.stdint cimport uint8_t, uint16_t

from codes cimport DTYPE_COUNT, KIND_COUNT, OPERATOR_COUNT, VALUE_CLASS_COUNT, DType, Kind
from operands cimport MAX_OPERANDS


cdef extern from "rule_table.h" nogil:
    ctypedef struct ResolvedDtypes:  # as in pyascend/_rules/resolution.py
        uint8_t fault, culprit, compute, result, scalar_rule
        uint16_t out_dtypes

    ctypedef struct Rule:
        uint8_t depends_on_value  # if not, the entries of `by_value` are all the same
        ResolvedDtypes by_value[VALUE_CLASS_COUNT]

    ctypedef struct OperatorRow:  # as in pyascend/_rules/operators.py, but indexed by operand
        const char* cann_name
        uint8_t operation, mirror, operand_count
        uint8_t roles[MAX_OPERANDS]  # of the inputs
        uint8_t kernel_order[MAX_OPERANDS]

    ctypedef struct Listing:  # the dtypes that an operator takes on a platform
        uint16_t tensors[MAX_OPERANDS]
        uint16_t scalars
        uint8_t relative  # the platform, or if the operator is unlisted there, one of its family

    const uint16_t WIDE_UNSIGNED_DTYPES
    const char** DTYPE_NAMES
    const char** PLATFORM_LABELS
    const OperatorRow* OPERATOR_ROWS
    const Listing* LISTINGS  # by platform and operator
    const Rule* RULES
    const uint8_t* RULE_INDEX  # into RULES, by platform, operator, and two inputs' kinds and dtypes

    const char* format_label(int format)  # NULL unless it is an aclFormat
    bint is_private_format(int format)


cdef inline bint has_dtype(uint16_t dtypes, DType dtype) noexcept nogil:
    return dtypes >> <int>dtype & 1


cdef inline const Listing* find_listing(int platform, int op) noexcept nogil:
    return &LISTINGS[platform * OPERATOR_COUNT + op]


cdef inline const Rule* find_rule(int platform, int op, Kind a_kind, DType a, Kind b_kind,
                                  DType b) noexcept nogil:
    cdef int index = platform * OPERATOR_COUNT + op
    index = (index * KIND_COUNT + <int>a_kind) * DTYPE_COUNT + <int>a
    index = (index * KIND_COUNT + <int>b_kind) * DTYPE_COUNT + <int>b
    return &RULES[RULE_INDEX[index]]
