/* The AVX2 and AVX-512 kernels. */
#include "kernels.h"

#if defined(__x86_64__)

#define AVX512 __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512vl,avx512vbmi,avx512vbmi2")))

/* Hashing runs this many probes ahead of the look-ups, so that they never wait for it. */
#define AHEAD 64
#define PREFETCHED 2048 /* bytes ahead */

/* Single loads beat the gather instruction, which microcode slows on many processors. Two keys are read at once. */
LW_AVX2 LW_INLINE __m128i fetch_four(const uint32_t *words, const uint32_t *keys) {
    const uint64_t first = lw_load_word((const uint8_t *)keys), second = lw_load_word((const uint8_t *)(keys + 2));
    __m128i lanes = _mm_cvtsi32_si128((int)words[(uint32_t)first >> 16]);
    lanes = _mm_insert_epi32(lanes, (int)words[first >> 48], 1);
    lanes = _mm_insert_epi32(lanes, (int)words[(uint32_t)second >> 16], 2);
    return _mm_insert_epi32(lanes, (int)words[second >> 48], 3);
}

LW_AVX2 LW_INLINE __m256i fetch_eight(const uint32_t *words, const uint32_t *keys) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(fetch_four(words, keys)), fetch_four(words, keys + 4), 1);
}

LW_AVX2 LW_INLINE __m256i load_avx2(const uint8_t *text) { return _mm256_loadu_si256((const __m256i *)text); }

/* Four bytes from each of eight places that are `stride` apart. At a stride of eight, the middle pairs trade places. */
LW_AVX2 LW_INLINE __m256i load_lanes_avx2(const uint8_t *text, size_t stride) {
    if (stride == 4) return load_avx2(text);
    const __m256 first = _mm256_castsi256_ps(load_avx2(text)), second = _mm256_castsi256_ps(load_avx2(text + 32));
    return _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0x88));
}

/* Writes the keys of sixteen probes, and returns the bytes that they cover, ORed together. */
LW_AVX2 LW_INLINE __m256i hash_avx2(lw_bloom bloom, const uint8_t *text, uint32_t *keys, size_t stride) {
    const __m256i fold = _mm256_set1_epi8(LW_FOLD);
    __m256i any = _mm256_setzero_si256();
    for (size_t at = 0; at < 16 * stride; at += 64) __builtin_prefetch(text + at + PREFETCHED);
    for (int half = 0; half < 2; half++, text += 8 * stride, keys += 8) {
        __m256i first = load_lanes_avx2(text, stride) & fold, second = load_lanes_avx2(text + 1, stride) & fold;
        __m256i hash = _mm256_add_epi32(_mm256_mullo_epi32(first, _mm256_set1_epi32((int)bloom.multipliers.first)),
                                        _mm256_mullo_epi32(second, _mm256_set1_epi32((int)bloom.multipliers.second)));
        if (stride == 8) hash = _mm256_permute4x64_epi64(hash, 0xD8);
        any |= load_avx2(text) | load_avx2(text + 8 * stride - 32);
        _mm256_store_si256((__m256i *)keys, _mm256_srlv_epi32(hash, _mm256_set1_epi32(bloom.shift)));
    }
    return any;
}

LW_AVX2 LW_INLINE uint8_t look_up_avx2(lw_bloom bloom, const uint32_t *keys) {
    const __m256i five_bits = _mm256_set1_epi32(31), words = fetch_eight(bloom.words, keys);
    __m256i key = _mm256_load_si256((const __m256i *)keys);
    __m256i first = _mm256_sllv_epi32(words, key & five_bits);
    __m256i second = _mm256_sllv_epi32(words, _mm256_srli_epi32(key, LW_SECOND_BIT) & five_bits);
    return (uint8_t)_mm256_movemask_ps(_mm256_castsi256_ps(first & second));
}

LW_AVX2 LW_INLINE size_t grams_avx2(lw_bloom bloom, const uint8_t *text, size_t size, uint16_t *hits, int *ascii,
                                    size_t stride) {
    _Alignas(32) uint32_t keys[LW_CHUNK / 4];
    uint64_t words[LW_CHUNK / 256];
    const size_t probes = size / stride;
    __m256i any = _mm256_setzero_si256();
    words[(probes - 1) / 64] = 0;
    for (size_t i = 0; i < AHEAD && i < probes; i += 16) any |= hash_avx2(bloom, text + i * stride, keys + i, stride);
    for (size_t i = 0; i < probes; i += 16) {
        if (i + AHEAD < probes) any |= hash_avx2(bloom, text + (i + AHEAD) * stride, keys + i + AHEAD, stride);
        ((uint8_t *)words)[i / 8] = look_up_avx2(bloom, keys + i);
        ((uint8_t *)words)[i / 8 + 1] = look_up_avx2(bloom, keys + i + 8);
    }
    if (_mm256_movemask_epi8(any)) *ascii = 0;
    return lw_list_probes(words, size, (unsigned)stride, hits);
}

LW_AVX2 static size_t probe_avx2(const lw_bloom *bloom, const uint8_t *text, size_t size, uint16_t *hits, int *ascii) {
    return LW_FOR_STRIDE(grams_avx2, bloom, text, size, hits, ascii);
}

LW_AVX2 LW_INLINE uint32_t allowed_avx2(const __m256i *low, const __m256i *high, const uint8_t *text, int width) {
    const __m256i nibble = _mm256_set1_epi8(15);
    __m256i buckets = _mm256_set1_epi8(-1);
    for (int i = 0; i < width; i++) {
        __m256i bytes = load_avx2(text + i);
        buckets &= _mm256_shuffle_epi8(low[i], bytes & nibble) &
                   _mm256_shuffle_epi8(high[i], _mm256_srli_epi16(bytes, 4) & nibble);
    }
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(buckets, _mm256_setzero_si256()));
}

LW_AVX2 LW_INLINE size_t windows_avx2(const lw_window_table *table, const uint8_t *text, size_t size, uint16_t *hits,
                                      int width) {
    __m256i low[LW_WIDEST_WINDOW], high[LW_WIDEST_WINDOW];
    uint64_t words[LW_CHUNK / 64], filled = 0;
    for (int i = 0; i < width; i++) {
        low[i] = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table->by_low_nibble[i]));
        high[i] = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table->by_high_nibble[i]));
    }
    for (size_t word = 0; word < size / 64; word++, text += 64) {
        __builtin_prefetch(text + PREFETCHED);
        words[word] = allowed_avx2(low, high, text, width) | (uint64_t)allowed_avx2(low, high, text + 32, width) << 32;
        filled |= (uint64_t)(words[word] != 0) << word;
    }
    return lw_list_bits(words, filled, 1, hits);
}

LW_AVX2 static size_t match_avx2(const lw_window_table *table, const uint8_t *text, size_t size, uint16_t *hits) {
    return LW_FOR_WIDTH(windows_avx2, table, text, size, hits);
}

const lw_kernel lw_avx2_kernel = {"avx2", 1, probe_avx2, match_avx2};

/* Four bytes from each of sixteen places that are `stride` apart. */
AVX512 LW_INLINE __m512i load_lanes_avx512(const uint8_t *text, size_t stride) {
    if (stride == 4) return _mm512_loadu_si512(text);
    const __m512i even = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
    return _mm512_permutex2var_epi32(_mm512_loadu_si512(text), even, _mm512_loadu_si512(text + 64));
}

/* Like hash_avx2. */
AVX512 LW_INLINE __m512i hash_avx512(lw_bloom bloom, const uint8_t *text, uint32_t *keys, size_t stride) {
    const __m512i fold = _mm512_set1_epi8(LW_FOLD);
    for (size_t at = 0; at < 16 * stride; at += 64) __builtin_prefetch(text + at + PREFETCHED);
    __m512i first = load_lanes_avx512(text, stride) & fold, second = load_lanes_avx512(text + 1, stride) & fold;
    __m512i hash = _mm512_add_epi32(_mm512_mullo_epi32(first, _mm512_set1_epi32((int)bloom.multipliers.first)),
                                    _mm512_mullo_epi32(second, _mm512_set1_epi32((int)bloom.multipliers.second)));
    __m512i any = _mm512_loadu_si512(text) | _mm512_loadu_si512(text + 16 * stride - 64);
    _mm512_store_si512(keys, _mm512_srlv_epi32(hash, _mm512_set1_epi32(bloom.shift)));
    return any;
}

/* A rotation takes its count modulo 32, which saves masking it. */
AVX512 LW_INLINE uint16_t look_up_avx512(lw_bloom bloom, const uint32_t *keys) {
    __m512i words = _mm512_inserti64x4(_mm512_castsi256_si512(fetch_eight(bloom.words, keys)),
                                       fetch_eight(bloom.words, keys + 8), 1);
    __m512i key = _mm512_load_si512(keys);
    __m512i first = _mm512_rolv_epi32(words, key);
    __m512i second = _mm512_rolv_epi32(words, _mm512_srli_epi32(key, LW_SECOND_BIT));
    return _mm512_test_epi32_mask(first & second, _mm512_set1_epi32(INT32_MIN));
}

/* Lists the hits among 32 probes at once, with no branch. */
AVX512 LW_INLINE size_t list_avx512(const uint16_t *masks, size_t probes, uint16_t *hits, size_t stride) {
    static const uint16_t counting[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                          16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    __m512i offsets = _mm512_mullo_epi16(_mm512_loadu_si512(counting), _mm512_set1_epi16((short)stride));
    size_t count = 0;
    for (size_t i = 0; i < probes;
         i += 32, offsets = _mm512_add_epi16(offsets, _mm512_set1_epi16((short)(32 * stride)))) {
        uint32_t mask;
        memcpy(&mask, masks + i / 16, sizeof mask);
        _mm512_storeu_si512(hits + count, _mm512_mask_compress_epi16(offsets, mask, offsets));
        count += (size_t)__builtin_popcount(mask);
    }
    return count;
}

AVX512 LW_INLINE size_t grams_avx512(lw_bloom bloom, const uint8_t *text, size_t size, uint16_t *hits, int *ascii,
                                     size_t stride) {
    _Alignas(64) uint32_t keys[LW_CHUNK / 4];
    uint16_t masks[LW_CHUNK / 64 + 1];
    const size_t probes = size / stride;
    __m512i any = _mm512_setzero_si512();
    masks[probes / 16] = 0;
    for (size_t i = 0; i < AHEAD && i < probes; i += 16) any |= hash_avx512(bloom, text + i * stride, keys + i, stride);
    for (size_t i = 0; i < probes; i += 16) {
        if (i + AHEAD < probes) any |= hash_avx512(bloom, text + (i + AHEAD) * stride, keys + i + AHEAD, stride);
        masks[i / 16] = look_up_avx512(bloom, keys + i);
    }
    if (_mm512_movepi8_mask(any)) *ascii = 0;
    return list_avx512(masks, probes, hits, stride);
}

AVX512 static size_t probe_avx512(const lw_bloom *bloom, const uint8_t *text, size_t size, uint16_t *hits, int *ascii) {
    return LW_FOR_STRIDE(grams_avx512, bloom, text, size, hits, ascii);
}

AVX512 LW_INLINE size_t windows_avx512(const lw_window_table *table, const uint8_t *text, size_t size, uint16_t *hits,
                                       int width) {
    __m512i first[LW_WIDEST_WINDOW], second[LW_WIDEST_WINDOW];
    uint64_t words[LW_CHUNK / 64], filled = 0;
    for (int i = 0; i < width; i++) {
        first[i] = _mm512_loadu_si512(table->by_seven_bits[i]);
        second[i] = _mm512_loadu_si512(table->by_seven_bits[i] + 64);
    }
    for (size_t word = 0; word < size / 64; word++, text += 64) {
        __builtin_prefetch(text + PREFETCHED);
        __m512i buckets = _mm512_set1_epi8(-1);
        for (int i = 0; i < width; i++)
            buckets &= _mm512_permutex2var_epi8(first[i], _mm512_loadu_si512(text + i), second[i]);
        words[word] = _mm512_test_epi8_mask(buckets, buckets);
        filled |= (uint64_t)(words[word] != 0) << word;
    }
    return lw_list_bits(words, filled, 1, hits);
}

AVX512 static size_t match_avx512(const lw_window_table *table, const uint8_t *text, size_t size, uint16_t *hits) {
    return LW_FOR_WIDTH(windows_avx512, table, text, size, hits);
}

const lw_kernel lw_avx512_kernel = {"avx512", 1, probe_avx512, match_avx512};

#endif
