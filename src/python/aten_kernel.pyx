"""A kernel for torch's dispatcher: it runs an aten operator in the core, or hands the call back.

It sits below autograd, which has already done whatever concerns gradients and version counters.
"""

cimport cython
from libc.stdint cimport int64_t, uint64_t

from codes cimport AS_TORCH, F32, IN_PLACE, IS_CLOSE, NO_FAULT, RUNS_AT_ONCE, Attributes
from core.call.check cimport GIVEN_OUT, NEW_RESULT, Call, OperandInfo, check_call, is_filter
from core.call.rules cimport HOST, OPERATOR_ROWS, OperatorRow
from core.call.view cimport View
from core.filter.call cimport Filter, release_filter
from core.run.execution cimport Execution, plan_call
from core.run.pool cimport TORCH_THREADS
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT
from pyascend._bindings.aten_fallback cimport Replacement, counts_versions, is_number
from pyascend._bindings.aten_rules cimport (
    agrees_with_torch, is_torch_faster, is_usual_dtype, lay_out_as_torch,
)
from pyascend._bindings.call cimport count_hits, read_attribute, run_counted, run_execution
from pyascend._bindings.operand cimport read_plain
from pyascend._bindings.torch_tensors cimport (
    is_plain_tensor, mark_written, may_have_gradient, new_tensor, read_plain_tensor,
)

from pyascend._rules.operators import OPERATORS


cdef bint read_input(object value, OperandInfo* info, uint64_t* bits) except -1:
    if is_plain_tensor(value):
        return read_plain_tensor(value, info, False)
    return is_number(value) and read_plain(value, info, bits)


cdef bint is_one_mask(list indices) except -1:
    """A first look, so that indices of integers cost little."""
    return len(indices) == 1 and is_plain_tensor(indices[0]) and indices[0].itemsize == 1


cdef object new_coordinates(const Call* call, Filter* filter):
    """torch's have a row for each hit, but lie in memory as ours do, axis by axis."""
    cdef View view = call.operands[OUT].view
    cdef int axis
    view.shape[0], view.shape[1] = call.hits, call.rank
    view.strides[0], view.strides[1] = sizeof(int64_t), call.hits * sizeof(int64_t)
    result = new_tensor(&view)
    for axis in range(call.rank):
        filter.columns[axis] = <int64_t*>view.data + axis * call.hits
    return result


cdef int mark_steps_of_isclose(object result, const Attributes* attributes) except -1:
    """torch adds these cases to its result with `|=`, which the version counter shows."""
    if attributes.equal_nan:
        mark_written(result)
    if attributes.rtol or attributes.atol:
        mark_written(result)
    return 0


@cython.final
cdef class AtenKernel(Replacement):
    cdef int op
    cdef bint is_above_autograd
    cdef tuple defaults

    def __init__(self, overload):
        super().__init__(overload)
        self.op = OPERATORS.index(overload.operator)
        self.is_above_autograd = overload.is_above_autograd
        self.defaults = tuple([attribute.default for attribute in overload.operator.attributes])

    cdef bint read_call(self, Call* call, uint64_t* scalars, tuple arguments) except -1:
        """aten has the row's inputs and then its attributes. It leaves out any last defaults."""
        cdef const OperatorRow* row = &OPERATOR_ROWS[self.op]
        cdef int count = row.operand_count - FIRST_INPUT, i
        if len(arguments) > count + row.attribute_count:
            return False
        for i in range(count):
            value = arguments[i][0] if type(arguments[i]) is list else arguments[i]
            if self.in_place and i and value is arguments[0]:  # to torch an overlap, even if empty
                return False
            if self.is_above_autograd and is_plain_tensor(value):
                if may_have_gradient(value) or value.is_nested:
                    return False
            if not read_input(value, &call.operands[FIRST_INPUT + i], &scalars[i]):
                return False
        for i in range(row.attribute_count):
            value = arguments[count + i] if count + i < len(arguments) else self.defaults[i]
            if value == []:  # which means no axis to one of torch's reductions, and all to another
                return False
            if not read_attribute(call, i, tuple(value) if type(value) is list else value):
                return False
        return (is_usual_dtype(call.operands[row.typed[0]].view.dtype, row)
                and is_usual_dtype(call.operands[row.typed[1]].view.dtype, row))

    cdef object run(self, tuple arguments, dict options):
        cdef Call call
        cdef Execution execution
        cdef uint64_t scalars[MAX_OPERANDS]
        if options or (self.is_indexing and not is_one_mask(arguments[1])):
            return None
        result = arguments[0] if self.in_place else None
        if is_plain_tensor(result):
            result.data_ptr()  # which gives a copy-on-write tensor memory of its own
        call.op, call.platform, call.default_float = self.op, HOST, F32
        call.options, call.out_mode = AS_TORCH | RUNS_AT_ONCE, NEW_RESULT
        if not self.read_call(&call, scalars, arguments):
            return None
        if self.in_place:
            call.options |= IN_PLACE
            call.out_mode, call.operands[OUT] = GIVEN_OUT, call.operands[FIRST_INPUT]
        if check_call(&call) != NO_FAULT or not agrees_with_torch(&call) or is_torch_faster(&call):
            return None
        if is_filter(&call):
            return self.run_filter(&call, result)
        if result is None:
            if not lay_out_as_torch(&call):
                return None
            result = new_tensor(&call.operands[OUT].view)
        plan_call(&execution, &call, NULL)
        execution.threading = TORCH_THREADS
        run_execution(&execution)
        if call.operation == IS_CLOSE and counts_versions():
            mark_steps_of_isclose(result, &call.attributes)
        return result

    cdef object run_filter(self, Call* call, object result):
        cdef Filter filter
        try:
            count_hits(&filter, call, TORCH_THREADS)
            if filter.fault != NO_FAULT:
                return None
            if call.splits_result:
                result = new_coordinates(call, &filter)
            elif result is None:
                if not lay_out_as_torch(call):
                    return None
                result = new_tensor(&call.operands[OUT].view)
            run_counted(&filter, call)
            return result
        finally:
            release_filter(&filter)
