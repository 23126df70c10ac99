/* Moving the lanes that some bits choose to the front of a vector, and back to their places. */
#ifndef PYASCEND_FILTER_SIMD_H
#define PYASCEND_FILTER_SIMD_H

#include "ascendc_simd.h"

/* What compresses a vector whose lanes have 1, 2, 4 or 8 parts: for each choice of lanes, the
 * parts in them. So picks[0][bits] lists the bits that are set. */
static _Alignas(16) uint8_t picks[4][256][16];

#if defined(__POPCNT__)
#define lanes_chosen(bits) count_ones(bits)
#else /* NEON would count in a vector register, and move the count back */
#define ONES_2(n) n, n + 1, n + 1, n + 2
#define ONES_4(n) ONES_2(n), ONES_2(n + 1), ONES_2(n + 1), ONES_2(n + 2)
#define ONES_6(n) ONES_4(n), ONES_4(n + 1), ONES_4(n + 1), ONES_4(n + 2)
static const uint8_t ones_in_byte[256] = {ONES_6(0), ONES_6(1), ONES_6(1), ONES_6(2)};
#define lanes_chosen(bits) ones_in_byte[bits]
#endif

/* ---- `first` plus the position of each set bit of a byte, and how many; 8 are written ---- */
INLINE int list_byte(unsigned bits, int64_t first, int64_t *indices) {
    const uint8_t *positions = picks[0][bits];
#if defined(__AVX2__)
    UNROLLED for (int i = 0; i < 8; i += 4) {
        __m256i four = _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(*(const i32 *)(positions + i)));
        _mm256_storeu_si256((__m256i *)(indices + i), four + _mm256_set1_epi64x(first));
    }
#elif defined(__aarch64__)
    uint16x8_t all = vmovl_u8(vld1_u8(positions));
    uint32x4_t halves[] = {vmovl_u16(vget_low_u16(all)), vmovl_high_u16(all)};
    UNROLLED for (int i = 0; i < 2; i++) {
        vst1q_u64((uint64_t *)indices + 4 * i, vaddw_u32(vdupq_n_u64(first), vget_low_u32(halves[i])));
        vst1q_u64((uint64_t *)indices + 4 * i + 2, vaddw_high_u32(vdupq_n_u64(first), halves[i]));
    }
#else
    UNROLLED for (int i = 0; i < 8; i++) indices[i] = first + positions[i];
#endif
    return lanes_chosen(bits);
}

/* ---- Compressing `compressed_lanes` lanes of `width` bytes; that many are written ---- */
#if defined(__AVX2__)
#define COMPRESSES 1
#define compressed_lanes(width) ((width) < 4 ? 8 : VECTOR_BYTES / (width))

INLINE void compress_lanes(unsigned bits, const void *spread, void *packed, size_t width) {
    /* Only AVX-512 takes more than 8 lanes, and for those it needs no table. */
    const __m128i *parts = (const __m128i *)picks[width == 2 || width == 8][bits & 0xFF];
    if (width == 1) _mm_storel_epi64(packed, _mm_shuffle_epi8(_mm_loadl_epi64(spread), *parts));
    else if (width == 2) _mm_storeu_si128(packed, _mm_shuffle_epi8(_mm_loadu_si128(spread), *parts));
#if defined(__AVX512F__) /* the forms that compress straight to memory are very slow on Zen 4 */
    else if (width == 4) store_vector(packed, _mm512_maskz_compress_epi32(bits, load_vector(spread)));
    else store_vector(packed, _mm512_maskz_compress_epi64(bits, load_vector(spread)));
#else
    else store_vector(packed, _mm256_permutevar8x32_epi32(load_vector(spread), _mm256_cvtepu8_epi32(*parts)));
#endif
}
#elif defined(__aarch64__)
#define COMPRESSES 1
#define compressed_lanes(width) ((width) == 1 ? 8 : 16 / (width))

INLINE void compress_lanes(unsigned bits, const void *spread, void *packed, size_t width) {
    const uint8_t *parts = picks[trailing_zeros(width)][bits];
    if (width == 1) vst1_u8(packed, vtbl1_u8(vld1_u8(spread), vld1_u8(parts)));
    else vst1q_u8(packed, vqtbl1q_u8(vld1q_u8(spread), vld1q_u8(parts)));
}
#else
#define COMPRESSES 0
#define compressed_lanes(width) 8
#define compress_lanes(bits, spread, packed, width) fail_loudly()
#endif

/* ---- Expanding `expanded_lanes` lanes; that many are read, and only the chosen are written ----
 * That takes a masked store. NEON has none, and AVX2's loses to plain stores on AMD's CPUs. */
#define expanded_lanes(width) ((width) == 8 ? 8 : 16)
#if defined(__AVX512F__)
#define EXPANDS 1

/* Narrow lanes expand as 32-bit ones, since their own instructions are not in every AVX-512. */
INLINE void expand_lanes(unsigned bits, void *spread, const void *packed, size_t width) {
    if (width == 1) {
        vector wide = _mm512_maskz_expand_epi32(bits, _mm512_cvtepu8_epi32(_mm_loadu_si128(packed)));
        _mm_mask_storeu_epi8(spread, bits, _mm512_cvtepi32_epi8(wide));
    } else if (width == 2) {
        vector wide = _mm512_maskz_expand_epi32(bits, _mm512_cvtepu16_epi32(_mm256_loadu_si256(packed)));
        _mm256_mask_storeu_epi16(spread, bits, _mm512_cvtepi32_epi16(wide));
    } else if (width == 4) {
        _mm512_mask_storeu_epi32(spread, bits, _mm512_maskz_expand_epi32(bits, load_vector(packed)));
    } else {
        _mm512_mask_storeu_epi64(spread, bits, _mm512_maskz_expand_epi64(bits, load_vector(packed)));
    }
}
#else
#define EXPANDS 0
#define expand_lanes(bits, spread, packed, width) fail_loudly()
#endif

#endif
