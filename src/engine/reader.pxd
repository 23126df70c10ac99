from pyascend._engine.operand cimport Operand


cpdef enum Use:
    COPYABLE  # an input, which may be a list or anything else that has to be converted
    BORROWED  # an input that must be the caller's own memory
    WRITTEN


cpdef Operand read(object value, str name, Use use)
cpdef int mark_written(object torch_tensor) except -1
cdef int check_sound(Operand operand, str name) except -1
