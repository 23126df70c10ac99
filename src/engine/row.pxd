from pyascend._engine.view cimport View
from pyascend._kernels.table cimport DType, Operation


cdef int run_flat(Operation operation, DType compute, const View* a, const View* b,
                  const View* out) except -1
