from pyascend._engine.door cimport Door


cdef object run_if_flat(Door door, a, b, out, platform)
