from pyascend._engine.plan cimport Plan


cdef int run(const Plan* plan) except -1
