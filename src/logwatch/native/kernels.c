/* The portable kernel, which is the plainest statement of both loops, and the choice of a kernel. */
#include "kernels.h"

LW_INLINE size_t probe(const lw_bloom bloom, const uint8_t *text, size_t size, uint16_t *hits, int *ascii,
                       size_t stride) {
    uint64_t words[LW_CHUNK / 256] = {0}, any = 0;
    for (size_t first = 0; first < size / stride; first += 16) {
        uint64_t bits = 0;
#pragma GCC unroll 16
        for (size_t i = 16; i--;) {
            const uint8_t *at = text + (first + i) * stride;
            const uint32_t key = lw_hash(lw_load_folded(at), bloom.multipliers) >> bloom.shift,
                           word = bloom.words[key >> 16];
            bits = 2 * bits + ((word << (key & 31) & word << (key >> LW_SECOND_BIT & 31)) >> 31);
            any |= lw_load_word(at);
        }
        words[first / 64] |= bits << first % 64;
    }
    if (any & 0x8080808080808080ull) *ascii = 0;
    return lw_list_probes(words, size, (unsigned)stride, hits);
}

static size_t probe_grams(const lw_bloom *bloom, const uint8_t *text, size_t size, uint16_t *hits, int *ascii) {
    return LW_FOR_STRIDE(probe, bloom, text, size, hits, ascii);
}

/* Reading backwards, byte n of `allowed` holds the buckets that allow the text from their position n on. */
static size_t match_windows(const lw_window_table *table, const uint8_t *text, size_t size, uint16_t *hits) {
    uint64_t words[LW_CHUNK / 64] = {0}, filled = 0, allowed = 0;
    const uint64_t last_position = 0xFFull << 8 * (table->width - 1);
    for (size_t at = size + (size_t)table->width - 1; at--;) {
        allowed = (allowed >> 8 | last_position) & table->by_byte[text[at]];
        if (allowed & 0xFF) words[at / 64] |= 1ull << at % 64, filled |= 1ull << at / 64;
    }
    return lw_list_bits(words, filled, 1, hits);
}

static const lw_kernel portable_kernel = {"portable", 4, probe_grams, match_windows};

const lw_kernel *lw_usable_kernel(int rank) {
#if defined(__x86_64__)
    /* VBMI2 also rules out the first processors with AVX-512, which lower their clock to run it. */
    int avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                 __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2");
    if (avx512 && lw_has_avx2() && rank-- == 0) return &lw_avx512_kernel;
    if (lw_has_avx2() && rank-- == 0) return &lw_avx2_kernel;
#elif defined(__aarch64__)
    if (rank-- == 0) return &lw_neon_kernel;
#endif
    return rank == 0 ? &portable_kernel : NULL;
}
