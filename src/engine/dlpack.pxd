from pyascend._engine.view cimport View


cdef object read_dlpack(object array, str name, View* view, bint* read_only)
cdef object exchange_api(object array_type)
cdef int read_exchanged(object api, object array, str name, View* view) except -1
cdef object off_the_cpu(str name, object device)
