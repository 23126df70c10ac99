"""Knows which block an address is in, and whether that was freed.

A freed block keeps its addresses for a while, in a quarantine, so that a stale pointer is not taken
for plain host memory or for a newer block. Its pages go back to the system at once.
"""

from libc.stdint cimport int64_t
from libc.stdlib cimport free
from posix.resource cimport RLIMIT_AS, RLIMIT_DATA, getrlimit, rlimit
from posix.stdlib cimport posix_memalign

from capi.ascendcl.handles cimport BLOCK_HANDLE, close_handle, find_handle, open_handle
from core.call.view cimport SIZE_LIMIT
from machine cimport discard_pages, prefer_huge_pages


ctypedef int (*Compare)(const void* key, const void* item) noexcept nogil


cdef extern from "<search.h>" nogil:  # a balanced tree, each of whose nodes starts with its item
    void* tsearch(const void* item, void** root, Compare)
    void* tfind(const void* key, void** root, Compare)
    void* tdelete(const void* key, void** root, Compare)


cdef enum:
    ALIGNMENT = 64
    # An allocation is its Block, a guard, the program's bytes, and another guard. An address in a
    # guard belongs to the block, so a pointer that has just left it is not taken for host memory.
    HEADER_BYTES = 128  # a Block takes up to 64
    GUARD_BYTES = 64
    HUGE_PAGES_FROM = 4 << 20
    DISCARD_PAGES_FROM = 16 << 10  # smaller blocks stay resident, 64 MiB of them at most
    QUARANTINED_BLOCKS = 4096
    QUARANTINED_MIB = 2048  # of addresses
    SHARE_OF_A_LIMIT = 64  # under `ulimit -v` or `-d`, the quarantine takes this fraction at most


cdef struct Quarantine:
    # A queue, linked by `next_freed`.
    Block* oldest
    Block* newest
    int64_t count, size


cdef void* registry  # a tree of the live and the quarantined blocks, by address
cdef Quarantine quarantine


# ---- The registry ----

cdef int compare_with_block(const void* address, const void* item) noexcept nogil:
    """An address anywhere in a block's allocation counts as equal to that block."""
    cdef const Block* block = <const Block*>item
    if <size_t>address < <size_t>block:
        return -1
    return <size_t>address >= <size_t>(block.start + block.size + GUARD_BYTES)


cdef Block* find_block(const void* address) noexcept nogil:
    """NULL for plain host memory."""
    cdef Block** node = <Block**>tfind(address, &registry, compare_with_block)
    return NULL if node == NULL else node[0]


cdef Pointer locate(const void* address) noexcept nogil:
    cdef const Block* block = find_block(address)
    if block == NULL:
        return Pointer(address=<char*>address, block=NULL, offset=0, block_size=0)
    return Pointer(address=<char*>address, block=block.handle,
                   offset=<const char*>address - block.start, block_size=block.size)


# ---- The quarantine ----

cdef void release_oldest() noexcept nogil:
    cdef Block* block = quarantine.oldest
    quarantine.oldest = block.next_freed
    quarantine.count -= 1
    quarantine.size -= block.size
    tdelete(block, &registry, compare_with_block)
    free(block)


cdef int64_t quarantine_capacity(int64_t newest_size) noexcept nogil:
    """In bytes. The newest block stays however large it is, unless the process has a limit."""
    cdef rlimit addresses, data
    getrlimit(RLIMIT_AS, &addresses)
    getrlimit(RLIMIT_DATA, &data)
    # The program's own malloc cannot ask for these addresses back. No limit reads as a huge one.
    cdef int64_t allowed = min(addresses.rlim_cur, data.rlim_cur) // SHARE_OF_A_LIMIT
    return min(allowed, max(newest_size, <int64_t>QUARANTINED_MIB << 20))


cdef void put_in_quarantine(Block* block) noexcept nogil:
    if block.size >= DISCARD_PAGES_FROM:
        discard_pages(block.start, block.size)
    if quarantine.count:
        quarantine.newest.next_freed = block
    else:
        quarantine.oldest = block
    quarantine.newest = block
    quarantine.count += 1
    quarantine.size += block.size
    cdef int64_t capacity = quarantine_capacity(block.size)
    while quarantine.count > QUARANTINED_BLOCKS or quarantine.size > capacity:
        release_oldest()


# ---- A block's life ----

cdef Block* try_allocate(int64_t size) noexcept nogil:
    cdef void* allocation
    if posix_memalign(&allocation, ALIGNMENT, HEADER_BYTES + size + GUARD_BYTES):
        return NULL
    return <Block*>allocation


cdef Block* allocate(int64_t size) noexcept nogil:
    """If memory is short, the quarantine gives way, but only where that can help."""
    cdef Block* block = try_allocate(size)
    cdef Block* remainder
    if block == NULL and size > quarantine.size:
        remainder = try_allocate(size - quarantine.size)
        if remainder == NULL:
            return NULL
        free(remainder)
    while block == NULL and quarantine.count:
        release_oldest()
        block = try_allocate(size)
    return block


cdef Block* new_block(size_t size, bint is_host) noexcept nogil:
    """NULL if there is no memory."""
    if size > <size_t>SIZE_LIMIT:
        return NULL
    cdef Block* block = allocate(size)
    cdef void* handle = open_handle(BLOCK_HANDLE, block)
    if handle == NULL:
        return NULL
    block[0] = Block(start=<char*>block + HEADER_BYTES, size=size, is_host=is_host, is_freed=False,
                     handle=handle, pins=0, next_freed=NULL)
    if tsearch(block, &registry, compare_with_block) == NULL:
        free(close_handle(handle, "freed"))
        return NULL
    if size >= HUGE_PAGES_FROM:
        prefer_huge_pages(block.start, size)
    return block


cdef void free_block(Block* block) noexcept nogil:
    """Work that another thread has begun on it still completes."""
    block.is_freed = True
    close_handle(block.handle, "freed")
    if block.pins == 0:
        put_in_quarantine(block)


cdef bint is_freed(const Pointer* pointer) noexcept nogil:
    return pointer.block != NULL and find_handle(pointer.block, BLOCK_HANDLE) == NULL


cdef Block* pin(const Pointer* pointer) noexcept nogil:
    """Keeps memory that is not freed usable until `unpin` gets the result."""
    cdef Block* block = <Block*>find_handle(pointer.block, BLOCK_HANDLE)
    if block != NULL:
        block.pins += 1
    return block


cdef void unpin(Block* block) noexcept nogil:
    if block == NULL:
        return
    block.pins -= 1
    if block.is_freed and block.pins == 0:
        put_in_quarantine(block)
