cpdef int platform_index(object name) except -1
