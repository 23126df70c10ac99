"""The one-call functions. They are compiled, since a small call is mostly its overhead.

A call on plain operands that passes its checks runs here, and makes no object but its result.
Every other call goes to the general path, which the Python layer provides.
"""

cimport numpy as cnp
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t

from codes cimport NO_DTYPE, NO_FAULT, RUNS_AT_ONCE, DType
from core.call.check cimport (
    GIVEN_OUT, NEW_RESULT, NEW_RESULT_OF_DTYPE, Call, OperandInfo, check_call, scalar_wraps,
)
from core.call.reduction cimport EVERY_AXIS, choose_axes
from core.call.view cimport MAX_RANK, View
from core.run.execution cimport Execution, plan_call
from core.run.pool cimport TORCH_THREADS
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT
from pyascend._bindings.call cimport releases_gil, run_execution
from pyascend._bindings.operand cimport dtype_code, new_array, numpy_dtype, read_plain
from pyascend._bindings.settings cimport platform_index
from pyascend._bindings.torch_tensors cimport (
    is_plain_tensor, mark_written, new_tensor, read_plain_tensor, runs_eagerly, storage_of,
)

from pyascend._rules import dtypes

cnp.import_array()


cdef struct Inputs:
    int op  # an index into OPERATORS
    int count
    PyObject* values[MAX_OPERANDS]  # borrowed from the caller
    bint reduces
    bint selects  # its result has its inputs' gradients


cdef object general_path
cdef dict codes_by_name = {code.numpy_name: code.value for code in dtypes.ALL}
cdef dict codes_by_type = {  # bfloat16's takes the general path, so that it need not be imported
    numpy_dtype(code).type: code.value for code in dtypes.ALL if code != dtypes.BF16
}


def set_general_path(function):
    """`function(name, inputs, out, dtype, platform, axis, keepdims)` takes any call."""
    global general_path
    general_path = function


cdef inline bint read_operand(object value, OperandInfo* info, uint64_t* bits,
                              bint minds_gradient) except -1:
    """Returns False if the value is not plain."""
    if is_plain_tensor(value):
        return read_plain_tensor(value, info, minds_gradient)
    return read_plain(value, info, bits)


cdef bint read_axes(Call* call, object axis, object keepdims) except -1:
    """Returns False unless both are plain."""
    cdef int64_t values[MAX_RANK]
    cdef int count = 0
    if type(keepdims) is not bool:
        return False
    if axis is None:
        choose_axes(call, NULL, EVERY_AXIS, keepdims)
        return True
    for value in <tuple>axis if type(axis) is tuple else (axis,):
        if count == MAX_RANK or type(value) is not int or not -MAX_RANK <= value < MAX_RANK:
            return False
        values[count] = value
        count += 1
    choose_axes(call, values, count, keepdims)
    return True


cdef inline object run_if_plain(const Inputs* inputs, out, dtype, platform, axis, keepdims):
    """Returns the result, or None if the call needs the general path."""
    cdef Call call
    cdef Execution execution
    cdef uint64_t scalars[MAX_OPERANDS]
    cdef View* result = &call.operands[OUT].view
    cdef bint reads_torch = False, writes_torch = is_plain_tensor(out)
    cdef int i
    for i in range(inputs.count):
        reads_torch = reads_torch or is_plain_tensor(<object>inputs.values[i])
    if (reads_torch or writes_torch) and not runs_eagerly():
        return None
    for i in range(inputs.count):
        if not read_operand(<object>inputs.values[i], &call.operands[FIRST_INPUT + i],
                            &scalars[FIRST_INPUT + i], inputs.selects):
            return None

    call.out_mode = NEW_RESULT
    if out is not None:
        call.out_mode = GIVEN_OUT
        if dtype is not None or not read_operand(out, &call.operands[OUT], &scalars[OUT], True):
            return None
    elif dtype is not None:
        call.out_mode = NEW_RESULT_OF_DTYPE
        result.dtype, result.byte_swapped = plain_dtype_code(dtype), False

    call.op, call.platform, call.options = inputs.op, platform_index(platform), RUNS_AT_ONCE
    if inputs.reduces and not read_axes(&call, axis, keepdims):
        return None
    if check_call(&call) != NO_FAULT or call.workspace_size or scalar_wraps(&call):
        return None
    if out is None:
        out = new_tensor(result) if reads_torch else new_array(result)
    elif writes_torch:
        mark_written(out)
    plan_call(&execution, &call, NULL)
    if reads_torch or writes_torch:
        execution.threading = TORCH_THREADS
        if releases_gil(&execution):
            _held = [storage_of(<object>inputs.values[i]) for i in range(inputs.count)]
            _held.append(storage_of(out) if writes_torch else None)
    run_execution(&execution)
    return out


cdef inline DType plain_dtype_code(object dtype) except *:
    """Of a native NumPy dtype, its name or its scalar type. Else NO_DTYPE, which is refused."""
    if type(dtype) is str:
        return <DType><int>codes_by_name.get(dtype, NO_DTYPE)
    if type(dtype) is type:
        return <DType><int>codes_by_type.get(dtype, NO_DTYPE)
    if isinstance(dtype, cnp.dtype) and cnp.PyArray_ISNBO((<cnp.dtype>dtype).byteorder):
        return dtype_code(dtype)
    return NO_DTYPE


cdef object call_operator(str name, const Inputs* inputs, out, dtype, platform, axis, keepdims):
    cdef int i
    result = run_if_plain(inputs, out, dtype, platform, axis, keepdims)
    if result is not None:
        return result
    values = tuple([<object>inputs.values[i] for i in range(inputs.count)])
    return general_path(name, values, out, dtype, platform, axis, keepdims)


include "functions.pxi"
