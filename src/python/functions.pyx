"""The one-call functions. They are compiled, since a small call is mostly its overhead.

A call on plain operands that passes its checks runs here, and makes no object but its result.
Every other call goes to the general path, which the Python layer provides.
"""

cimport numpy as cnp
from libc.stdint cimport uint64_t

from codes cimport NO_DTYPE, NO_FAULT, DType
from core.call.check cimport (
    GIVEN_OUT, NEW_RESULT, NEW_RESULT_OF_DTYPE, Call, OperandInfo, check_call, scalar_wraps,
)
from core.call.view cimport OPERANDS, OUT, A, B, View
from core.run.execution cimport Execution, plan_call
from core.run.pool cimport HOST_TEAM
from pyascend._bindings.call cimport releases_gil, run_execution
from pyascend._bindings.operand cimport dtype_code, new_array, read_plain
from pyascend._bindings.settings cimport platform_index
from pyascend._bindings.torch_tensors cimport (
    is_plain_tensor, mark_written, new_tensor, read_plain_tensor, runs_eagerly, storage_of,
)

from pyascend._bindings.operand import NUMPY_DTYPES

cnp.import_array()

cdef object general_path
cdef dict dtypes_by_spelling = {
    spelling: dtype for dtype in NUMPY_DTYPES for spelling in (dtype.type, dtype.name)
}


def set_general_path(function):
    """`function(name, a, b, out, dtype, platform)` takes any call."""
    global general_path
    general_path = function


cdef inline bint read_operand(object value, OperandInfo* info, uint64_t* bits,
                              bint is_written) except -1:
    """Returns False if the value is not plain."""
    if is_plain_tensor(value):
        return read_plain_tensor(value, info, is_written)
    return read_plain(value, info, bits)


cdef inline object run_if_plain(int op, a, b, out, dtype, platform):
    """Returns the result, or None if the call needs the general path."""
    cdef Call call
    cdef Execution execution
    cdef uint64_t scalars[OPERANDS]
    cdef View* result = &call.operands[OUT].view
    cdef bint reads_torch = is_plain_tensor(a) or is_plain_tensor(b)
    cdef bint writes_torch = is_plain_tensor(out)
    if (reads_torch or writes_torch) and not runs_eagerly():
        return None
    if not (read_operand(a, &call.operands[A], &scalars[A], False)
            and read_operand(b, &call.operands[B], &scalars[B], False)):
        return None

    call.out_mode = NEW_RESULT
    if out is not None:
        call.out_mode = GIVEN_OUT
        if dtype is not None or not read_operand(out, &call.operands[OUT], &scalars[OUT], True):
            return None
    elif dtype is not None:
        call.out_mode = NEW_RESULT_OF_DTYPE
        result.dtype, result.byte_swapped = plain_dtype_code(dtype), False

    call.op, call.platform = op, platform_index(platform)
    if check_call(&call) != NO_FAULT or call.workspace_size or scalar_wraps(&call):
        return None
    if out is None:
        out = new_tensor(result) if reads_torch else new_array(result)
    elif writes_torch:
        mark_written(out)
    plan_call(&execution, &call, NULL)
    if reads_torch or writes_torch:
        execution.crew = HOST_TEAM
        if releases_gil(&execution):
            _held = (storage_of(a), storage_of(b), storage_of(out) if writes_torch else None)
    run_execution(&execution)
    return out


cdef inline DType plain_dtype_code(object dtype) except *:
    """Of a native NumPy dtype, its name or its scalar type. Else NO_DTYPE, which is refused."""
    if type(dtype) is type or type(dtype) is str:
        dtype = dtypes_by_spelling.get(dtype)
    if isinstance(dtype, cnp.dtype) and cnp.PyArray_ISNBO((<cnp.dtype>dtype).byteorder):
        return dtype_code(dtype)
    return NO_DTYPE


cdef object call_operator(str name, int op, a, b, out, dtype, platform):
    result = run_if_plain(op, a, b, out, dtype, platform)
    if result is None:
        return general_path(name, a, b, out, dtype, platform)
    return result


include "functions.pxi"
