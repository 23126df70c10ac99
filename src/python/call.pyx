"""The core's two phases, for operands that the Python layer has read."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint64_t

from codes cimport (
    AS_TORCH, AXES_ATTRIBUTE, F32, F64, FLAG_ATTRIBUTE, NO_FAULT, PLATFORM_COUNT, READ_ONLY_OUT,
    TOLERANCE_ATTRIBUTE, UNSOUND_MEMORY, AxisSet, DType,
)
from core.call.attributes cimport add_axis, every_axis, no_axes
from core.call.check cimport (
    GIVEN_OUT, NEW_RESULT, NEW_RESULT_OF_DTYPE, NO_SCALAR, Call, OperandInfo, check_call,
    has_constant_result, has_value_tensor, is_accessed, is_filter, reduces_axis, result_shape,
    scalar_wraps,
)
from core.call.layout cimport Room
from core.call.messages cimport Wording, word_fault
from core.call.rules cimport OPERATOR_COUNT, OPERATOR_ROWS, AttributeRow, OperatorRow
from core.call.text cimport MESSAGE_BYTES, Text, empty_text
from core.call.view cimport MAX_RANK, View, element_count, make_flat
from core.call.workspace cimport Workspace, check_workspace
from core.filter.call cimport Filter, count_filter, filter_cycles, release_filter, run_filter
from core.run.execution cimport Execution, execute, plan_call
from core.run.pool cimport POOL_THREADS, TORCH_THREADS, Threading, threads_for
from operands cimport FIRST_INPUT, OUT
from pyascend._bindings.operand cimport Operand, as_tuple, from_plain, new_array
from pyascend._bindings.torch_tensors cimport mark_written, new_tensor

import sys
from functools import cache

import numpy as np

from pyascend._rules import dtypes, faults, operators, platforms


cdef int run_execution(const Execution* execution) except -1:
    cdef bint has_run
    if releases_gil(execution):
        with nogil:
            has_run = execute(execution)
    else:
        has_run = execute(execution)
    if not has_run:
        raise MemoryError("no memory for this thread's staging buffers")
    return 0


cdef int run_call(const Call* call, char* workspace, Threading threading) except -1:
    cdef Execution execution
    plan_call(&execution, call, workspace)
    execution.threading = threading
    return run_execution(&execution)


cdef int count_hits(Filter* filter, Call* call, Threading threading) except -1:
    """The filter must be released afterwards, even if this raises."""
    cdef bint has_run
    if is_long_filter(call):
        with nogil:
            has_run = count_filter(filter, call, threading)
    else:
        has_run = count_filter(filter, call, threading)
    if not has_run:
        raise MemoryError("no memory for the mask's bits")
    return 0


cdef int run_counted(Filter* filter, const Call* call) except -1:
    cdef bint has_run
    if is_long_filter(call):
        with nogil:
            has_run = run_filter(filter, call)
    else:
        has_run = run_filter(filter, call)
    if not has_run:
        raise MemoryError("no memory for this thread's buffers, or for a copy of the values")
    return 0


cdef object new_result(Call* call, Filter* filter, bint as_torch_tensor):
    """Gives memory to the result that the call describes. Only a filter needs `filter`."""
    cdef View* result = &call.operands[OUT].view
    cdef View column
    cdef int axis
    if not call.splits_result:
        return new_tensor(result) if as_torch_tensor else new_array(result)
    columns = []
    for axis in range(call.rank):
        make_flat(&column, NULL, result.dtype, call.hits)
        columns.append(new_tensor(&column) if as_torch_tensor else new_array(&column))
        filter.columns[axis] = <int64_t*>column.data
    return tuple(columns)


cdef int copy_info(Operand operand, OperandInfo* info) except -1:
    info[0] = operand.info
    info.is_read_only = operand.why_read_only is not None
    info.is_unsound = operand.why_unsound_now() is not None
    return 0


cdef bint read_axes(AxisSet* axes, object value) except -1:
    axes[0] = every_axis() if value is None else no_axes()
    if value is None:
        return True
    for axis in <tuple>value if type(value) is tuple else (value,):
        if type(axis) is not int or not INT64_MIN <= axis <= INT64_MAX:
            return False
        add_axis(axes, axis)
    return True


cdef bint read_attribute(Call* call, int place, object value) except -1:
    """Returns False unless the value is plain, as pyascend/_calls/arguments.py makes any other."""
    cdef const AttributeRow* attribute = &OPERATOR_ROWS[call.op].attributes[place]
    cdef char* field = <char*>&call.attributes + attribute.offset
    if attribute.type == AXES_ATTRIBUTE:
        return read_axes(<AxisSet*>field, value)
    if attribute.type == FLAG_ATTRIBUTE and type(value) is bool:
        (<int*>field)[0] = value is True
        return True
    if attribute.type == TOLERANCE_ATTRIBUTE and type(value) is float:
        (<double*>field)[0] = value
        return True
    return False


cdef int find_default_float(Call* call) except -1:
    """For a call with AS_TORCH. torch is asked only if its answer can matter."""
    cdef const OperatorRow* row = &OPERATOR_ROWS[call.op]
    cdef const OperandInfo* operand
    cdef int i
    call.default_float = F32
    for i in row.typed[:2]:
        operand = &call.operands[i]
        if row.carries_values and operand.is_python_scalar and operand.view.dtype == F64:
            # A Dask worker may lack torch, but its tasks name their dtypes.
            if (torch := sys.modules.get("torch")) is not None:
                call.default_float = <DType><int>_code_of_torch(torch.get_default_dtype())
    return 0


@cache
def _code_of_torch(dtype):
    return next(code.value for code in dtypes.FLOATS if str(dtype) == f"torch.{code.numpy_name}")


cpdef CheckedCall check(int op, int platform, tuple inputs, Operand out, bint is_new=False,
                        tuple attributes=(), int options=0):
    """The first phase. Look at the result's `fault` before anything else.

    Without `out`, the call describes a new result. With `is_new` too, in the dtype of `out`.
    The attributes are in the order of the operator's row.
    """
    cdef CheckedCall checked = CheckedCall.__new__(CheckedCall)
    cdef Call* call = &checked.call
    cdef Py_ssize_t i
    if not (0 <= op < OPERATOR_COUNT and 0 <= platform < PLATFORM_COUNT):
        raise IndexError("no such operator or platform")
    if FIRST_INPUT + len(inputs) != OPERATOR_ROWS[op].operand_count:
        raise TypeError("the operator takes another number of inputs")
    call.op, call.platform, call.options, call.out_mode = op, platform, options, NEW_RESULT
    for i in range(len(inputs)):
        copy_info(<Operand?>inputs[i], &call.operands[FIRST_INPUT + i])
    if out is not None:
        call.out_mode = NEW_RESULT_OF_DTYPE if is_new else GIVEN_OUT
        copy_info(out, &call.operands[OUT])
    for i in range(OPERATOR_ROWS[op].attribute_count):
        if not read_attribute(call, i, attributes[i]):
            raise TypeError(f"attribute {i} is not plain")
    if options & AS_TORCH:
        find_default_float(call)
    checked.attributes = attributes
    checked.fault_code = check_call(call)
    if call.out_mode != GIVEN_OUT and checked.fault_code == NO_FAULT:
        out = Operand.__new__(Operand)
        out.info = call.operands[OUT]
    checked.inputs, checked.out = inputs, out
    return checked


cdef bint has_torch_input(CheckedCall checked) except -1:
    for operand in checked.inputs:
        if (<Operand>operand).torch_tensor is not None:
            return True
    return False


cdef Threading threading_of(CheckedCall checked) except *:
    return TORCH_THREADS if has_torch_input(checked) else POOL_THREADS


cdef int require_counted(CheckedCall checked) except -1:
    if checked.fault_code != NO_FAULT or (is_filter(&checked.call) and checked.filter == NULL):
        raise ValueError("the call is refused, or is a filter that has not counted its hits")
    return 0


cdef bint has_memory_from(const Call* call, int first) noexcept:
    cdef int i
    for i in range(first, call.operand_count):
        if is_accessed(call, i) and call.operands[i].view.data == NULL:
            return False
    return True


cdef list name_operands(Wording* wording, const Call* call, object names):
    """Returns the encoded names, which must be kept for as long as `wording` is."""
    cdef list encoded = [name.encode() for name in names]
    cdef int i
    for i in range(call.operand_count):
        wording.names[i] = <bytes>encoded[i]
    return encoded


cdef str culprit_detail(CheckedCall checked):
    cdef Operand culprit = (checked.out, *checked.inputs)[checked.call.culprit]
    if checked.fault_code == UNSOUND_MEMORY:
        return culprit.why_unsound_now()
    if checked.fault_code == READ_ONLY_OUT:
        return culprit.why_read_only
    return str(culprit.unknown_dtype)


@cython.final
@cython.freelist(4)
cdef class CheckedCall:
    """A call after its checks. It keeps its operands alive, and never changes once it can run."""

    def __init__(self):
        raise TypeError("a CheckedCall comes from check()")

    def __dealloc__(self):
        if self.filter != NULL:
            release_filter(self.filter)
            PyMem_Free(self.filter)

    @property
    def is_refused(self):
        return self.fault_code != NO_FAULT

    @property
    def fault(self):
        return faults.Fault(self.fault_code)

    def word_fault(self, input_names, str out_name="out", str axes_name="axis"):
        """The cause of a refused call, whose arguments have these names."""
        cdef Wording wording
        if self.fault_code == NO_FAULT:
            raise ValueError("the call has no fault")
        cdef list names = name_operands(&wording, &self.call, (out_name, *input_names, axes_name))
        cdef bytes detail = culprit_detail(self).encode(errors="backslashreplace")
        wording.axes_name, wording.detail = <bytes>names[-1], detail
        cdef bytearray chars = bytearray(MESSAGE_BYTES + len(detail))
        cdef Text text = empty_text(chars, len(chars))
        word_fault(&text, &self.call, self.fault_code, &wording)
        return chars[:text.length].decode(errors="replace")

    @property
    def operator(self):
        return operators.OPERATORS[self.call.op]

    @property
    def platform(self):
        return platforms.PLATFORMS[self.call.platform]

    @property
    def compute_dtype(self):
        return dtypes.DType(self.call.compute)

    @property
    def promoted_dtype(self):
        """What a scalar is converted to."""
        return dtypes.DType(self.call.promoted)

    @property
    def shape(self):
        """The result's. Until a filter is `counted`, every element is taken for a hit."""
        cdef int64_t shape[MAX_RANK]
        cdef int rank = result_shape(&self.call, shape)
        return as_tuple(shape, rank)

    @property
    def is_filter(self):
        return is_filter(&self.call)

    @property
    def filter_threads(self):
        """About how many a filter would use."""
        return threads_for(self.call.count, filter_cycles(&self.call))

    @property
    def hits(self):
        """How many entries a filter's mask picks; None unless it is `counted`."""
        return None if self.filter == NULL else self.call.hits

    @property
    def reduced_axes(self):
        cdef int axis
        return tuple([axis for axis in range(self.call.rank) if reduces_axis(&self.call, axis)])

    @property
    def is_empty(self):
        """Whether the inputs have no elements. A reduction may still have results."""
        return self.call.count == 0

    @property
    def has_constant_result(self):
        """Whether every result is the same, whatever the tensors hold."""
        return has_constant_result(&self.call)

    @property
    def scalar(self):
        """The input that is a scalar beside a tensor, or a fill value; None if there is none."""
        if self.call.scalar_input == NO_SCALAR:
            return None
        return self.inputs[self.call.scalar_input - FIRST_INPUT]

    @property
    def has_value_tensor(self):
        return has_value_tensor(&self.call)

    @property
    def wraps(self):
        """Whether `scalar` wraps, or becomes infinite, as it is converted."""
        return scalar_wraps(&self.call)

    @property
    def workspace_size(self):
        return self.call.workspace_size

    @property
    def reads_torch(self):
        return has_torch_input(self)

    @property
    def inputs_have_memory(self):
        return has_memory_from(&self.call, FIRST_INPUT)

    @property
    def has_memory(self):
        """Whether it can run. A first phase may be given tensors that have no memory yet."""
        return has_memory_from(&self.call, OUT)

    def why_unfit_workspace(self, Operand block not None, uint64_t size, int64_t asked, names):
        """None if the call can use `block`, which is adjacent bytes. `names` start with out's."""
        cdef View* view = &block.info.view
        cdef Workspace workspace = Workspace(view.data, size, Room(0, element_count(view)), asked)
        cdef Wording wording
        cdef char chars[MESSAGE_BYTES]
        cdef Text why_not = empty_text(chars, sizeof(chars))
        _held = name_operands(&wording, &self.call, names)
        if check_workspace(&self.call, &workspace, &wording, &why_not):
            return None
        return chars.decode(errors="replace")

    def counted(self):
        """A filter reads its mask now, which must have memory, and may then be refused.

        Returns the call to go on with, which for any other operator is this one.
        """
        if not is_filter(&self.call):
            return self
        cdef CheckedCall counted = CheckedCall.__new__(CheckedCall)
        counted.call, counted.attributes = self.call, self.attributes
        counted.inputs, counted.out = self.inputs, self.out
        counted.filter = <Filter*>PyMem_Malloc(sizeof(Filter))
        if counted.filter == NULL:
            raise MemoryError()
        count_hits(counted.filter, &counted.call, threading_of(self))
        counted.fault_code = counted.filter.fault
        return counted

    def allocate(self, bint as_torch_tensor=False):
        """Makes the result of a call that was given no `out`, and returns it."""
        require_counted(self)
        self.out.owner = new_result(&self.call, self.filter, as_torch_tensor)
        self.out.info.view = self.call.operands[OUT].view
        return self.out.owner

    cpdef int run(self, Operand workspace=None) except -1:
        """The second phase, for a call that passed its checks and `has_memory`.

        `workspace` is `workspace_size` adjacent bytes, or None to allocate them here.
        """
        cdef Threading threading = threading_of(self)
        require_counted(self)
        mark_written(self.out.torch_tensor)
        if self.filter != NULL:
            return run_counted(self.filter, &self.call)
        if not self.call.workspace_size:
            return run_call(&self.call, NULL, threading)
        if workspace is None:
            workspace = from_plain(np.empty(self.call.workspace_size, np.uint8))
        mark_written(workspace.torch_tensor)
        return run_call(&self.call, workspace.info.view.data, threading)
