# The rule table, which the build compiles from pyascend/_rules. A set of dtypes has a bit for each.

from libc.stdint cimport int8_t, uint8_t, uint16_t

from codes cimport DTYPE_COUNT, KIND_COUNT, PLATFORM_COUNT, DType, Kind
from operands cimport MAX_OPERANDS


cdef extern from "rule_table.h" nogil:
    ctypedef struct ResolvedDtypes:  # as in pyascend/_rules/resolution.py
        uint8_t depends_on_value  # if so, this is the first of an answer for each ValueClass
        uint8_t fault, culprit
        uint8_t scalar  # 1 for the first of the two inputs, 2 for the second, 0 for neither
        uint8_t scalar_rule, promoted, compute
        uint8_t compute_for_out[DTYPE_COUNT]

    ctypedef struct AttributeRow:
        const char* name
        uint8_t type, offset  # an AttributeType, and where it is in `Attributes`

    ctypedef struct OperatorRow:  # as in pyascend/_rules/operators.py, but indexed by operand
        const char* name
        const char* cann_name
        uint8_t operation, shape_rule, result, mirror, operand_count
        uint8_t mask, source  # the inputs with those roles, or 0
        uint8_t typed[2]
        uint8_t kernel_order[MAX_OPERANDS]
        int8_t result_for_integers  # or -1
        uint8_t carries_values, mask_leads, splits_result, takes_any_out_shape, attribute_count
        const AttributeRow* attributes

    ctypedef struct Listing:  # the dtypes that an operator takes on a platform
        uint16_t tensors[MAX_OPERANDS]
        uint16_t scalars
        uint8_t relative  # the platform, or if the operator is unlisted there, one of its family

    enum:
        OPERATOR_COUNT
    const uint16_t WIDE_UNSIGNED_DTYPES
    const char** DTYPE_NAMES
    const char** PLATFORM_LABELS
    const char** PLATFORM_PATTERNS  # POSIX extended expressions, to be matched in any case
    const char* PLATFORM_NAMES  # all in one text
    const OperatorRow* OPERATOR_ROWS
    const Listing* LISTINGS  # by platform and operator
    const ResolvedDtypes* ANSWERS
    const uint16_t* RULE_ROWS  # into ANSWERS, by row and the second input's kind and dtype
    const uint16_t* ROW_INDEX  # the row, by rule set, operator and the first input's kind and dtype

    const char* format_label(int format)  # NULL unless it is an aclFormat
    bint is_private_format(int format)


cdef enum:
    HOST = 0  # the first platform

    # A rule set is a platform, for CANN's rules there, or one of these.
    NUMPY_RULES = PLATFORM_COUNT
    TORCH_RULES = PLATFORM_COUNT + 1


cdef inline bint has_dtype(uint16_t dtypes, DType dtype) noexcept nogil:
    return dtypes >> <int>dtype & 1


cdef inline const Listing* find_listing(int platform, int op) noexcept nogil:
    return &LISTINGS[platform * OPERATOR_COUNT + op]


cdef inline const ResolvedDtypes* find_answer(int rule_set, int op, Kind a_kind, DType a,
                                              Kind b_kind, DType b) noexcept nogil:
    cdef int index = rule_set * OPERATOR_COUNT + op
    index = ROW_INDEX[(index * KIND_COUNT + <int>a_kind) * DTYPE_COUNT + <int>a]
    return &ANSWERS[RULE_ROWS[(index * KIND_COUNT + <int>b_kind) * DTYPE_COUNT + <int>b]]
