/* What typed Cython cannot say, or says so that the compiler loses (docs/architecture.md). */
#ifndef PYASCEND_SIMD_H
#define PYASCEND_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "machine.h"

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t UNALIGNED i16;
typedef uint16_t UNALIGNED u16;
typedef int32_t UNALIGNED i32;
typedef uint32_t UNALIGNED u32;
typedef int64_t UNALIGNED i64;
typedef uint64_t UNALIGNED u64;
typedef float UNALIGNED f32;
typedef double UNALIGNED f64;

#if defined(__AVX512F__) && !defined(NARROW_VECTORS) /* which CMakeLists.txt sets for two files */
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

/* Elements in one step of a kernel. GCC would unroll a loop of 16 instead of vectorising it. */
#define LANES (VECTOR_BYTES > 32 ? VECTOR_BYTES : 32)

/* The vectors that hold LANES of the widest elements. */
#define LONG_VECTORS (8 * LANES / VECTOR_BYTES)

/* Whether 64-bit integers become floats in one vector instruction. */
#if defined(__AVX512DQ__) || defined(__aarch64__)
#define CONVERTS_LONGS 1
#else
#define CONVERTS_LONGS 0
#endif

/* Whether 16-bit floats compare sooner as f32 than as integers. They do on the Kunpeng 920, whose
 * model has one pipe for most integer vector work. */
#if defined(__aarch64__)
#define WIDENS_TO_COMPARE 1
#else
#define WIDENS_TO_COMPARE 0
#endif

/* ---- A memcpy of constant size in whole vectors, so that small arrays stay in registers ---- */
#define WIDEST_PIECE 32
typedef uint8_t VECTOR_OF(VECTOR_BYTES) whole_vector;

INLINE void copy_vectors(const void *source, void *target, size_t size) {
    if (size < VECTOR_BYTES) memcpy(target, source, size);
    UNROLLED for (size_t i = 0; i < size / VECTOR_BYTES; i++)
        ((whole_vector *)target)[i] = ((const whole_vector *)source)[i];
}

/* ---- LANES masks or small counts, of `width` bytes each, to bytes ----
 * The compiler truncates and reorders at each halving. These can saturate, and be reordered
 * once, as packing works within 128-bit parts. For NEON it ANDs every mask with 1 before it
 * narrows them, where once at the end will do. */
#if VECTOR_BYTES == 64 /* where a comparison gives 1 as cheaply as all ones */
#define PACKS_ONES 1
#else
#define PACKS_ONES 0
#endif

#if defined(__SSE2__)
#if VECTOR_BYTES == 64
#define packs_masks(width) ((width) > 1)
#define VECTOR(name) _mm512_##name
#define load_vector(p) _mm512_loadu_si512(p)
#define store_vector(p, v) _mm512_storeu_si512(p, v)
typedef __m512i vector;

INLINE vector restore_order(vector bytes, size_t width) {
    if (width == 2) return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), bytes);
    if (width == 4)
        return _mm512_permutexvar_epi32(
            _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), bytes);
    static const uint16_t pairs[32] = {0, 8,  16, 24, 1, 9,  17, 25, 2, 10, 18, 26, 3, 11, 19, 27,
                                       4, 12, 20, 28, 5, 13, 21, 29, 6, 14, 22, 30, 7, 15, 23, 31};
    return _mm512_permutexvar_epi16(load_vector(pairs), bytes);
}
#elif defined(__AVX2__)
#define packs_masks(width) ((width) > 1)
#define VECTOR(name) _mm256_##name
#define load_vector(p) _mm256_loadu_si256(p)
#define store_vector(p, v) _mm256_storeu_si256(p, v)
typedef __m256i vector;

INLINE vector restore_order(vector bytes, size_t width) {
    if (width == 4) return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    bytes = _mm256_permute4x64_epi64(bytes, 0xD8);
    if (width == 2) return bytes;
    const __m128i pairs = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    return _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(pairs));
}
#else
#define packs_masks(width) ((width) == 2 || (width) == 4) /* SSE2 has no 64-bit integer compare */
#define VECTOR(name) _mm_##name
#define load_vector(p) _mm_loadu_si128(p)
#define store_vector(p, v) _mm_storeu_si128(p, v)
#define restore_order(bytes, width) (bytes)
typedef __m128i vector;
#endif

INLINE vector masks_as_32(const vector *masks, size_t width) {
    if (width == 4) return load_vector(masks);
    return VECTOR(packs_epi32)(load_vector(masks), load_vector(masks + 1));
}

INLINE vector masks_as_16(const vector *masks, size_t width) {
    if (width == 2) return load_vector(masks);
    return VECTOR(packs_epi32)(masks_as_32(masks, width), masks_as_32(masks + width / 4, width));
}

INLINE void pack_lanes(const void *masks, size_t width, uint8_t kept_bits, void *out) {
    for (size_t i = 0; i < LANES / VECTOR_BYTES; i++) {
        const vector *group = (const vector *)masks + i * width;
        vector bytes = VECTOR(packs_epi16)(masks_as_16(group, width), masks_as_16(group + width / 2, width));
        store_vector((vector *)out + i, restore_order(bytes, width) & VECTOR(set1_epi8)(kept_bits));
    }
}
#elif defined(__aarch64__)
#define packs_masks(width) ((width) > 1)

/* A lane's first byte says it all, so the even bytes of two vectors are their lanes, halved. */
INLINE void pack_lanes(const void *masks, size_t width, uint8_t kept_bits, void *out) {
    UNROLLED for (size_t i = 0; i < LANES / VECTOR_BYTES; i++) {
        uint8x16_t group[8];
        UNROLLED for (size_t k = 0; k < width; k++) group[k] = ((const whole_vector *)masks)[i * width + k];
        UNROLLED for (int pass = 1; pass <= trailing_zeros(width); pass++)
            UNROLLED for (size_t k = 0; k < width >> pass; k++)
                group[k] = vuzp1q_u8(group[2 * k], group[2 * k + 1]);
        ((whole_vector *)out)[i] = group[0] & vdupq_n_u8(kept_bits);
    }
}
#else
#define packs_masks(width) 0
#define pack_lanes(masks, width, kept_bits, out) fail_loudly()
#endif

#define pack_masks(masks, width, out) pack_lanes(masks, width, PACKS_ONES ? 0xFF : 1, out)

/* ---- LANES 16-bit floats to their magnitudes with their signs: 2 steps, where GCC takes 4 ---- */
#if defined(__AVX2__)
#define APPLIES_SIGNS 1
INLINE void signed_magnitudes(const void *halves, void *keys) {
    for (size_t i = 0; i < 2 * LANES / VECTOR_BYTES; i++) {
        vector bits = load_vector((const vector *)halves + i);
#if VECTOR_BYTES == 64
        vector key = _mm512_abs_epi16(bits) ^ (bits & _mm512_set1_epi16(INT16_MIN));
#else
        vector key = _mm256_sign_epi16(bits & _mm256_set1_epi16(INT16_MAX), bits);
#endif
        store_vector((vector *)keys + i, key);
    }
}
#else
#define APPLIES_SIGNS 0
#define signed_magnitudes(halves, keys) fail_loudly()
#endif

/* ---- HALF_LANES conversions between f16 and f32, which GCC does not vectorise ---- */
#if defined(__F16C__)
#define CONVERTS_HALVES 1
#define HALF_LANES 16 /* a vector that is stored in halves and loaded whole would stall */
#if VECTOR_BYTES == 64
#define widen_halves(halves, floats) \
    _mm512_storeu_ps(floats, _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)(halves))))
#define narrow_to_halves(floats, halves) \
    _mm256_storeu_si256((__m256i *)(halves), _mm512_cvtps_ph(_mm512_loadu_ps(floats), _MM_FROUND_TO_NEAREST_INT))
#else
#define both_halves(low, high) _mm256_inserti128_si256(_mm256_castsi128_si256(low), high, 1)

INLINE void widen_halves(const void *halves, void *floats) {
    _mm256_storeu_ps(floats, _mm256_cvtph_ps(_mm_loadu_si128(halves)));
    _mm256_storeu_ps((float *)floats + 8, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)halves + 1)));
}

INLINE void narrow_to_halves(const float *floats, void *halves) {
    store_vector(halves, both_halves(_mm256_cvtps_ph(_mm256_loadu_ps(floats), _MM_FROUND_TO_NEAREST_INT),
                                     _mm256_cvtps_ph(_mm256_loadu_ps(floats + 8), _MM_FROUND_TO_NEAREST_INT)));
}
#endif
#elif defined(__aarch64__)
#define CONVERTS_HALVES 1
#define HALF_LANES 8

INLINE void widen_halves(const void *halves, void *floats) {
    float16x8_t both = (float16x8_t)vld1q_u8(halves);
    ((whole_vector *)floats)[0] = (whole_vector)vcvt_f32_f16(vget_low_f16(both));
    ((whole_vector *)floats)[1] = (whole_vector)vcvt_high_f32_f16(both);
}

INLINE void narrow_to_halves(const float *floats, void *halves) {
    float16x4_t low = vcvt_f16_f32(vld1q_f32(floats));
    *(whole_vector *)halves = (whole_vector)vcvt_high_f16_f32(low, vld1q_f32(floats + 4));
}
#else
#define CONVERTS_HALVES 0
#define HALF_LANES 1
#define widen_halves(halves, floats) fail_loudly()
#define narrow_to_halves(floats, halves) fail_loudly()
#endif

/* ---- Vectors that are put together lane by lane ----
 * From a plain loop the compiler stores each lane, and the load of the whole vector then stalls. */
#if VECTOR_BYTES == 16
#define EACH_OF_8_BYTES(lane) lane(0), lane(1)
#define EACH_OF_4_BYTES(lane) lane(0), lane(1), lane(2), lane(3)
#else /* only the builds with vectors of 32 bytes use these */
#define EACH_OF_8_BYTES(lane) lane(0), lane(1), lane(2), lane(3)
#define EACH_OF_4_BYTES(lane) EACH_OF_8_BYTES(lane), lane(4), lane(5), lane(6), lane(7)
#endif

/* One vector of elements of 4 or 8 bytes, which lie `step` bytes apart. */
INLINE void gather_vector(const char *source, int64_t step, size_t width, void *target) {
    typedef uint32_t VECTOR_OF(VECTOR_BYTES) of_4_bytes;
    typedef uint64_t VECTOR_OF(VECTOR_BYTES) of_8_bytes;
#define LOAD_4(i) *(const u32 *)(source + (i) * step)
#define LOAD_8(i) *(const u64 *)(source + (i) * step)
    if (width == 4) *(of_4_bytes *)target = (of_4_bytes){EACH_OF_4_BYTES(LOAD_4)};
    else *(of_8_bytes *)target = (of_8_bytes){EACH_OF_8_BYTES(LOAD_8)};
}

/* One vector of floats. On AVX2 these scalar conversions beat any arithmetic on whole vectors. */
INLINE void longs_to_floats(const i64 *longs, float *floats) {
    typedef float VECTOR_OF(VECTOR_BYTES) of_floats;
#define CONVERT(i) (float)longs[i]
    *(of_floats *)floats = (of_floats){EACH_OF_4_BYTES(CONVERT)};
}

/* ---- 32 bytes, picked out of 16-byte windows by a table that is made at run time ---- */
#if defined(__AVX2__)
#define PICKS_BYTES 1
typedef __m256i picked;
#define nothing_picked() _mm256_setzero_si256()
#define store_picked(target, bytes) _mm256_storeu_si256((__m256i *)(target), bytes)

INLINE picked pick_more(picked bytes, const char *low, const char *high, const int8_t *picks) {
    picked windows = _mm256_castsi128_si256(_mm_loadu_si128((const __m128i *)low));
    windows = _mm256_inserti128_si256(windows, _mm_loadu_si128((const __m128i *)high), 1);
    return bytes | _mm256_shuffle_epi8(windows, _mm256_loadu_si256((const __m256i *)picks));
}

INLINE picked pick_from_one(const char *window, const int8_t *picks) {
    picked twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)window));
    return _mm256_shuffle_epi8(twice, _mm256_loadu_si256((const __m256i *)picks));
}
#elif defined(__aarch64__)
#define PICKS_BYTES 1
typedef struct { uint8x16_t low, high; } picked;
#define nothing_picked() ((picked){vdupq_n_u8(0), vdupq_n_u8(0)})
#define load_bytes(p) vld1q_u8((const uint8_t *)(p))
#define store_picked(target, bytes) \
    (vst1q_u8((uint8_t *)(target), (bytes).low), vst1q_u8((uint8_t *)(target) + 16, (bytes).high))

INLINE picked pick_more(picked bytes, const char *low, const char *high, const int8_t *picks) {
    return (picked){vqtbx1q_u8(bytes.low, load_bytes(low), load_bytes(picks)),
                    vqtbx1q_u8(bytes.high, load_bytes(high), load_bytes(picks + 16))};
}

#define pick_from_one(window, picks) pick_more(nothing_picked(), window, window, picks)
#else
#define PICKS_BYTES 0
typedef int picked;
#define nothing_picked() 0
#define store_picked(target, bytes) fail_loudly()
#define pick_more(bytes, low, high, picks) (fail_loudly(), 0)
#define pick_from_one(window, picks) (fail_loudly(), 0)
#endif

/* ---- Transposing in registers: squares of 16 bytes a side, up to SQUARES at a time ---- */
enum { SQUARE_SIDE = 16 };
typedef uint8_t VECTOR_OF(SQUARE_SIDE) square_line;
typedef uint64_t VECTOR_OF(SQUARE_SIDE) two_half_lines;

/* `size` is a whole side or half of one. */
INLINE square_line load_line(const char *source, size_t size) {
    if (size == SQUARE_SIDE) return *(const square_line *)source;
    return (square_line)(two_half_lines){*(const u64 *)source, 0};
}

INLINE void store_line(char *target, square_line line, size_t size) {
    if (size == SQUARE_SIDE) *(square_line *)target = line;
    else *(u64 *)target = ((two_half_lines)line)[0];
}

#if defined(__AVX2__)
#define SQUARES 2
#define ZIP(half, bits, x, y) _mm256_unpack##half##_epi##bits(x, y)
typedef __m256i lines; /* one of each square */

INLINE lines load_lines(const char *first, int64_t to_second, size_t size, int squares) {
    lines both = _mm256_castsi128_si256((__m128i)load_line(first, size));
    if (squares == 1) return both;
    return _mm256_inserti128_si256(both, (__m128i)load_line(first + to_second, size), 1);
}

INLINE void store_lines(char *first, int64_t to_second, lines both, size_t size, int squares) {
    if (squares == 2 && size == SQUARE_SIDE) {
        _mm256_storeu_si256((__m256i *)first, both);
        return;
    }
    store_line(first, (square_line)_mm256_castsi256_si128(both), size);
    if (squares == 2) store_line(first + to_second, (square_line)_mm256_extracti128_si256(both, 1), size);
}
#else
#define SQUARES 1
typedef square_line lines;
#define load_lines(first, to_second, size, squares) load_line(first, size)
#define store_lines(first, to_second, line, size, squares) store_line(first, line, size)
#if defined(__SSE2__)
#define ZIP(half, bits, x, y) (lines) _mm_unpack##half##_epi##bits((__m128i)(x), (__m128i)(y))
#elif defined(__aarch64__)
#define ZIP(half, bits, x, y) (lines) ZIP_##half(bits)((LANES_OF_##bits)(x), (LANES_OF_##bits)(y))
#define ZIP_lo(bits) vzip1q_u##bits
#define ZIP_hi(bits) vzip2q_u##bits
#define LANES_OF_8 uint8x16_t
#define LANES_OF_16 uint16x8_t
#define LANES_OF_32 uint32x4_t
#define LANES_OF_64 uint64x2_t
#else
/* GCC and Clang turn a constant shuffle like this one into the target's zip instruction. */
#define ZIP(half, bits, x, y) zip_bytes(x, y, (bits) / 8, ZIP_##half)
enum { ZIP_lo = 0, ZIP_hi = SQUARE_SIDE / 2 };
#define ZIPPED(i) ((i) / width % 2 ? y : x)[start + (i) / (2 * width) * width + (i) % width]
#define ZIPPED4(i) ZIPPED(i), ZIPPED(i + 1), ZIPPED(i + 2), ZIPPED(i + 3)

INLINE lines zip_bytes(lines x, lines y, int width, int start) {
    return (lines){ZIPPED4(0), ZIPPED4(4), ZIPPED4(8), ZIPPED4(12)};
}
#endif
#endif

#define ZIP_ANY(half, width, x, y)                                          \
    ((width) == 1 ? ZIP(half, 8, x, y) : (width) == 2 ? ZIP(half, 16, x, y) \
     : (width) == 4 ? ZIP(half, 32, x, y) : ZIP(half, 64, x, y))

/* Zipping the top half of the lines with the bottom half, log2(side) times, transposes them.
 * The target gets `columns` by `rows` elements of each square: a whole side, or half of one.
 * A second square lies beside a whole one, and below a narrow one. */
INLINE void transpose_squares(const char *source, int64_t source_step, char *target,
                              int64_t target_pitch, size_t width, int columns, int rows, int squares) {
    const int side = SQUARE_SIDE / width;
    const int64_t to_second = columns == side ? side * source_step : (int64_t)(rows * width);
    lines now[SQUARE_SIDE], zipped[SQUARE_SIDE];
    UNROLLED for (int i = 0; i < side; i++)
        now[i] = i < columns ? load_lines(source + i * source_step, to_second, rows * width, squares)
                             : now[i - columns];
    UNROLLED for (int pass = 0; pass < trailing_zeros(side); pass++) {
        UNROLLED for (int i = 0; i < side / 2; i++) {
            zipped[2 * i] = ZIP_ANY(lo, width, now[i], now[i + side / 2]);
            zipped[2 * i + 1] = ZIP_ANY(hi, width, now[i], now[i + side / 2]);
        }
        UNROLLED for (int i = 0; i < side; i++) now[i] = zipped[i];
    }
    UNROLLED for (int i = 0; i < rows; i++)
        store_lines(target + i * target_pitch, rows * target_pitch, now[i], columns * width, squares);
}

#endif
