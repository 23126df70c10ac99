from libc.stdint cimport int64_t


cdef struct Block:
    # What aclrtMalloc or aclrtMallocHost gave out. It lasts until it leaves the quarantine.
    char* start
    int64_t size
    bint is_host  # from aclrtMallocHost
    bint is_freed
    void* handle  # closed when it is freed, so that a Pointer never finds another in its place
    int64_t pins  # calls that are at work on it, without the lock
    Block* next_freed


cdef struct Pointer:
    # An address from the program, and the block that it was in when `locate` looked.
    char* address
    const void* block  # its handle; NULL for plain host memory, of which nothing is known
    int64_t offset  # from the block's start; just outside it for an address in a guard
    int64_t block_size


cdef extern nogil:
    Block* new_block(size_t size, bint is_host) noexcept
    Block* find_block(const void* address) noexcept
    void free_block(Block* block) noexcept
    Pointer locate "pyascend_locate"(const void* address) noexcept
    bint is_freed "pyascend_is_freed"(const Pointer* pointer) noexcept
    Block* pin "pyascend_pin"(const Pointer* pointer) noexcept
    void unpin "pyascend_unpin"(Block* block) noexcept


cdef inline bint has_room(const Pointer* pointer, size_t count) noexcept nogil:
    """Whether the `count` bytes from there on are inside its block, if it has one."""
    if pointer.block == NULL:
        return True
    if not 0 <= pointer.offset <= pointer.block_size:
        return False
    return count <= <size_t>(pointer.block_size - pointer.offset)
