from libc.stdint cimport int64_t, uint64_t

from core.call.check cimport Call
from core.call.layout cimport Room
from core.call.messages cimport Wording
from core.call.text cimport Text


cdef struct Workspace:
    # What a second phase was given.
    char* data
    uint64_t size  # workspaceSize
    Room room
    int64_t asked  # what the first phase asked for; more than 0


cdef extern nogil:
    bint check_workspace "pyascend_check_workspace"(
        const Call*, const Workspace*, const Wording*, Text* why_not) noexcept
