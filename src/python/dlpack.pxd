from core.call.view cimport View


cdef const void* exchange_api(object array_type) except? NULL
cdef int read_exchanged(const void* api, object array, View* view) except -1
