"""Handles: what a program holds in place of a stream, a tensor, a scalar or an executor.

A handle is no address, but the index of a slot and the generation that the slot was in. So one
that is stale, of the wrong type or made up is refused, without being followed. A closed slot waits
in a quarantine before it is used again, and until then it can say what became of its handle.
"""

from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcpy

from capi.acl cimport ACL_SUCCESS
from capi.ascendcl.errors cimport refuse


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


cdef void* open_handle(HandleKind kind, const void* content, size_t size) noexcept nogil:
    """A handle to a copy of `content`, or NULL if there is no memory."""
    cdef void* copy = malloc(size)
    if copy == NULL:
        return NULL
    cdef Slot* slot = take_slot()
    if slot == NULL:
        free(copy)
        return NULL
    slot.content, slot.kind = memcpy(copy, content, size), kind
    return <void*>(<uint64_t>slot.generation << 32 | <uint64_t>(slot - table.slots))


cdef void* find_handle(const void* handle, HandleKind kind) noexcept nogil:
    """Its content, which lasts while the lock is held; NULL unless it is open and of this kind."""
    cdef const Slot* slot = slot_of(handle)
    return slot.content if slot != NULL and slot.kind == kind else NULL


cdef void close_handle(const void* handle, const char* fate) noexcept nogil:
    """It must be open."""
    cdef Slot* slot = slot_of(handle)
    cdef uint32_t index = slot - table.slots
    free(slot.content)
    slot.content, slot.fate = NULL, fate
    if table.closed_count:
        table.slots[table.newest_closed].next_closed = index
    else:
        table.oldest_closed = index
    table.newest_closed = index
    table.closed_count += 1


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


cdef int refuse_handle(int status, const char* name, const void* handle,
                       HandleKind kind) noexcept nogil:
    """Says why `find_handle` gave NULL for the argument `name`."""
    cdef const Slot* slot = slot_of(handle)
    if handle == NULL:
        return refuse(status, "%s is null", name)
    if slot == NULL:
        return refuse(status, "%s is not a live %s: it was never created, or was destroyed or "
                      "spent long ago", name, type_name(kind))
    if slot.kind != kind:
        return refuse(status, "%s is an %s; it must be an %s",
                      name, type_name(slot.kind), type_name(kind))
    return refuse(status, "%s is an %s that was %s", name, type_name(kind), slot.fate)


cdef int destroy_handle(int status, const char* name, const void* handle,
                        HandleKind kind) noexcept nogil:
    """Closes the argument `name`, or refuses it with `status`."""
    if find_handle(handle, kind) == NULL:
        return refuse_handle(status, name, handle, kind)
    close_handle(handle, "already destroyed")
    return ACL_SUCCESS
