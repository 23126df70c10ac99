# The element types, and the few things that simd.h does better than the compiler.

from libc.stdint cimport int64_t


cdef extern from "simd.h" nogil:
    # These may sit at any address, so unaligned operands need no path of their own.
    ctypedef signed char i8
    ctypedef unsigned char u8
    ctypedef short i16
    ctypedef unsigned short u16
    ctypedef int i32
    ctypedef unsigned int u32
    ctypedef long long i64
    ctypedef unsigned long long u64
    ctypedef float f32
    ctypedef double f64

    enum:
        VECTOR_BYTES
        LANES
        LONG_VECTORS
        HALF_LANES
        CONVERTS_HALVES
        CONVERTS_LONGS
        PACKS_ONES
        APPLIES_SIGNS
        WIDENS_TO_COMPARE
        PICKS_BYTES
        SQUARES
        WIDEST_PIECE

    ctypedef struct whole_vector:
        pass
    void copy_vectors(const void* source, void* target, size_t size)
    bint packs_masks(size_t width)
    void pack_masks(const void* masks, size_t width, void* out)
    void signed_magnitudes(const void* halves, void* keys)
    void widen_halves(const void* halves, void* floats)
    void narrow_to_halves(const float* floats, void* halves)
    void gather_vector(const char* source, int64_t step, size_t width, void* target)
    void longs_to_floats(const i64* longs, float* floats)
    ctypedef struct picked:
        pass
    picked nothing_picked()
    picked pick_more(picked bytes, const char* low, const char* high, const signed char* picks)
    picked pick_from_one(const char* window, const signed char* picks)
    void store_picked(char* target, picked bytes)
    void transpose_squares(const char* source, int64_t source_step, char* target,
                           int64_t target_pitch, size_t width, int columns, int rows, int squares)


cdef enum:  # the bits of 16-bit floats
    MAGNITUDE = 0x7FFF
    F16_INFINITY = 0x7C00
    BF16_INFINITY = 0x7F80


cdef enum:
    UNROLL = 4  # elements in one turn of a loop that is not vectorised


# Structs, so that fused code can tell these from the integers that hold them.
cdef struct boolean:
    u8 bits

cdef struct f16:
    u16 bits

cdef struct bf16:
    u16 bits

cdef struct c64:
    f32 real, imag

cdef struct c128:
    f64 real, imag


ctypedef fused integer:
    i8
    u8
    i16
    u16
    i32
    u32
    i64
    u64

ctypedef fused unsigned_integer:
    u8
    u16
    u32
    u64

ctypedef fused half:
    f16
    bf16

ctypedef fused wide_float:
    f32
    f64

ctypedef fused any_float:
    half
    wide_float

ctypedef fused element:
    boolean
    integer
    half
    f32
    f64

ctypedef fused bits:  # enough for an operation that does not look at values
    boolean
    unsigned_integer


cdef inline u8 truth_of(u8 byte) noexcept nogil:
    """Any byte but 0 is a true bool."""
    return min(byte, <u8>1)
