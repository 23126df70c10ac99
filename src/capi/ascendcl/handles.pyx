"""Handles: what a program holds in place of a stream, a tensor, a scalar or an executor.

A handle is no address, but the index of a slot and the generation that the slot was in. So one
that is stale, of the wrong type or made up is refused, without being followed. A closed slot waits
in a quarantine before it is used again, and until then it can say what became of its handle.
"""

from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport free, realloc

from capi.acl cimport ACL_ERROR_INVALID_PARAM, ACL_SUCCESS, ACLNN_ERR_RUNTIME_ERROR
from capi.ascendcl.entry cimport refuse


cdef enum:
    QUARANTINED_HANDLES = 1 << 14
    MAX_SLOTS = 1 << 30


cdef struct Slot:
    void* content  # NULL once it is closed
    const char* fate  # once it is closed: how, as in "it was destroyed"
    HandleKind kind
    uint32_t generation  # never 0, so that no handle is NULL
    uint32_t next_closed


cdef struct Table:
    Slot* slots
    uint32_t count, capacity
    # The closed slots are a queue, linked by `next_closed`.
    uint32_t closed_count, oldest_closed, newest_closed


cdef Table table


cdef Slot* slot_of(const void* handle) noexcept nogil:
    cdef uint64_t bits = <uint64_t>handle
    cdef uint32_t index = <uint32_t>bits
    if index >= table.count or table.slots[index].generation != bits >> 32:
        return NULL
    return &table.slots[index]


cdef bint grow_table() noexcept nogil:
    cdef uint32_t capacity = max(2 * table.capacity, 256)
    if capacity > MAX_SLOTS:
        return False
    cdef Slot* slots = <Slot*>realloc(table.slots, capacity * sizeof(Slot))
    if slots == NULL:
        return False
    table.slots, table.capacity = slots, capacity
    return True


cdef Slot* take_slot() noexcept nogil:
    cdef Slot* slot
    if table.closed_count > QUARANTINED_HANDLES:
        slot = &table.slots[table.oldest_closed]
        table.oldest_closed = slot.next_closed
        table.closed_count -= 1
        slot.generation += 1
        if slot.generation == 0:
            slot.generation = 1
        return slot
    if table.count == table.capacity and not grow_table():
        return NULL
    slot = &table.slots[table.count]
    slot.generation = 1
    table.count += 1
    return slot


cdef void* open_handle(HandleKind kind, void* content) noexcept nogil:
    """Takes what malloc returned. If memory has run out, it gives NULL and a message."""
    cdef Slot* slot = NULL if content == NULL else take_slot()
    if slot == NULL:
        free(content)
        refuse(ACLNN_ERR_RUNTIME_ERROR, "out of memory")
        return NULL
    slot.content, slot.kind = content, kind
    return <void*>(<uint64_t>slot.generation << 32 | <uint64_t>(slot - table.slots))


cdef void* find_handle(const void* handle, HandleKind kind) noexcept nogil:
    """Its content, which lasts while the lock is held; NULL unless it is open and of this kind."""
    cdef const Slot* slot = slot_of(handle)
    return slot.content if slot != NULL and slot.kind == kind else NULL


cdef void* close_handle(const void* handle, const char* fate) noexcept nogil:
    """It must be open. Returns its content, for the caller to free."""
    cdef Slot* slot = slot_of(handle)
    cdef uint32_t index = slot - table.slots
    cdef void* content = slot.content
    slot.content, slot.fate = NULL, fate
    if table.closed_count:
        table.slots[table.newest_closed].next_closed = index
    else:
        table.oldest_closed = index
    table.newest_closed = index
    table.closed_count += 1
    return content


cdef const char* type_name(HandleKind kind) noexcept nogil:
    if kind == STREAM_HANDLE:
        return "aclrtStream"
    if kind == TENSOR_HANDLE:
        return "aclTensor"
    if kind == SCALAR_HANDLE:
        return "aclScalar"
    if kind == INT_ARRAY_HANDLE:
        return "aclIntArray"
    if kind == EXECUTOR_HANDLE:
        return "aclOpExecutor"
    return "internal handle"


cdef int require_handle(int status, const char* name, const void* handle,
                        HandleKind kind) noexcept nogil:
    """Refuses the argument `name` with `status`, unless `find_handle` finds it."""
    cdef const Slot* slot = slot_of(handle)
    if handle == NULL:
        return refuse(status, "%s is null", name)
    if slot == NULL:
        return refuse(status, "%s is not a live %s: it was never created, or was destroyed or "
                      "spent long ago", name, type_name(kind))
    if slot.kind != kind:
        return refuse(status, "%s is an %s; it must be an %s",
                      name, type_name(slot.kind), type_name(kind))
    if slot.content == NULL:
        return refuse(status, "%s is an %s that was %s", name, type_name(kind), slot.fate)
    return ACL_SUCCESS


cdef int destroy_handle(const char* name, const void* handle, HandleKind kind) noexcept nogil:
    cdef int status = require_handle(ACL_ERROR_INVALID_PARAM, name, handle, kind)
    if status == ACL_SUCCESS:
        free(close_handle(handle, "already destroyed"))
    return status
