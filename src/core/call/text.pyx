"""Appends to a message."""

from libc.stdint cimport int64_t


cdef extern from "<stdarg.h>" nogil:
    ctypedef struct va_list:
        pass

    void va_start(va_list, const char* last_named)
    void va_end(va_list)


cdef extern from "<stdio.h>" nogil:
    int vsnprintf(char* target, size_t size, const char* format, va_list)


cdef void say(Text* text, const char* format, ...) noexcept nogil:
    """`format` is as for printf."""
    cdef size_t room = text.size - text.length
    cdef va_list arguments
    va_start(arguments, format)
    cdef size_t wanted = max(vsnprintf(text.chars + text.length, room, format, arguments), 0)
    va_end(arguments)
    text.length += min(wanted, room - 1)


cdef void say_tuple(Text* text, const int64_t* values, int count) noexcept nogil:
    """As Python prints one."""
    cdef int i
    say(text, "(")
    for i in range(count):
        if i > 0:
            say(text, ", ")
        say(text, "%ld", values[i])
    if count == 1:
        say(text, ",")
    say(text, ")")
