"""A call that has passed its checks, with its plan. Once it has an `out`, it never changes."""

cimport cython
from libc.stdint cimport uint64_t

from pyascend._engine.axes cimport lay_out_like
from pyascend._engine.narrowing cimport narrowing_pays, values_fit_i16
from pyascend._engine.operand cimport Operand, new_array
from pyascend._engine.overlap cimport clobbers, may_share_bytes
from pyascend._engine.plan cimport Plan, make_plan
from pyascend._engine.reader cimport WRITTEN, mark_written, read
from pyascend._engine.row cimport run_flat
from pyascend._engine.run cimport run_plan
from pyascend._engine.view cimport View, element_count, make_scalar
from pyascend._kernels.table cimport BOOL, I16, OR, U8, DType, is_comparison, itemsize_of

import numpy as np


cdef inline bint is_row_for(const View* view, const View* out) noexcept:
    return (view.rank == 1 and view.shape[0] == out.shape[0] and not view.swapped
            and view.strides[0] == itemsize_of(view.dtype) and not clobbers(out, view))


@cython.final
@cython.freelist(4)
cdef class Call:
    def __init__(self):
        raise TypeError("a Call comes from Door.prepare")

    cdef void view_workspace(self, View* view, char* memory) noexcept:
        view[0] = self.out.view
        view.data, view.swapped = memory, False
        view.dtype = BOOL if is_comparison(self.operation) else self.compute
        lay_out_like(view, &self.out.view, &self.out.view)

    cdef void plan_into(self, Plan* plan, DType compute, const View* target) noexcept:
        make_plan(plan, self.operation, U8 if self.constant else compute,
                  &self.inputs[self.swap], &self.inputs[not self.swap], target)

    cdef void bind(self) noexcept:
        """Plans for the operands' addresses. If `out` would clobber an input, results wait."""
        cdef View* target = &self.out.view
        cdef View waiting
        if self.empty:
            return
        if target.data and (clobbers(target, &self.a.view) or clobbers(target, &self.b.view)):
            self.view_workspace(&waiting, NULL)
            self.workspace_size = element_count(&waiting) * itemsize_of(waiting.dtype)
            target = &waiting
        self.plan_into(&self.plan, self.compute, target)
        self.may_narrow = not self.workspace_size and narrowing_pays(&self.plan, self.inputs)

    cdef int run_once(self) except -1:
        """For a call that is not bound. Plain rows are spared the plan."""
        cdef View* out = &self.out.view
        if self.empty or not (is_row_for(out, out) and is_row_for(&self.inputs[0], out)
                              and is_row_for(&self.inputs[1], out)):
            self.bind()
            return self.run()
        mark_written(self.out.torch_tensor)
        return run_flat(self.operation, self.compute, &self.inputs[self.swap],
                        &self.inputs[not self.swap], out)

    cdef object allocate(self):
        """Makes the result of a call that was given no `out`, and returns it."""
        self.out.owner = new_array(&self.out.view)
        return self.out.owner

    @property
    def has_memory(self):
        """Whether it can run. A first phase may be given tensors that have no memory yet."""
        return self.empty or NULL not in (self.a.view.data, self.b.view.data, self.out.view.data)

    def touches(self, Operand memory not None):
        """Whether any operand may share bytes with `memory`."""
        cdef Operand operand
        for operand in (self.a, self.b, self.out):
            if not self.empty and may_share_bytes(&memory.view, &operand.view):
                return True
        return False

    cpdef int run(self, object workspace=None) except -1:
        """Only if it `has_memory`. `workspace` is enough bytes, or None to allocate them here."""
        cdef Operand memory
        cdef View waiting, zero
        cdef uint64_t no_bits = 0
        cdef Plan plan
        mark_written(self.out.torch_tensor)
        if self.empty:
            return 0
        if self.may_narrow and values_fit_i16(&self.plan, self.inputs):
            self.plan_into(&plan, I16, &self.out.view)
            return run_plan(&plan)
        if not self.workspace_size:
            return run_plan(&self.plan)
        if workspace is None:
            workspace = np.empty(self.workspace_size, np.uint8)
        memory = read(workspace, "workspace", WRITTEN)
        self.view_workspace(&waiting, memory.view.data)
        self.plan_into(&plan, self.compute, &waiting)
        run_plan(&plan)
        make_scalar(&zero, &no_bits, waiting.dtype)
        make_plan(&plan, OR, waiting.dtype, &waiting, &zero, &self.out.view)  # a copy, with casts
        return run_plan(&plan)
