from pyascend._kernels.table cimport Kernels


cdef const Kernels* active_kernels() noexcept nogil
