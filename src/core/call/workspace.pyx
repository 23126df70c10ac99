"""Checks the workspace that a program gives to a second phase."""

from libc.stdint cimport int64_t, uint64_t

from codes cimport U8
from core.call.check cimport Call, is_accessed
from core.call.layout cimport UNKNOWN_SIZE, Room
from core.call.messages cimport Wording
from core.call.overlap cimport may_share_bytes
from core.call.text cimport Text, say
from core.call.view cimport View, make_flat


cdef bint check_workspace(const Call* call, const Workspace* workspace, const Wording* wording,
                          Text* why_not) noexcept nogil:
    """Returns whether the call can use it."""
    cdef int64_t needed = max(workspace.asked, call.workspace_size)
    cdef Room room = workspace.room
    cdef View used
    cdef int i
    if workspace.size < <uint64_t>needed:
        say(why_not, "the workspace is too small: workspaceSize is %lu, but %ld bytes are needed",
            workspace.size, needed)
        return False
    if room.size != UNKNOWN_SIZE and (room.start < 0 or needed > room.size - room.start):
        say(why_not, "the workspace is too small: %ld bytes are needed, which from byte %ld reach "
            "outside its block of %ld bytes", needed, room.start, room.size)
        return False
    make_flat(&used, workspace.data, U8, needed)
    for i in range(call.operand_count):
        if is_accessed(call, i) and may_share_bytes(&used, &call.operands[i].view):
            say(why_not, "the workspace overlaps %s; it needs memory of its own", wording.names[i])
            return False
    return True
