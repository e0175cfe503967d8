/* The NEON kernel, for 64-bit Arm. */
#include "kernels.h"

#if defined(__aarch64__)

#include <arm_neon.h>

/* One bit for each of 64 lanes that are all ones or all zeros. */
LW_INLINE uint64_t lane_bits(const uint8x16_t lanes[4]) {
    const uint8x16_t places = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t sums =
        vpaddq_u8(vpaddq_u8(lanes[0] & places, lanes[1] & places), vpaddq_u8(lanes[2] & places, lanes[3] & places));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

/* Four bytes from each of four places that are `stride` apart. */
LW_INLINE uint32x4_t load_lanes(const uint8_t *text, size_t stride) {
    const uint32x4_t first = vreinterpretq_u32_u8(vld1q_u8(text));
    return stride == 4 ? first : vuzp1q_u32(first, vreinterpretq_u32_u8(vld1q_u8(text + 16)));
}

LW_INLINE uint32x4_t shift_by_key(uint32x4_t words, uint32x4_t key) {
    return vshlq_u32(words, vreinterpretq_s32_u32(key & vdupq_n_u32(31)));
}

LW_INLINE size_t probe(const lw_bloom bloom, const uint8_t *text, size_t size, uint16_t *hits, int *ascii,
                       size_t stride) {
    const uint32x4_t fold = vdupq_n_u32(LW_FOLD * 0x01010101u), places = {1, 2, 4, 8};
    uint32_t keys[LW_CHUNK / 4], fetched[LW_CHUNK / 4];
    uint64_t words[LW_CHUNK / 256] = {0};
    uint8x16_t any = vdupq_n_u8(0);
    for (size_t at = 0; at < size; at += 4 * stride) {
        uint32x4_t first = load_lanes(text + at, stride), second = load_lanes(text + at + 1, stride);
        uint32x4_t hash =
            vmlaq_n_u32(vmulq_n_u32(first & fold, bloom.multipliers.first), second & fold, bloom.multipliers.second);
        vst1q_u32(keys + at / stride, vshlq_u32(hash, vdupq_n_s32(-bloom.shift)));
        any |= vld1q_u8(text + at) | vld1q_u8(text + at + 4 * stride - 16);
    }
    for (size_t i = 0; i < size / stride; i++) fetched[i] = bloom.words[keys[i] >> 16];
    for (size_t i = 0; i < size / stride; i += 4) {
        uint32x4_t key = vld1q_u32(keys + i), word = vld1q_u32(fetched + i);
        uint32x4_t both = shift_by_key(word, key) & shift_by_key(word, key >> LW_SECOND_BIT);
        words[i / 64] |= (uint64_t)vaddvq_u32(vcltzq_s32(vreinterpretq_s32_u32(both)) & places) << i % 64;
    }
    if (vmaxvq_u8(any) >= 0x80) *ascii = 0;
    return lw_list_probes(words, size, (unsigned)stride, hits);
}

static size_t probe_grams(const lw_bloom *bloom, const uint8_t *text, size_t size, uint16_t *hits, int *ascii) {
    return LW_FOR_STRIDE(probe, bloom, text, size, hits, ascii);
}

LW_INLINE size_t windows(const lw_window_table *table, const uint8_t *text, size_t size, uint16_t *hits, int width) {
    uint8x16_t low[LW_WIDEST_WINDOW], high[LW_WIDEST_WINDOW], allowed[4];
    uint64_t words[LW_CHUNK / 64], filled = 0;
    for (int i = 0; i < width; i++)
        low[i] = vld1q_u8(table->by_low_nibble[i]), high[i] = vld1q_u8(table->by_high_nibble[i]);
    for (size_t word = 0; word < size / 64; word++) {
        for (int quarter = 0; quarter < 4; quarter++, text += 16) {
            uint8x16_t buckets = vdupq_n_u8(0xFF);
            for (int i = 0; i < width; i++) {
                uint8x16_t bytes = vld1q_u8(text + i);
                buckets &= vqtbl1q_u8(low[i], bytes & vdupq_n_u8(15)) & vqtbl1q_u8(high[i], vshrq_n_u8(bytes, 4));
            }
            allowed[quarter] = vtstq_u8(buckets, buckets);
        }
        words[word] = lane_bits(allowed);
        filled |= (uint64_t)(words[word] != 0) << word;
    }
    return lw_list_bits(words, filled, 1, hits);
}

static size_t match_windows(const lw_window_table *table, const uint8_t *text, size_t size, uint16_t *hits) {
    return LW_FOR_WIDTH(windows, table, text, size, hits);
}

const lw_kernel lw_neon_kernel = {"neon", 1, probe_grams, match_windows};

#endif
