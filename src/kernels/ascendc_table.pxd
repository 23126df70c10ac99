# The kernels of Ascend C's vector instructions. Sizes and strides count bytes.
# Packed bits hold lane k in bit k % 8 of byte k // 8.

from libc.stdint cimport int64_t, uint8_t, uint64_t


cdef enum:
    BLOCK_BYTES = 32
    REPEAT_BLOCKS = 8
    REPEAT_BYTES = 256


cdef struct BitEdit:
    # x -> x & keep ^ flip, over any 8 bytes. A copy, NOT, a fill, and OR or AND with a scalar
    # all have this form, whatever the dtype.
    uint64_t keep, flip


cdef struct Blocks:
    # An operand of a mask form.
    char* data
    int64_t size  # nothing from here on may be touched
    int64_t block_stride, repeat_stride


cdef struct BlockWalk:
    # dst = edit(src) in the enabled lanes of each repeat, in order.
    Blocks dst, src
    int64_t repeats
    int64_t itemsize  # 2 or 4, as in every mask form
    const uint8_t* enabled  # packed bits, one for each lane of a repeat; at least one is set
    BitEdit edit


cdef struct Selection:
    # Whole repeats of adjacent lanes: dst = if_set where a lane's bit is 1, and else if_clear.
    char* dst
    const char* if_set
    const char* if_clear
    const uint8_t* bits
    int64_t if_set_stride, if_clear_stride, bits_stride  # from repeat to repeat; may be 0
    int64_t repeats, itemsize


cdef struct AscendcKernels:
    void (*walk)(const BlockWalk*) noexcept nogil
    void (*select)(const Selection*) noexcept nogil
    void (*invert)(const char* src, char* dst, int64_t size) noexcept nogil
    void (*fill)(uint64_t pattern, char* dst, int64_t size) noexcept nogil
    # Each 64 bytes of 1 or 0 become a word of packed bits.
    void (*pack_bits)(const uint8_t* truths, uint8_t* bits, int64_t words) noexcept nogil
