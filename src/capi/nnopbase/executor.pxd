# An executor: a checked call, held between the two phases.

from libc.stdint cimport int64_t

from capi.acl cimport aclnnStatus, aclOpExecutor
from capi.ascendcl.blocks cimport Pointer
from capi.nnopbase.tensors cimport Scalar
from codes cimport COMPACT_SHAPE
from core.call.check cimport Call
from operands cimport MAX_OPERANDS


cdef extern from "capi/nnopbase/phases.h" nogil:
    ctypedef struct OpSignature:
        const char* first_phase
        const char* second_phase
        const char* const* names
        int index, op, operand_count, options
        bint takes_scalar


cdef struct Executor:
    # It has copies of all that it needs, so it outlives its tensors and its scalar.
    const OpSignature* signature
    Call call
    const void* arguments[MAX_OPERANDS]  # the handles that the first phase got
    Pointer storages[MAX_OPERANDS]  # where the operands are now; a scalar's has no block
    Scalar scalar
    int64_t workspace_size  # what the first phase asked for
    bint is_repeatable
    bint is_claimed  # its one run has begun


cdef extern nogil:
    aclnnStatus find_executor(const aclOpExecutor* handle, Executor** found) noexcept
    void mark_spent(const aclOpExecutor* handle) noexcept


cdef inline bint finds_shape(const Call* call) noexcept nogil:
    """Whether the second phase gives `out` a shape that depends on the data.

    With an empty input or an empty `out`, CANN launches nothing, and leaves the shape alone.
    """
    return call.shape_rule == COMPACT_SHAPE and call.count > 0 and call.result_count > 0
