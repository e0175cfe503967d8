/* The two loops that read every byte, once for each instruction set. They only list places that deserve a look. */
#ifndef LW_KERNELS_H
#define LW_KERNELS_H

#include "bytes.h"

#define LW_CHUNK 4096 /* the most that one call reads: its hashes and text stay in the first-level cache */
#define LW_VECTOR 128 /* a call's size is a multiple of this */
#define LW_MARGIN 128 /* readable bytes on either side of a call's text, and spare room in its list of hits */

/* A gram is five bytes of text, or four, less their letter case and high bit. */
#define LW_FOLD 0x5F

typedef struct {
    uint32_t first, second; /* the second is 0 for grams of four bytes */
} lw_multipliers;

/* A gram's key is the top bits of its hash. The key's upper half picks a word, and its lower half two bits of that. */
typedef struct {
    uint32_t *words;
    lw_multipliers multipliers;
    int shift;  /* from a hash to its key */
    int sparse; /* only the gram at every eighth byte is to be tried */
} lw_bloom;

#define LW_SECOND_BIT 11

/* Hashes bytes 0-3 and bytes 1-4, each of which is one vector load away. */
LW_INLINE uint32_t lw_hash(uint64_t folded, lw_multipliers by) {
    return (uint32_t)folded * by.first + (uint32_t)(folded >> 8) * by.second;
}

LW_INLINE uint32_t lw_bloom_bits(uint32_t key) {
    return 0x80000000u >> (key & 31) | 0x80000000u >> (key >> LW_SECOND_BIT & 31);
}

LW_INLINE uint64_t lw_load_word(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

LW_INLINE uint64_t lw_load_folded(const uint8_t *at) { return lw_load_word(at) & LW_FOLD * 0x0101010101010101ull; }

/* A window is a few neighbouring positions of a short literal. Windows are shared out among eight buckets, and each
   table says, with one bit for each bucket, which of them allow a byte at a position. */
enum { LW_BUCKETS = 8, LW_NARROWEST_WINDOW = 2, LW_WIDEST_WINDOW = 6 };

typedef struct {
    int width;
    uint64_t by_byte[256]; /* a byte for each position; this one is exact, and the others may allow more */
    uint8_t by_seven_bits[LW_WIDEST_WINDOW][128];
    uint8_t by_low_nibble[LW_WIDEST_WINDOW][16], by_high_nibble[LW_WIDEST_WINDOW][16];
} lw_window_table;

/* Both loops write offsets into `hits`, in order, and return how many. */
typedef struct {
    const char *name;
    int window_penalty; /* 1, or more if its windows are slow beside its probes */
    /* Tries the gram at every fourth or eighth byte. Clears `ascii` unless the text is all ASCII, which comes almost
     * free. */
    size_t (*probe_grams)(const lw_bloom *bloom, const uint8_t *text, size_t size, uint16_t *hits, int *ascii);
    /* Tries the window at every byte. */
    size_t (*match_windows)(const lw_window_table *table, const uint8_t *text, size_t size, uint16_t *hits);
} lw_kernel;

extern const lw_kernel lw_avx512_kernel, lw_avx2_kernel, lw_neon_kernel;

/* The kernels that this processor can run, fastest first, then NULL. */
const lw_kernel *lw_usable_kernel(int rank);

/* Lists `scale` times the place of each set bit. `filled` has a bit for each word that is not zero. */
LW_INLINE size_t lw_list_bits(const uint64_t *words, uint64_t filled, unsigned scale, uint16_t *hits) {
    size_t count = 0;
    for (; filled; filled &= filled - 1) {
        unsigned word = (unsigned)__builtin_ctzll(filled);
        uint64_t bits = words[word];
        do { /* a few at a time, since a branch on each bit would be mispredicted */
            for (int i = 0; i < 3; i++, bits &= bits - 1) {
                hits[count] = (uint16_t)(scale * (64 * word + (unsigned)__builtin_ctzll(bits | 1ull << 63)));
                count += bits != 0;
            }
        } while (bits);
    }
    return count;
}

LW_INLINE size_t lw_list_probes(const uint64_t *words, size_t size, unsigned stride, uint16_t *hits) {
    uint64_t filled = 0;
    for (size_t word = 0; 64 * stride * word < size; word++) filled |= (uint64_t)(words[word] != 0) << word;
    return lw_list_bits(words, filled, stride, hits);
}

/* Calls `loop` with a constant stride. */
#define LW_FOR_STRIDE(loop, bloom, ...)                                                                                \
    ((bloom)->sparse ? loop(*(bloom), __VA_ARGS__, 8) : loop(*(bloom), __VA_ARGS__, 4))

/* Calls `loop` with a constant width, so that each width is unrolled with its tables in registers. */
#define LW_FOR_WIDTH(loop, table, ...)                                                                                 \
    ((table)->width == 2   ? loop(table, __VA_ARGS__, 2)                                                               \
     : (table)->width == 3 ? loop(table, __VA_ARGS__, 3)                                                               \
     : (table)->width == 4 ? loop(table, __VA_ARGS__, 4)                                                               \
     : (table)->width == 5 ? loop(table, __VA_ARGS__, 5)                                                               \
                           : loop(table, __VA_ARGS__, 6))

#endif
