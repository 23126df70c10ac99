# A call, as a front end describes it and as `check_call` completes it.

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

from codes cimport (
    COMPACT_SHAPE, EXPAND_SHAPE, Attributes, DType, Fault, Operation, ScalarRule, ShapeRule,
)
from core.call.view cimport MAX_RANK, View, element_count
from operands cimport MAX_OPERANDS, OUT


cdef enum:
    NO_SCALAR = -1
    NO_MASK = 0  # as the rule table has it
    NO_CONSTANT = -1
    ND_FORMAT = 2  # ACL_FORMAT_ND, which every plain array has


cdef struct OperandInfo:
    View view  # a scalar's has rank 0, and points at its value
    bint is_scalar
    bint is_python_scalar  # so its dtype is only how it is stored
    bint is_read_only
    bint is_unsound  # the front end has found fault with its memory
    int format  # an aclFormat


cdef enum OutMode:
    GIVEN_OUT  # operands[OUT] describes the caller's `out`
    NEW_RESULT  # `check_call` describes a result, for the front end to allocate
    NEW_RESULT_OF_DTYPE  # the same, in the dtype and byte order that operands[OUT] has


cdef struct Call:
    # ---- From the front end ----
    int op  # an index into OPERATORS
    int platform  # an index into PLATFORMS
    int options  # each CallOption that applies
    OutMode out_mode
    OperandInfo operands[MAX_OPERANDS]  # the inputs are in the one-call function's order
    Attributes attributes  # only those that the operator has need be filled in
    DType default_float  # with AS_TORCH: torch's, if the operator carries values

    # ---- From `check_call` ----
    int operand_count  # with `out`
    Operation operation
    ShapeRule shape_rule
    bint splits_result  # coordinates have a row for each axis, not one for each hit
    bint writes_chosen  # it is in place, and must not touch the elements that its mask leaves out
    int constant  # 0 or 1 if that is every result, whatever the tensors hold; else NO_CONSTANT
    uint8_t kernel_order[MAX_OPERANDS]  # the kernel's operand k is operands[kernel_order[k]]
    DType promoted  # what a scalar is converted to first; most often the compute dtype
    DType compute  # every input but a mask is cast to it
    DType result  # what the operation gives, before any cast to `out`
    int rank
    int64_t shape[MAX_RANK]  # the inputs' broadcast shape
    int64_t count  # of the elements in that shape
    int64_t result_count  # the same, unless the call reduces
    uint32_t reduced_axes  # a bit for each axis of the input; 0 for any other call
    int mask_rank  # of a filter: how many of the leading axes its mask covers
    int64_t hits  # of a filter: the true elements there, or until they are counted, all of them
    int mask_input  # or NO_MASK
    int scalar_input  # one value beside a tensor, or a fill value; else NO_SCALAR
    ScalarRule scalar_rule  # for that input
    int scalar_excess  # 1 or -1 if that input is above or below the range that it must fit
    bint is_flat  # each operand is one row of adjacent elements, or an input of one element
    int64_t workspace_size  # in bytes; 0 unless `out` may overwrite an input before it is read

    # ---- From `check_call`, to word a fault ----
    int culprit  # the operand that it is about
    int rival  # if it is about two inputs, the earlier
    int64_t bad_axis
    int bad_attribute  # its place in the row
    uint16_t allowed_dtypes  # for UNFIT_OUT, as a set of bits


cdef extern nogil:
    Fault check_call "pyascend_check_call"(Call* call) noexcept


cdef inline void describe_tensor(OperandInfo* operand, bint is_read_only) noexcept nogil:
    """For an operand whose view is a tensor over sound memory."""
    operand.is_scalar, operand.is_python_scalar, operand.is_read_only = False, False, is_read_only
    operand.is_unsound, operand.format = False, ND_FORMAT


cdef inline void describe_scalar(OperandInfo* operand, void* value, DType dtype) noexcept nogil:
    operand.view.data, operand.view.dtype = <char*>value, dtype
    operand.view.byte_swapped, operand.view.rank = False, 0
    describe_tensor(operand, True)
    operand.is_scalar = True


cdef inline Fault blame(Call* call, int operand, Fault fault) noexcept nogil:
    call.culprit = operand
    return fault


cdef inline bint is_filter(const Call* call) noexcept nogil:
    """Whether it has to count its hits before it can run."""
    return call.shape_rule in (COMPACT_SHAPE, EXPAND_SHAPE)


cdef inline bint is_cast_once(const Call* call, int operand) noexcept nogil:
    """Whether an input is one value, which `cast_input` converts before any result is written."""
    if operand == call.mask_input:
        return False
    return call.operands[operand].is_scalar or operand == call.scalar_input


cdef inline bint is_accessed(const Call* call, int operand) noexcept nogil:
    """Whether running the call reads or writes any of the operand's elements."""
    if operand == OUT:
        return call.result_count > 0
    # A mask of the leading axes has hits to count, even if the entries that they pick are empty.
    cdef bint leads = is_filter(call) and operand == call.mask_input and call.mask_rank < call.rank
    return (call.count > 0 or leads) and element_count(&call.operands[operand].view) > 0


cdef inline bint has_value_tensor(const Call* call) noexcept nogil:
    """Whether a fill value is in a tensor. A second phase must then check the call again."""
    return call.scalar_input != NO_SCALAR and not call.operands[call.scalar_input].is_scalar


cdef inline bint has_constant_result(const Call* call) noexcept nogil:
    return call.constant != NO_CONSTANT


cdef inline bint scalar_wraps(const Call* call) noexcept nogil:
    """Or becomes infinite."""
    return call.scalar_excess != 0 and call.scalar_rule != ScalarRule.BY_VALUE


cdef inline bint reduces_axis(const Call* call, int axis) noexcept nogil:
    return call.reduced_axes >> axis & 1


cdef inline int chosen_shape(const Call* call, int64_t* shape) noexcept nogil:
    """That of a[mask], for a filter. Returns its rank."""
    cdef int axis
    shape[0] = call.hits
    for axis in range(call.mask_rank, call.rank):
        shape[1 + axis - call.mask_rank] = call.shape[axis]
    return 1 + call.rank - call.mask_rank


cdef inline int result_shape(const Call* call, int64_t* shape) noexcept nogil:
    """Fills in `shape`, and returns its rank."""
    cdef int axis, rank = 0
    if call.shape_rule == COMPACT_SHAPE:
        if call.mask_input != NO_MASK:
            return chosen_shape(call, shape)
        axis = 1 if call.splits_result else 0  # of the hits, beside that of the coordinates
        shape[axis], shape[1 - axis] = call.hits, call.rank
        return 2
    for axis in range(call.rank):
        if not reduces_axis(call, axis) or call.attributes.keepdims:
            shape[rank] = 1 if reduces_axis(call, axis) else call.shape[axis]
            rank += 1
    return rank


cdef inline void view_out_at_input_rank(const Call* call, View* view) noexcept nogil:
    """A reduction's `out`, with extent 1 on each reduced axis. The input must not be empty."""
    cdef const View* out = &call.operands[OUT].view
    cdef int axis, out_axis = 0
    view.data, view.dtype, view.byte_swapped = out.data, out.dtype, out.byte_swapped
    view.rank = call.rank
    for axis in range(call.rank):
        view.shape[axis], view.strides[axis] = 1, 0
        # Axes of one element are skipped on both sides, so `out` may keep them or not.
        if not reduces_axis(call, axis) and call.shape[axis] != 1:
            while out.shape[out_axis] == 1:
                out_axis += 1
            view.shape[axis], view.strides[axis] = call.shape[axis], out.strides[out_axis]
            out_axis += 1
