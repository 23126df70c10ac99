# Builds a message in memory that the caller gives. What does not fit is dropped.

from libc.stdint cimport int64_t


cdef enum:
    MESSAGE_BYTES = 896  # room for any fault's words, if its details are short


cdef struct Text:
    char* chars  # always ends in a null byte
    size_t size, length


cdef extern nogil:
    void say "pyascend_say"(Text* text, const char* format, ...) noexcept
    void say_tuple(Text* text, const int64_t* values, int count) noexcept


cdef inline Text empty_text(char* chars, size_t size) noexcept nogil:
    chars[0] = 0
    return Text(chars, size, 0)
