/* Vectors for the Ascend C kernels, and the two things that need intrinsics: going from bytes to
 * packed bits, and choosing lanes by packed bits. */
#ifndef PYASCEND_ASCENDC_SIMD_H
#define PYASCEND_ASCENDC_SIMD_H

#include "simd.h"

/* Words that fill a register, and words that fill as much of a 32-byte block as a register can. */
#define PART_BYTES (VECTOR_BYTES < 32 ? VECTOR_BYTES : 32)
typedef uint64_t VECTOR_OF(VECTOR_BYTES) word_vector;
typedef uint64_t VECTOR_OF(PART_BYTES) block_part;

#define repeated_word(word) ((word_vector){0} | (uint64_t)(word))

/* ---- 64 bytes of 1 or 0 to a bit each ---- */
INLINE uint64_t packed_word(const uint8_t *truths) {
#if defined(__AVX512F__)
    __m512i bytes = _mm512_loadu_si512(truths);
    return _mm512_test_epi8_mask(bytes, bytes);
#elif defined(__AVX2__)
    uint64_t word = 0;
    UNROLLED for (int i = 0; i < 64; i += 32) {
        __m256i signs = _mm256_slli_epi16(_mm256_loadu_si256((const __m256i *)(truths + i)), 7);
        word |= (uint64_t)(uint32_t)_mm256_movemask_epi8(signs) << i;
    }
    return word;
#elif defined(__SSE2__)
    uint64_t word = 0;
    UNROLLED for (int i = 0; i < 64; i += 16) {
        __m128i signs = _mm_slli_epi16(_mm_loadu_si128((const __m128i *)(truths + i)), 7);
        word |= (uint64_t)_mm_movemask_epi8(signs) << i;
    }
    return word;
#elif defined(__aarch64__)
    /* The load deals the bytes out to four registers, and each insert halves their number. */
    uint8x16x4_t dealt = vld4q_u8(truths);
    uint8x16_t nibbles = vsliq_n_u8(vsliq_n_u8(dealt.val[0], dealt.val[1], 1),
                                    vsliq_n_u8(dealt.val[2], dealt.val[3], 1), 2);
    uint16x8_t pairs = vreinterpretq_u16_u8(nibbles);
    return vget_lane_u64(vreinterpret_u64_u8(vmovn_u16(vsraq_n_u16(pairs, pairs, 4))), 0);
#else
    uint64_t word = 0;
    for (int i = 0; i < 64; i++) word |= (uint64_t)truths[i] << i;
    return word;
#endif
}

/* ---- Lanes of `width` bytes: from `if_set` where their bit is 1, counting from the lowest ---- */
#if defined(__AVX512F__)
INLINE word_vector chosen_lanes(uint64_t bits, word_vector if_set, word_vector if_clear, size_t width) {
    __m512i set = (__m512i)if_set, clear = (__m512i)if_clear;
    if (width == 1) return (word_vector)_mm512_mask_blend_epi8(bits, clear, set);
    if (width == 2) return (word_vector)_mm512_mask_blend_epi16(bits, clear, set);
    if (width == 4) return (word_vector)_mm512_mask_blend_epi32(bits, clear, set);
    return (word_vector)_mm512_mask_blend_epi64(bits, clear, set);
}
#else
typedef uint8_t VECTOR_OF(VECTOR_BYTES) lanes_of_8;
typedef uint16_t VECTOR_OF(VECTOR_BYTES) lanes_of_16;
typedef uint32_t VECTOR_OF(VECTOR_BYTES) lanes_of_32;

/* Byte i of the result is byte i / 8 of `bits`. */
INLINE lanes_of_8 spread_bytes(uint64_t bits) {
    const uint64_t each_byte = 0x0101010101010101;
#if defined(__AVX2__)
    word_vector picks = {0, each_byte, 2 * each_byte, 3 * each_byte};
    return (lanes_of_8)_mm256_shuffle_epi8(_mm256_set1_epi32(bits), (__m256i)picks);
#else
    return (lanes_of_8)(word_vector){(bits & 0xFF) * each_byte, (bits >> 8 & 0xFF) * each_byte};
#endif
}

/* Each lane gets a copy of the bits, and tests its own. A 64-bit lane does so in two halves. */
INLINE word_vector lane_masks(uint64_t bits, size_t width) {
    static const uint16_t own_16[] = {1,   2,   4,    8,    16,   32,   64,    128,
                                      256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    static const uint32_t own_32[] = {1, 2, 4, 8, 16, 32, 64, 128};
    static const uint32_t own_64[] = {1, 1, 2, 2, 4, 4, 8, 8};
    if (width == 1) {
        lanes_of_8 own = (lanes_of_8)repeated_word(0x8040201008040201);
        return (word_vector)((spread_bytes(bits) & own) == own);
    }
    if (width == 2) {
        lanes_of_16 own = *(const lanes_of_16 *)own_16;
        return (word_vector)(((uint16_t)bits & own) == own);
    }
    lanes_of_32 own = *(const lanes_of_32 *)(width == 4 ? own_32 : own_64);
    return (word_vector)(((uint32_t)bits & own) == own);
}

INLINE word_vector chosen_lanes(uint64_t bits, word_vector if_set, word_vector if_clear, size_t width) {
    return if_clear ^ ((if_set ^ if_clear) & lane_masks(bits, width));
}
#endif

#endif
