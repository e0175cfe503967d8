/* What the parts of lw_filter_build share. */
#ifndef LW_BUILD_H
#define LW_BUILD_H

#include "prefilter.h"

/* What one position of a literal allows. */
typedef struct {
    lw_byte_set members;
    uint8_t folded[64]; /* the members as a gram sees them, each once */
    int folded_count;
    float chance, folded_chance;
    uint8_t always_set, always_clear; /* the bits on which all the members agree */
} lw_symbol;

typedef struct {
    const lw_recipe *recipe;
    const lw_kernel *kernel;
    const lw_literal *literals;
    size_t literal_count;
    float byte_chances[256];
    lw_symbol *symbols, any_byte;
    int stride; /* literals that allow it go to the grams, and the others to the windows */
} lw_build;

LW_INLINE const lw_symbol *lw_symbol_at(const lw_build *build, const lw_literal *literal, int position) {
    if (position < 0 || position >= literal->length) return &build->any_byte;
    return &build->symbols[build->recipe->symbols[literal->first_symbol + (uint32_t)position]];
}

/* The first member from `byte` on, or 256. */
LW_INLINE int lw_next_member(const lw_byte_set *set, int byte) {
    for (; byte < 256; byte = (byte | 63) + 1) {
        uint64_t rest = lw_load_word(set->bits + byte / 64 * 8) >> byte % 64;
        if (rest) return byte + __builtin_ctzll(rest);
    }
    return 256;
}

#define LW_EACH_MEMBER(byte, set)                                                                                      \
    for (int byte = lw_next_member(set, 0); byte < 256; byte = lw_next_member(set, byte + 1))

/* Fills in all but the chances. */
void lw_describe_symbol(const lw_byte_set *sets, uint16_t number, lw_symbol *symbol);

/* These return 0, or -1 when out of memory. */
int lw_build_grams(lw_grams *grams, const lw_build *build);
int lw_build_windows(lw_filter *filter, const lw_build *build);

LW_INLINE lw_entry lw_entry_at(const lw_literal *literals, uint32_t literal, int start) {
    const int length = literals[literal].length;
    return (lw_entry){literal, (int16_t)start, (int16_t)(length > LW_STRETCH ? start + length - LW_STRETCH : start)};
}

/* Which bytes round a gram its key in the sieve covers. */
enum { LW_GRAM_ALONE, LW_GRAM_AND_AFTER, LW_GRAM_AND_BEFORE, LW_KINDS_OF_KEY };

LW_INLINE int lw_gram_bytes(int stride) { return stride == 2 ? 4 : 5; }

LW_INLINE uint32_t lw_sieve_hash(uint64_t key, int kind) {
    return (uint32_t)((key + (uint64_t)kind * 0x80) * 0x9E3779B97F4A7C15ull >> 32);
}

LW_INLINE uint32_t lw_sieve_bits(uint32_t hash) { return 1u << (hash >> 5 & 31) | 1u << (hash & 31); }

LW_INLINE uint32_t lw_has_sieve_bits(uint32_t bits, uint32_t hash) {
    return bits >> (hash >> 5 & 31) & bits >> (hash & 31) & 1;
}

#endif
