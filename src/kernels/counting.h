/* Counting the bytes that are not zero, in whole vectors of at most 32 bytes. */
#ifndef PYASCEND_COUNTING_H
#define PYASCEND_COUNTING_H

#include "simd.h"

#define load_whole(p) (*(const whole_vector *)(p))
#define store_whole(p, bytes) (*(whole_vector *)(p) = (bytes))
#define repeated_byte(byte) ((whole_vector){0} + (uint8_t)(byte))
#define negated(bytes) ((whole_vector)((bytes) == 0)) /* all ones for 0, and 0 for the rest */

/* With limits of 1 this gives truth values, and a limit of 0 leaves its byte out. */
INLINE whole_vector at_most(whole_vector bytes, whole_vector limits) {
#if defined(__SSE2__)
    return (whole_vector)VECTOR(min_epu8)((vector)bytes, (vector)limits);
#elif defined(__aarch64__)
    return vminq_u8(bytes, limits);
#else
    return limits ^ ((bytes ^ limits) & (whole_vector)(bytes < limits));
#endif
}

/* Each lane of `width` bytes, which is 2, 4 or 8, becomes the sum of its bytes. */
INLINE whole_vector sum_within_lanes(whole_vector bytes, size_t width) {
#if defined(__SSE2__)
    if (width == 8) return (whole_vector)VECTOR(sad_epu8)((vector)bytes, VECTOR(set1_epi8)(0));
#endif
#if defined(__AVX2__)
    vector pairs = VECTOR(maddubs_epi16)((vector)bytes, VECTOR(set1_epi8)(1));
    return (whole_vector)(width == 2 ? pairs : VECTOR(madd_epi16)(pairs, VECTOR(set1_epi16)(1)));
#elif defined(__aarch64__)
    uint16x8_t pairs = vpaddlq_u8(bytes);
    if (width == 2) return (whole_vector)pairs;
    return width == 4 ? (whole_vector)vpaddlq_u16(pairs) : (whole_vector)vpaddlq_u32(vpaddlq_u16(pairs));
#else
    typedef uint64_t VECTOR_OF(VECTOR_BYTES) words;
    words sums = (words)bytes;
    sums = (sums & 0x00FF00FF00FF00FF) + (sums >> 8 & 0x00FF00FF00FF00FF);
    if (width > 2) sums = (sums & 0x0000FFFF0000FFFF) + (sums >> 16 & 0x0000FFFF0000FFFF);
    if (width > 4) sums = (sums & 0xFFFFFFFF) + (sums >> 32);
    return (whole_vector)sums;
#endif
}

/* Lanes of `width` bytes to bytes, with saturation: a small count stays as it is, and nothing but 0
 * becomes 0. The first halves of `width` pieces give 16 bytes, and their second halves the next 16. */
#if defined(__AVX2__)
INLINE void narrow_lanes(const void *pieces, size_t width, void *out) {
    const vector *all = pieces;
    store_vector(out, VECTOR(packs_epi16)(masks_as_16(all, width), masks_as_16(all + width / 2, width)));
}
#elif defined(__aarch64__)
INLINE void narrow_lanes(const void *pieces, size_t width, void *out) {
    UNROLLED for (int half = 0; half < 2; half++) {
        uint16x8_t group[8];
        UNROLLED for (size_t k = 0; k < width; k++) group[k] = (uint16x8_t)((const whole_vector *)pieces)[2 * k + half];
        UNROLLED for (int pass = 1; pass <= trailing_zeros(width); pass++)
            UNROLLED for (size_t k = 0; k < width >> pass; k++)
                group[k] = (uint16x8_t)vqmovn_high_u16(vqmovn_u16(group[2 * k]), group[2 * k + 1]);
        ((whole_vector *)out)[half] = (whole_vector)group[0];
    }
}
#else
#define narrow_lanes(pieces, width, out) fail_loudly()
#endif

INLINE int64_t sum_of_bytes(whole_vector bytes) {
#if defined(__aarch64__)
    return vaddlvq_u8(bytes);
#elif defined(__AVX2__)
    vector sums = (vector)sum_within_lanes(bytes, 8);
    __m128i two = _mm256_castsi256_si128(sums) + _mm256_extracti128_si256(sums, 1);
    return (two + _mm_unpackhi_epi64(two, two))[0];
#else
    two_half_lines two = (two_half_lines)sum_within_lanes(bytes, 8);
    return two[0] + two[1];
#endif
}

INLINE int has_zero_byte(whole_vector bytes) {
#if defined(__SSE2__)
    return VECTOR(movemask_epi8)((vector)negated(bytes)) != 0;
#else
    two_half_lines zeros = (two_half_lines)negated(bytes);
    return (zeros[0] | zeros[1]) != 0;
#endif
}

#define has_true_byte(bytes) has_zero_byte(negated(bytes))

#endif
