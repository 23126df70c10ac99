/* A store that writes only some lanes of a vector. NEON has none, and those of AVX2 are slower than
 * single stores on AMD's CPUs. */
#ifndef PYASCEND_FILL_SIMD_H
#define PYASCEND_FILL_SIMD_H

#include "ascendc_simd.h"

#define repeated_part(word) ((block_part){0} | (uint64_t)(word))

#if defined(__AVX512F__)
#define MASKS_STORES 1

/* 64 lanes of `width` bytes, with a bit for each. `word` is the value, repeated. */
INLINE void store_chosen(char *target, uint64_t bits, uint64_t word, size_t width) {
    vector values = _mm512_set1_epi64(word);
    UNROLLED for (size_t i = 0; i < width; i++, target += VECTOR_BYTES) {
        uint64_t chosen = bits >> i * (VECTOR_BYTES / width);
        if (width == 1) _mm512_mask_storeu_epi8(target, chosen, values);
        else if (width == 2) _mm512_mask_storeu_epi16(target, chosen, values);
        else if (width == 4) _mm512_mask_storeu_epi32(target, chosen, values);
        else _mm512_mask_storeu_epi64(target, chosen, values);
    }
}
#else
#define MASKS_STORES 0
#define store_chosen(target, bits, word, width) fail_loudly()
#endif

#endif
