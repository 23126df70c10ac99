from pyascend._engine.plan cimport Plan


cdef int run_plan(const Plan* plan) except -1
