/* Put before every source file, this runs the AVX-512 kernel on a processor with only AVX2, by way of SIMDe. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <immintrin.h>
#include <simde/x86/avx512.h>

#define __builtin_cpu_supports(feature) 1
#define target(features) target("avx2,bmi,bmi2,popcnt")

/* SIMDe lacks this one. */
#undef _mm512_mask_compress_epi16
#define _mm512_mask_compress_epi16 compress_words
static inline __m512i compress_words(__m512i rest, uint32_t mask, __m512i source) {
    union {
        __m512i vector;
        uint16_t words[32];
    } in = {source}, out = {rest};
    for (int from = 0, to = 0; from < 32; from++)
        if (mask >> from & 1) out.words[to++] = in.words[from];
    return out.vector;
}
