cdef struct SettingError:
    char message[320]


cdef extern nogil:
    int read_settings "pyascend_read_settings"(SettingError* error) noexcept
