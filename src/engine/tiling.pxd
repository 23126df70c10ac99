from libc.stdint cimport int64_t

from pyascend._engine.plan cimport Plan


cdef void choose_tiles(Plan* plan, int64_t inner, int64_t spread) noexcept nogil
