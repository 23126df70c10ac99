"""Looks a call's dtypes up in the rule table, and holds its scalars' values against them."""

from libc.stdint cimport uint16_t

from codes cimport (
    AS_NUMPY, AS_TORCH, BOOL, BY_VALUE, EQUAL, F64, FIT_INTEGER, FIT_RANGE, FIT_WIDTH,
    LESS, LESS_EQUAL, NO_DTYPE, NO_FAULT, NOT_EQUAL, ON_ANY_CHIP, OUT_DTYPE, PYTHON_SCALAR,
    RUNS_AT_ONCE, SCALAR, SCALAR_TOO_WIDE, TENSOR, TENSOR_DTYPE, UNFIT_OUT, VALUE_OUT_OF_RANGE,
    ZERO_D, DType, Fault, Kind, ScalarRule, is_bool_or_integer, is_float,
)
from core.call.check cimport (
    NEW_RESULT, NO_MASK, Call, OperandInfo, blame, is_cast_once,
)
from core.call.rules cimport (
    HOST, NUMPY_RULES, OPERATOR_ROWS, TORCH_RULES, Listing, OperatorRow, ResolvedDtypes,
    find_answer, find_listing, has_dtype,
)
from core.call.scalar cimport (
    classify_value, fits_width, is_nan, side_of_input, side_of_range, sign_of_fraction,
)
from core.call.view cimport View
from operands cimport FIRST_INPUT, OUT


# ---- Dtypes ----

cdef inline int rule_set_of(const Call* call, const Listing* listing) noexcept nogil:
    if call.platform == HOST and call.options & (AS_NUMPY | AS_TORCH):
        return TORCH_RULES if call.options & AS_TORCH else NUMPY_RULES
    return listing.relative if call.options & ON_ANY_CHIP else call.platform


cdef inline Kind kind_of(const OperandInfo* operand, int rule_set) noexcept nogil:
    if not operand.is_scalar:
        return TENSOR if operand.view.rank else ZERO_D
    return PYTHON_SCALAR if operand.is_python_scalar and rule_set >= NUMPY_RULES else SCALAR


cdef inline DType dtype_of(const Call* call, const OperandInfo* operand,
                           bint is_weak) noexcept nogil:
    """Where a Python float decides a result's dtype, torch takes it as its default float."""
    if is_weak and operand.is_python_scalar and operand.view.dtype == F64:
        return call.default_float
    return operand.view.dtype


cdef inline const ResolvedDtypes* resolve_inputs(Call* call, const OperatorRow* row,
                                                 int rule_set) noexcept nogil:
    cdef const OperandInfo* a = &call.operands[row.typed[0]]
    cdef const OperandInfo* b = &call.operands[row.typed[1]]
    # A chip knows no Python scalars, so two of them take the library's dtype before it sees them.
    cdef bint is_weak = call.options & AS_TORCH and row.carries_values and (
        rule_set == TORCH_RULES or (a.is_python_scalar and b.is_python_scalar))
    cdef const ResolvedDtypes* answer = find_answer(
        rule_set, call.op, kind_of(a, rule_set), dtype_of(call, a, is_weak),
        kind_of(b, rule_set), dtype_of(call, b, is_weak))
    if not answer.depends_on_value:
        return answer
    if a.is_scalar:
        return answer + <int>classify_value(&a.view, b.view.dtype)
    return answer + <int>classify_value(&b.view, a.view.dtype)


cdef Fault refuse_unfit_out(Call* call, const ResolvedDtypes* resolved,
                            uint16_t listed) noexcept nogil:
    cdef int dtype
    call.allowed_dtypes = listed
    for dtype in range(<int>NO_DTYPE):
        if resolved.compute_for_out[dtype] == NO_DTYPE:
            call.allowed_dtypes &= ~(1 << dtype)
    return blame(call, OUT, UNFIT_OUT)


cdef Fault check_dtypes(Call* call) noexcept nogil:
    cdef const OperatorRow* row = &OPERATOR_ROWS[call.op]
    cdef const Listing* listing = find_listing(call.platform, call.op)
    cdef int mask = call.mask_input
    if mask != NO_MASK and not has_dtype(listing.tensors[mask], call.operands[mask].view.dtype):
        return blame(call, mask, TENSOR_DTYPE)

    cdef const ResolvedDtypes* resolved = resolve_inputs(call, row, rule_set_of(call, listing))
    cdef Fault fault = <Fault>resolved.fault
    call.rival, call.culprit = row.typed[0], row.typed[resolved.culprit]
    if resolved.scalar:
        call.scalar_input = row.typed[resolved.scalar - 1]
    call.scalar_rule = <ScalarRule>resolved.scalar_rule
    call.promoted, call.compute = <DType>resolved.promoted, <DType>resolved.compute
    call.result = call.compute if row.result == NO_DTYPE else <DType>row.result
    if row.result_for_integers >= 0 and is_bool_or_integer(call.compute):
        call.constant = row.result_for_integers
    if NO_FAULT < fault < OUT_DTYPE:  # the faults are numbered in the order of the checks
        return fault

    cdef View* out = &call.operands[OUT].view
    if call.out_mode == NEW_RESULT:
        out.dtype, out.byte_swapped = call.result, False
        return fault
    if not has_dtype(listing.tensors[OUT], out.dtype):
        return blame(call, OUT, OUT_DTYPE)
    if fault != NO_FAULT:
        return fault
    cdef DType compute = <DType>resolved.compute_for_out[<int>out.dtype]
    if compute == NO_DTYPE:
        return refuse_unfit_out(call, resolved, listing.tensors[OUT])
    if compute != call.compute:
        call.promoted = call.compute = call.result = compute
    return NO_FAULT


# ---- A scalar's value ----

cdef void compare_by_value(Call* call) noexcept nogil:
    """The kernel gets the scalar's integer part, so x < 2.5 has to become x <= 2."""
    cdef const View* scalar = &call.operands[call.scalar_input].view
    cdef bint is_on_right = call.kernel_order[FIRST_INPUT] != call.scalar_input
    cdef int excess = side_of_range(scalar, call.promoted)
    cdef int fraction = 0 if excess else sign_of_fraction(scalar)
    if not (excess or fraction):
        return
    if call.operation in (EQUAL, NOT_EQUAL) or is_nan(scalar):
        call.constant = call.operation == NOT_EQUAL
    elif excess:
        call.constant = (excess > 0) == is_on_right
    else:
        call.operation = LESS_EQUAL if (fraction > 0) == is_on_right else LESS


cdef inline bint can_refuse(ScalarRule rule, DType target) noexcept nogil:
    """Or warn. A bool takes any value, and in a comparison so does a float."""
    return rule in (FIT_INTEGER, FIT_RANGE) if is_float(target) else target != BOOL


cdef Fault check_converted(Call* call, int operand) noexcept nogil:
    cdef const View* scalar = &call.operands[operand].view
    cdef ScalarRule rule = call.scalar_rule
    cdef bint to_float = is_float(call.promoted)
    cdef int excess = side_of_input(call, operand)
    if excess == 0:
        return NO_FAULT
    call.scalar_input, call.scalar_excess = operand, excess
    if rule == FIT_RANGE or (not to_float and (rule == FIT_INTEGER or is_float(scalar.dtype))):
        return blame(call, operand, VALUE_OUT_OF_RANGE)
    if rule == FIT_WIDTH and not fits_width(scalar, call.promoted):
        return blame(call, operand, SCALAR_TOO_WIDE)
    return NO_FAULT


cdef Fault check_scalars(Call* call) noexcept nogil:
    """A value that is in a tensor is left to the second phase, unless the call runs at once."""
    cdef Fault fault = NO_FAULT
    cdef bint is_readable
    cdef int i
    if call.scalar_rule == BY_VALUE:
        compare_by_value(call)
    elif can_refuse(call.scalar_rule, call.promoted):
        for i in range(FIRST_INPUT, call.operand_count):
            is_readable = call.operands[i].is_scalar or call.options & RUNS_AT_ONCE
            if is_readable and is_cast_once(call, i):
                fault = fault or check_converted(call, i)
    return fault
