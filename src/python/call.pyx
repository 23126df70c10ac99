"""The core's two phases, for operands that the Python layer has read."""

cimport cython

from codes cimport NO_FAULT
from core.call.check cimport (
    GIVEN_OUT, NEW_RESULT, NEW_RESULT_OF_DTYPE, Call, OperandInfo, check_call, is_constant,
    scalar_wraps,
)
from core.call.overlap cimport may_share_bytes
from core.call.view cimport MAX_RANK, OPERANDS, OUT, A, B, View
from core.run.execution cimport Execution, execute, plan_call
from core.run.pool cimport HOST_TEAM, OWN_POOL, Crew
from pyascend._bindings.operand cimport Operand, as_tuple, from_plain, new_array
from pyascend._bindings.torch_tensors cimport mark_written, new_tensor

import numpy as np

from pyascend._rules import dtypes, faults, operators, platforms

cdef int operator_count = len(operators.OPERATORS), platform_count = len(platforms.PLATFORMS)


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


cdef int run_call(const Call* call, char* workspace, Crew crew) except -1:
    cdef Execution execution
    plan_call(&execution, call, workspace)
    execution.crew = crew
    return run_execution(&execution)


cdef int copy_info(Operand operand, OperandInfo* info) except -1:
    info[0] = operand.info
    info.is_read_only = operand.why_read_only is not None
    info.is_unsound = operand.current_fault() is not None
    return 0


def check(int op, int platform, Operand a not None, Operand b not None, Operand out,
          bint is_new=False):
    """The first phase. Look at the result's `fault` before anything else.

    Without `out`, the call describes a new result. With `is_new` too, in the dtype of `out`.
    """
    cdef CheckedCall checked = CheckedCall.__new__(CheckedCall)
    cdef Call* call = &checked.call
    if not (0 <= op < operator_count and 0 <= platform < platform_count):
        raise IndexError("no such operator or platform")
    call.op, call.platform, call.out_mode = op, platform, NEW_RESULT
    copy_info(a, &call.operands[A])
    copy_info(b, &call.operands[B])
    if out is not None:
        call.out_mode = NEW_RESULT_OF_DTYPE if is_new else GIVEN_OUT
        copy_info(out, &call.operands[OUT])
    checked.fault_code = check_call(call)
    if call.out_mode != GIVEN_OUT and checked.fault_code == NO_FAULT:
        out = Operand.__new__(Operand)
        out.info = call.operands[OUT]
    checked.a, checked.b, checked.out = a, b, out
    return checked


@cython.final
@cython.freelist(4)
cdef class CheckedCall:
    """A call after its checks. It keeps its operands alive, and never changes once it can run."""

    def __init__(self):
        raise TypeError("a CheckedCall comes from check()")

    @property
    def is_refused(self):
        return self.fault_code != NO_FAULT

    @property
    def fault(self):
        return faults.Fault(self.fault_code)

    @property
    def culprit(self):
        """The operand that the fault is about: 0 for a, 1 for b, 2 for out."""
        return self.call.culprit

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
    def shape(self):
        """The inputs' broadcast shape."""
        return as_tuple(self.call.shape, min(self.call.rank, <int>MAX_RANK))

    @property
    def is_empty(self):
        return self.call.count == 0

    @property
    def is_constant(self):
        """Whether a scalar outside the tensor's range makes every result the same."""
        return is_constant(&self.call)

    @property
    def wraps(self):
        """Whether a scalar wraps into the compute dtype."""
        return scalar_wraps(&self.call)

    @property
    def workspace_size(self):
        return self.call.workspace_size

    @property
    def has_memory(self):
        """Whether it can run. A first phase may be given tensors that have no memory yet."""
        cdef int i
        for i in range(OPERANDS):
            if self.call.count and self.call.operands[i].view.data == NULL:
                return False
        return True

    def touches(self, Operand memory not None):
        """Whether any operand may share bytes with `memory`."""
        cdef int i
        for i in range(OPERANDS):
            if self.call.count and may_share_bytes(&memory.info.view, &self.call.operands[i].view):
                return True
        return False

    def allocate(self, bint as_torch_tensor=False):
        """Makes the result of a call that was given no `out`, and returns it."""
        cdef View* view = &self.call.operands[OUT].view
        self.out.owner = new_tensor(view) if as_torch_tensor else new_array(view)
        self.out.info.view = view[0]
        return self.out.owner

    cpdef int run(self, Operand workspace=None) except -1:
        """The second phase, for a call that passed its checks and `has_memory`.

        `workspace` is `workspace_size` adjacent bytes, or None to allocate them here.
        """
        cdef Crew crew = OWN_POOL
        if self.a.torch_tensor is not None or self.b.torch_tensor is not None:
            crew = HOST_TEAM
        mark_written(self.out.torch_tensor)
        if not self.call.workspace_size:
            return run_call(&self.call, NULL, crew)
        if workspace is None:
            workspace = from_plain(np.empty(self.call.workspace_size, np.uint8))
        mark_written(workspace.torch_tensor)
        return run_call(&self.call, workspace.info.view.data, crew)
