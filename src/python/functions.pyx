# cython: binding=False, embedsignature=True, embedsignature.format=clinic
"""The one-call functions. They are compiled, since a small call is mostly its overhead.

A call on plain operands that passes its checks runs here, and makes no object but its result.
Every other call goes to the general path, which the Python layer provides. They are built-in
functions, which CPython calls with less overhead than Cython's own kind.
"""

cimport numpy as cnp
from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from codes cimport AS_NUMPY, AS_TORCH, NO_DTYPE, NO_FAULT, DType
from core.call.check cimport (
    GIVEN_OUT, NEW_RESULT, NEW_RESULT_OF_DTYPE, Call, OperandInfo, check_call, is_filter,
    scalar_wraps,
)
from core.call.rules cimport HOST, OPERATOR_ROWS, OperatorRow
from core.call.view cimport View
from core.filter.call cimport Filter, release_filter
from core.run.execution cimport Execution, plan_call
from core.run.pool cimport POOL_THREADS, TORCH_THREADS, Threading
from operands cimport FIRST_INPUT, MAX_OPERANDS, OUT
from pyascend._bindings.call cimport (
    count_hits, find_default_float, is_long_filter, new_result, read_attribute, releases_gil,
    run_counted, run_execution,
)
from pyascend._bindings.operand cimport (
    dtype_code, new_array, numpy_dtype, read_array, read_plain,
)
from pyascend._bindings.settings cimport find_platform_index
from pyascend._bindings.torch_tensors cimport (
    is_plain_tensor, mark_written, may_have_gradient, new_tensor, read_plain_tensor, runs_eagerly,
    storage_of,
)

from pyascend._rules import dtypes

cnp.import_array()


cdef struct Function:
    int op  # an index into OPERATORS
    int options  # each CallOption that it always has
    PyObject** values  # the caller's inputs and then its attributes, in the order of the row


cdef object general_path
# By name and by scalar type. bfloat16's type takes the general path, so it need not be imported.
cdef dict dtype_codes = {code.numpy_name: code.value for code in dtypes.ALL} | {
    numpy_dtype(code).type: code.value for code in dtypes.ALL if code != dtypes.BF16
}


def set_general_path(function):
    """`function(name, inputs, out, dtype, platform, attributes)` takes any call."""
    global general_path
    general_path = function


cdef inline bint is_tensor(object value) noexcept:
    """The common values that are none are told without a call into another module."""
    if cnp.PyArray_CheckExact(value) or value is None or type(value) is float or type(value) is int:
        return False
    return is_plain_tensor(value)


cdef inline bint read_operand(object value, OperandInfo* info, uint64_t* bits, bint is_written,
                              bint minds_gradient) except -1:
    """Returns False if the value is not plain."""
    if cnp.PyArray_CheckExact(value):
        read_array(value, info)
        return True
    if not is_tensor(value):
        return read_plain(value, info, bits)
    if minds_gradient and may_have_gradient(value):
        return False
    return read_plain_tensor(value, info, is_written)


cdef bint has_zero_d_view(PyObject** inputs, int count) noexcept:
    """torch.compile makes one of a NumPy scalar, which a chip would promote differently."""
    cdef int i
    for i in range(count):
        if cnp.PyArray_Check(<object>inputs[i]) and cnp.PyArray_NDIM(<cnp.ndarray>inputs[i]) == 0:
            if cnp.PyArray_BASE(<cnp.ndarray>inputs[i]) != NULL:
                return True
    return False


cdef list storages_of(PyObject** inputs, int count, object out):
    """What to hold while the GIL is released, so that the tensors' memory stays."""
    return [storage_of(<object>inputs[i]) for i in range(count)] + [storage_of(out)]


cdef object run_plain_filter(Call* call, PyObject** inputs, object out, Threading threading):
    """Returns None if the number of hits refuses the call."""
    cdef Filter filter
    if threading == TORCH_THREADS and is_long_filter(call):
        _held = storages_of(inputs, call.operand_count - FIRST_INPUT, out)
    try:
        count_hits(&filter, call, threading)
        if filter.fault != NO_FAULT:
            return None
        if out is None:
            out = new_result(call, &filter, threading == TORCH_THREADS)
        elif is_plain_tensor(out):
            mark_written(out)
        run_counted(&filter, call)
        return out
    finally:
        release_filter(&filter)


cdef inline object run_if_plain(const Function* function, int count, out, dtype, platform):
    """Returns the result, or None if the call needs the general path."""
    cdef const OperatorRow* row = &OPERATOR_ROWS[function.op]
    cdef PyObject** values = function.values
    cdef Call call
    cdef Execution execution
    cdef uint64_t scalars[MAX_OPERANDS]
    cdef View* result = &call.operands[OUT].view
    cdef bint reads_torch = False, writes_torch = is_tensor(out)
    cdef int i
    for i in range(count):
        reads_torch = reads_torch or is_tensor(<object>values[i])
    if (reads_torch or writes_torch) and not runs_eagerly():
        return None

    # `out` comes first: torch may move a tensor that is to be written, and an input may view it.
    call.out_mode = NEW_RESULT
    if out is not None:
        call.out_mode = GIVEN_OUT
        if dtype is not None or not read_operand(out, &call.operands[OUT], &scalars[OUT], True,
                                                 False):
            return None
    elif dtype is not None:
        call.out_mode = NEW_RESULT_OF_DTYPE
        result.dtype, result.byte_swapped = plain_dtype_code(dtype), False
    for i in range(count):
        if not read_operand(<object>values[i], &call.operands[FIRST_INPUT + i],
                            &scalars[FIRST_INPUT + i], False, row.carries_values):
            return None

    call.op, call.platform = function.op, find_platform_index(platform)
    if call.platform != HOST and has_zero_d_view(values, count):
        return None
    call.options = function.options | (AS_TORCH if reads_torch or writes_torch else AS_NUMPY)
    cdef Threading threading = POOL_THREADS
    if call.options & AS_TORCH:
        threading = TORCH_THREADS
        find_default_float(&call)
    for i in range(row.attribute_count):
        if not read_attribute(&call, i, <object>values[count + i]):
            return None
    if check_call(&call) != NO_FAULT or call.workspace_size or scalar_wraps(&call):
        return None
    if is_filter(&call):
        return run_plain_filter(&call, values, out, threading)
    if out is None:
        out = new_tensor(result) if reads_torch else new_array(result)
    elif writes_torch:
        mark_written(out)
    plan_call(&execution, &call, NULL)
    execution.threading = threading
    if threading == TORCH_THREADS and releases_gil(&execution):
        _held = storages_of(values, count, out)
    run_execution(&execution)
    return out


cdef inline DType plain_dtype_code(object dtype) except *:
    """Of a native NumPy dtype, its name or its scalar type. Else NO_DTYPE, which is refused."""
    if type(dtype) is str or type(dtype) is type:
        return <DType><int>dtype_codes.get(dtype, NO_DTYPE)
    if isinstance(dtype, cnp.dtype) and cnp.PyArray_ISNBO((<cnp.dtype>dtype).byteorder):
        return dtype_code(dtype)
    return NO_DTYPE


cdef object call_function(str name, Function function, out, dtype, platform):
    cdef const OperatorRow* row = &OPERATOR_ROWS[function.op]
    cdef int count = row.operand_count - FIRST_INPUT, i
    if count == 2:  # with a constant, the compiler unrolls the loops over the inputs
        result = run_if_plain(&function, 2, out, dtype, platform)
    else:
        result = run_if_plain(&function, count, out, dtype, platform)
    if result is not None:
        return result
    inputs = tuple([<object>function.values[i] for i in range(count)])
    attributes = {row.attributes[i].name.decode(): <object>function.values[count + i]
                  for i in range(row.attribute_count)}
    return general_path(name, inputs, out, dtype, platform, attributes)


include "functions.pxi"
