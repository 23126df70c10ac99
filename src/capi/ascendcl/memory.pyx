"""Device memory, which here is host memory that knows its size and whether it was freed."""

from libc.stdint cimport int32_t
from libc.string cimport memmove, memset

from capi.acl cimport (
    ACL_ERROR_INVALID_PARAM, ACL_ERROR_RT_MEMORY_ALLOCATION, ACL_ERROR_RT_PARAM_INVALID,
    ACL_MEM_ACCESS_USER_SPACE_READONLY, ACL_MEM_TYPE_HIGH_BAND_WIDTH, ACL_MEM_TYPE_LOW_BAND_WIDTH,
    ACL_SUCCESS, aclError, aclrtMemcpyKind, aclrtMemMallocPolicy, aclrtStream, malloc_policy_name,
    memcpy_kind_name,
)
from capi.ascendcl.blocks cimport (
    Block, Pointer, find_block, free_block, has_room, is_freed, locate, new_block, pin, unpin,
)
from capi.ascendcl.device cimport check_stream, require_device
from capi.ascendcl.entry cimport enter, leave, lock, refuse, unlock


# ---- Allocating and freeing ----

cdef aclError allocate(const char* name, void** result, size_t size, bint is_host) noexcept nogil:
    if result == NULL:
        return refuse(ACL_ERROR_INVALID_PARAM, "%s is null", name)
    if size == 0:
        return refuse(ACL_ERROR_INVALID_PARAM, "size is 0; it must be at least 1")
    cdef aclError status = require_device()
    if status != ACL_SUCCESS:
        return status
    cdef const Block* block = new_block(size, is_host)
    if block == NULL:
        return refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "there is no memory for %zu bytes", size)
    result[0] = block.start
    return ACL_SUCCESS


cdef inline const char* allocator_name(bint is_host) noexcept nogil:
    if is_host:
        return "aclrtMallocHost"
    return "aclrtMalloc"


cdef aclError release(const char* name, void* address, bint is_host) noexcept nogil:
    if address == NULL:
        return refuse(ACL_ERROR_INVALID_PARAM, "%s is null", name)
    cdef Block* block = find_block(address)
    if block == NULL:
        return refuse(ACL_ERROR_INVALID_PARAM, "%s did not come from %s, or was freed long ago",
                      name, allocator_name(is_host))
    if block.is_freed:
        return refuse(ACL_ERROR_INVALID_PARAM, "%s was already freed: this is a double free", name)
    if block.start != address:
        return refuse(ACL_ERROR_INVALID_PARAM, "%s points at byte %td of a block, not at its start",
                      name, <char*>address - block.start)
    if block.is_host != is_host:
        return refuse(ACL_ERROR_INVALID_PARAM, "%s came from %s, not from %s",
                      name, allocator_name(block.is_host), allocator_name(is_host))
    free_block(block)
    return ACL_SUCCESS


cdef public aclError aclrtMalloc(void** devPtr, size_t size,
                                 aclrtMemMallocPolicy policy) noexcept nogil:
    # These may be added to any other policy.
    cdef int flags = (ACL_MEM_TYPE_LOW_BAND_WIDTH | ACL_MEM_TYPE_HIGH_BAND_WIDTH
                      | ACL_MEM_ACCESS_USER_SPACE_READONLY)
    enter("aclrtMalloc")
    if malloc_policy_name(<int>policy & ~flags) == NULL:
        return leave(refuse(ACL_ERROR_INVALID_PARAM, "policy is %d; it must be an "
                            "aclrtMemMallocPolicy, such as ACL_MEM_MALLOC_HUGE_FIRST", policy))
    return leave(allocate("devPtr", devPtr, size, is_host=False))


cdef public aclError aclrtFree(void* devPtr) noexcept nogil:
    enter("aclrtFree")
    return leave(release("devPtr", devPtr, is_host=False))


cdef public aclError aclrtMallocHost(void** hostPtr, size_t size) noexcept nogil:
    enter("aclrtMallocHost")
    return leave(allocate("hostPtr", hostPtr, size, is_host=True))


cdef public aclError aclrtFreeHost(void* hostPtr) noexcept nogil:
    enter("aclrtFreeHost")
    return leave(release("hostPtr", hostPtr, is_host=True))


# ---- Copying and filling ----

cdef aclError check_usable(const char* name, const Pointer* pointer) noexcept nogil:
    if pointer.address == NULL:
        return refuse(ACL_ERROR_INVALID_PARAM, "%s is null", name)
    if is_freed(pointer):
        return refuse(ACL_ERROR_INVALID_PARAM, "%s is memory that was freed", name)
    return ACL_SUCCESS


cdef aclError check_kind(aclrtMemcpyKind kind) noexcept nogil:
    if memcpy_kind_name(kind) == NULL:
        return refuse(ACL_ERROR_INVALID_PARAM, "kind is %d; it must be an aclrtMemcpyKind, such "
                      "as ACL_MEMCPY_HOST_TO_DEVICE", kind)
    return ACL_SUCCESS


cdef aclError check_limit(const char* name, size_t limit, size_t count) noexcept nogil:
    if count > limit:
        return refuse(ACL_ERROR_RT_PARAM_INVALID, "count is %zu bytes, more than %s of %zu",
                      count, name, limit)
    return ACL_SUCCESS


cdef aclError check_room(const char* name, const Pointer* pointer, size_t count) noexcept nogil:
    if not has_room(pointer, count):
        return refuse(ACL_ERROR_RT_PARAM_INVALID, "count is %zu bytes, which from %s at byte %ld "
                      "reaches outside its block of %ld bytes",
                      count, name, pointer.offset, pointer.block_size)
    return ACL_SUCCESS


cdef aclError copy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                   aclrtStream stream) noexcept nogil:
    if count == 0:
        return ACL_SUCCESS
    cdef Pointer target = locate(dst), source = locate(src)
    cdef aclError status = (
        check_usable("dst", &target) or check_usable("src", &source) or check_kind(kind)
        or check_stream(ACL_ERROR_INVALID_PARAM, stream) or check_limit("destMax", destMax, count)
        or check_room("dst", &target, count) or check_room("src", &source, count))
    if status != ACL_SUCCESS:
        return status
    cdef Block* target_block = pin(&target)
    cdef Block* source_block = pin(&source)
    unlock()
    memmove(dst, src, count)
    lock()
    unpin(target_block)
    unpin(source_block)
    return ACL_SUCCESS


cdef aclError fill(void* devPtr, size_t maxCount, int32_t value, size_t count,
                   aclrtStream stream) noexcept nogil:
    if count == 0:
        return ACL_SUCCESS
    cdef Pointer target = locate(devPtr)
    cdef aclError status = (
        check_usable("devPtr", &target) or require_device()
        or check_stream(ACL_ERROR_INVALID_PARAM, stream)
        or check_limit("maxCount", maxCount, count) or check_room("devPtr", &target, count))
    if status != ACL_SUCCESS:
        return status
    cdef Block* block = pin(&target)
    unlock()
    memset(devPtr, value, count)
    lock()
    unpin(block)
    return ACL_SUCCESS


cdef public aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                                 aclrtMemcpyKind kind) noexcept nogil:
    enter("aclrtMemcpy")
    return leave(copy(dst, destMax, src, count, kind, NULL))


cdef public aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                                      aclrtMemcpyKind kind, aclrtStream stream) noexcept nogil:
    enter("aclrtMemcpyAsync")
    return leave(copy(dst, destMax, src, count, kind, stream))


cdef public aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value,
                                 size_t count) noexcept nogil:
    enter("aclrtMemset")
    return leave(fill(devPtr, maxCount, value, count, NULL))


cdef public aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count,
                                      aclrtStream stream) noexcept nogil:
    enter("aclrtMemsetAsync")
    return leave(fill(devPtr, maxCount, value, count, stream))
