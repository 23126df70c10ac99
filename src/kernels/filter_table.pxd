# The kernels that filter by a mask. The mask is words of bits, with position k in bit k % 64 of
# word k // 64, and a hit is a bit that is set. The spread side of a filter has an element or a row
# for each position, and the packed side has one for each hit. Sizes and steps count bytes.

from libc.stdint cimport int64_t, uint64_t


cdef enum:
    WORD_BITS = 64
    BLOCK_WORDS = 32  # no kernel that makes or takes a list of hits is given more
    BLOCK_BITS = 2048
    OVERRUN = 16  # a vector may reach this many elements past the last packed one


cdef struct ListedRows:
    # Row i lies at spread + indices[i] * spread_step, and at packed + i * packed_step.
    char* spread
    char* packed
    const int64_t* indices
    int64_t count, size, spread_step, packed_step
    bint has_runs  # the indices ascend, and neighbours are adjacent rows on both sides


ctypedef void (*BitsKernel)(const void* elements, int64_t count, uint64_t tested_bits,
                            uint64_t* words) noexcept nogil
ctypedef void (*LaneKernel)(const uint64_t* words, int64_t word_count, void* spread,
                            void* packed) noexcept nogil


cdef struct FilterKernels:
    # By itemsize. A hit is an element that has any of the tested bits. The last word is padded.
    BitsKernel to_bits[9]
    int64_t (*count_bits)(const uint64_t* words, int64_t word_count) noexcept nogil
    # Writes `first` plus the position of each of the `hits`, and overruns.
    void (*list_hits)(const uint64_t* words, int64_t word_count, int64_t hits, int64_t first,
                      int64_t* indices) noexcept nogil
    # For ascending indices below BLOCK_BITS: divides `start` plus each by `extent`. The quotient
    # replaces the index, and remainder i goes to remainders[i * step].
    void (*divide)(int64_t* indices, int64_t count, int64_t start, int64_t extent,
                   int64_t* remainders, int64_t step) noexcept nogil
    void (*take)(const ListedRows*) noexcept nogil  # from spread to packed
    void (*put)(const ListedRows*) noexcept nogil
    # The same for adjacent elements, a vector at a time. They overrun on the packed side.
    # By itemsize, and NULL where the CPU lacks the instructions.
    LaneKernel compress[9]
    LaneKernel expand[9]
