cimport cython
from libc.stdint cimport int64_t, uint64_t

from pyascend._engine.operand cimport Operand
from pyascend._engine.plan cimport Plan
from pyascend._engine.view cimport View
from pyascend._kernels.table cimport DType, Operation


@cython.final
cdef class Call:
    cdef readonly Operand a, b, out
    cdef readonly int64_t workspace_size
    cdef readonly bint empty
    cdef readonly bint constant  # a scalar outside the tensor's range settles every element
    cdef readonly bint wraps  # the scalar does not fit the compute dtype
    cdef readonly int platform
    cdef bint may_narrow
    cdef DType compute
    cdef Operation operation
    cdef bint swap  # the kernel takes b first
    cdef View inputs[2]  # a and b, with scalars cast into `values`
    cdef uint64_t values[2]
    cdef Plan plan

    cdef void bind(self) noexcept
    cdef void plan_into(self, Plan* plan, DType compute, const View* target) noexcept
    cdef void view_workspace(self, View* view, char* memory) noexcept
    cdef int run_once(self) except -1
    cdef object allocate(self)
    cpdef int run(self, object workspace=*) except -1
