# A call, as a front end describes it and as `check_call` completes it.

from libc.stdint cimport int64_t

from codes cimport DType, Fault, Operation, ScalarRule
from core.call.view cimport MAX_RANK, OPERANDS, View


cdef enum:
    NO_SCALAR = -1


cdef struct OperandInfo:
    View view  # a scalar's has rank 0, and points at its value
    bint is_scalar
    bint is_read_only
    bint is_unsound  # the front end has found fault with its memory
    int overflow  # 1 or -1 for an integer scalar above or below all of 64 bits; else 0


cdef enum OutMode:
    GIVEN_OUT  # operands[OUT] describes the caller's `out`
    NEW_RESULT  # `check_call` describes a result, for the front end to allocate
    NEW_RESULT_OF_DTYPE  # the same, in the dtype and byte order that operands[OUT] has


cdef struct Call:
    # ---- From the front end ----
    int op  # an index into OPERATORS
    int platform  # an index into PLATFORMS
    OutMode out_mode
    OperandInfo operands[OPERANDS]

    # ---- From `check_call` ----
    int culprit  # the operand that a fault is about
    Operation operation
    bint swaps_operands  # the kernel takes b first
    DType compute
    DType result  # what the operation gives, before any cast to `out`
    ScalarRule scalar_rule
    int rank
    int64_t shape[MAX_RANK]  # the inputs' broadcast shape
    int64_t count  # of results
    int scalar_side  # the input that is cast once, as a scalar; or NO_SCALAR
    int scalar_excess  # 1 or -1 if that is an integer above or below the range that it meets
    bint is_flat  # `out` is one row of adjacent elements, and each input is too, or is one element
    int64_t workspace_size  # in bytes; 0 unless `out` may overwrite an input before it is read


cdef extern nogil:
    Fault check_call "pyascend_check_call"(Call* call) noexcept


cdef inline void describe_tensor(OperandInfo* operand, bint is_read_only) noexcept nogil:
    """For an operand whose view is a tensor over sound memory."""
    operand.is_scalar, operand.is_read_only = False, is_read_only
    operand.is_unsound, operand.overflow = False, 0


cdef inline void describe_scalar(OperandInfo* operand, void* value, DType dtype) noexcept nogil:
    operand.view.data, operand.view.dtype = <char*>value, dtype
    operand.view.byte_swapped, operand.view.rank = False, 0
    operand.is_scalar, operand.is_read_only = True, True
    operand.is_unsound, operand.overflow = False, 0


cdef inline bint is_constant(const Call* call) noexcept nogil:
    """Whether a scalar outside the tensor's range makes every result the same."""
    return call.scalar_excess != 0 and call.scalar_rule == ScalarRule.BY_VALUE


cdef inline bint scalar_wraps(const Call* call) noexcept nogil:
    return call.scalar_excess != 0 and call.scalar_rule != ScalarRule.BY_VALUE
