/* Builds the tables for long literals: for each literal and each alignment, the gram that the text holds least. */
#include "build.h"

#include <math.h>
#include <stdlib.h>

#define MOST_SPELLINGS 640     /* of one gram: any byte times a digit */
#define MOST_KEY_SPELLINGS 160 /* of a key in the sieve */
#define COUNT_BITS 18
#define HASHES_TRIED 6

/* Costs are given as the frequency, for each byte of text, of a gram that would cost as much. */
#define COST_OF_SPELLING 5e-6f  /* each one fills the tables a little */
#define COST_OF_WORD 2e-5f      /* a gram within one word is far likelier than its letters suggest */
#define LETTERS_BOOST 100       /* and so, by this factor, is any gram of a message */
#define PAST_THE_SIEVE 4        /* how much dearer a gram is when the sieve lets it through */
#define WEIGHT_OF_LITERALS 2e5f /* the literals count as a sample of this size */

/* A gram or the hash of a key, with the literal that it leads to. */
typedef struct {
    uint64_t bytes;
    lw_entry entry;
} spelling;

typedef struct {
    spelling *items;
    size_t count, capacity;
} spelling_list;

typedef struct {
    const lw_build *build;
    int width;
    uint8_t *counts; /* of the grams in the sample, by hash */
    float counted;
    spelling_list grams, keys;
    /* Of the literal in hand. A gram may hang over either end by one byte, so position i of the literal is at i + 1. */
    const lw_symbol *spread[LW_LONGEST_LITERAL + 2];
    float frequencies[LW_LONGEST_LITERAL + 2]; /* of the gram at each place, or negative if not yet known */
    uint8_t first_spelling[LW_LONGEST_LITERAL + 2 + 8];
    uint8_t fixed[LW_LONGEST_LITERAL + 3]; /* how many places from each on have only that spelling */
    int length;
} planner;

int lw_widest_stride(const lw_byte_set *sets, const uint16_t *symbols, int length) {
    int choices[LW_LONGEST_LITERAL + 2], exact = 0;
    for (int i = 0; i < length; i++)
        if ((exact = symbols[i] < 256 ? exact + 1 : 0) == 12) return 8;
    choices[0] = choices[length + 1] = 64;
    for (int i = 0; i < length; i++) {
        lw_symbol symbol;
        lw_describe_symbol(sets, symbols[i], &symbol);
        choices[i + 1] = symbol.folded_count;
    }
    for (int stride = 8; stride >= 2; stride /= 2) {
        int width = lw_gram_bytes(stride), covered = 0;
        for (int at = 0; at + width <= length + 2; at++) {
            long spellings = 1;
            for (int i = 0; i < width; i++) spellings *= choices[at + i];
            if (spellings <= MOST_SPELLINGS) covered |= 1 << at % stride;
        }
        if (covered == (1 << stride) - 1) return stride;
    }
    return 0;
}

LW_INLINE long count_spellings(const planner *p, int at, int width) {
    long spellings = 1;
    if (p->fixed[at] >= width) return 1;
    for (int i = 0; i < width; i++) spellings *= p->spread[at + i]->folded_count;
    return spellings;
}

/* Writes every way to spell the bytes at `at`, of which there must be no more than MOST_SPELLINGS. */
LW_INLINE size_t spell(const planner *p, int at, int width, uint64_t *spellings) {
    size_t count = 1;
    spellings[0] = lw_load_word(p->first_spelling + at) << (64 - 8 * width) >> (64 - 8 * width);
    for (int i = p->fixed[at]; i < width; i++) {
        const lw_symbol *symbol = p->spread[at + i];
        for (size_t choice = 1; choice < (size_t)symbol->folded_count; choice++)
            for (size_t k = 0; k < count; k++)
                spellings[choice * count + k] = spellings[k] ^ (uint64_t)(symbol->folded[0] ^ symbol->folded[choice])
                                                                   << 8 * i;
        count *= (size_t)symbol->folded_count;
    }
    return count;
}

static lw_multipliers multipliers(const planner *p, uint32_t choice) {
    return (lw_multipliers){0x9E3779B1u + choice * 0x3C6EF372u, p->width == 4 ? 0 : 0x85EBCA6Bu};
}

static uint8_t *count_of(const planner *p, uint64_t gram) {
    return &p->counts[lw_hash(gram, multipliers(p, 0)) >> (32 - COUNT_BITS)];
}

static void count_gram(planner *p, uint64_t gram) {
    uint8_t *count = count_of(p, gram);
    *count += *count < UINT8_MAX;
}

/* Returns 0 for a literal that is not for the grams, or that nothing can match. */
static int take_literal(planner *p, const lw_literal *literal) {
    int possible = 1;
    if (literal->stride < p->build->stride) return 0;
    p->length = literal->length + 2;
    p->fixed[p->length] = 0;
    for (int at = p->length; at--;) {
        const lw_symbol *symbol = p->spread[at] = lw_symbol_at(p->build, literal, at - 1);
        p->frequencies[at] = -1;
        p->first_spelling[at] = symbol->folded[0];
        p->fixed[at] = symbol->folded_count == 1 ? p->fixed[at + 1] + 1 : 0;
        possible &= symbol->folded_count > 0;
    }
    return possible;
}

/* The literals count as text too: what many of them say, logs tend to say, and before any text it is all we have. */
static void count_grams(planner *p) {
    const lw_recipe *recipe = p->build->recipe;
    for (size_t at = 0; at < recipe->sample->size; at++) count_gram(p, lw_load_folded(recipe->sample->text + at));
    p->counted = (float)recipe->sample->size + WEIGHT_OF_LITERALS;
    for (size_t i = 0; i < p->build->literal_count; i++) {
        if (!take_literal(p, &p->build->literals[i])) continue;
        for (int at = 1; at < p->length; at++)
            if (p->fixed[at] >= p->width) count_gram(p, lw_load_word(p->first_spelling + at));
    }
}

/* Per byte of text. The letters' chances tell apart the many grams that the sample does not hold. */
static float estimate_frequency(const planner *p, int at) {
    uint64_t spellings[MOST_SPELLINGS];
    float by_letters = LETTERS_BOOST;
    unsigned seen = 0, in_word = 1;
    for (int i = 0; i < p->width; i++) by_letters *= p->spread[at + i]->folded_chance;
    for (int i = 1; i < p->width - 1; i++) in_word &= (uint8_t)(p->first_spelling[at + i] - 'A') < 26;
    for (size_t i = spell(p, at, p->width, spellings); i--;) seen += *count_of(p, spellings[i]);
    return by_letters + COST_OF_WORD * (float)in_word + (float)seen / p->counted;
}

LW_INLINE float gram_frequency(planner *p, int at) {
    if (p->frequencies[at] < 0) p->frequencies[at] = estimate_frequency(p, at);
    return p->frequencies[at];
}

/* The bytes round a gram that the sieve will check: eight, or if neither side has them, the gram alone. */
typedef struct {
    int kind, at, width;
    float cost;
} sieve_key;

LW_INLINE sieve_key choose_key(planner *p, int at) {
    sieve_key best = {LW_GRAM_ALONE, at, p->width, PAST_THE_SIEVE * gram_frequency(p, at)};
    for (int kind = LW_GRAM_AND_AFTER; kind <= LW_GRAM_AND_BEFORE; kind++) {
        int from = kind == LW_GRAM_AND_AFTER ? at : at + p->width - 8;
        if (from < 0 || from + 8 > p->length) continue;
        long spellings = count_spellings(p, from, 8);
        float cost = COST_OF_SPELLING / 2 * (float)spellings;
        if (spellings > MOST_KEY_SPELLINGS || cost >= best.cost) continue;
        /* Eight bytes are somewhat rarer than the rarer of the grams at their ends. */
        float first = gram_frequency(p, from), last = gram_frequency(p, from + 8 - p->width);
        cost += PAST_THE_SIEVE * (first < last ? first : last) / 2;
        if (cost < best.cost) best = (sieve_key){kind, from, 8, cost};
    }
    return best;
}

static int reserve(spelling_list *list) {
    if (list->count + MOST_SPELLINGS <= list->capacity) return 0;
    size_t capacity = 2 * list->capacity + MOST_SPELLINGS;
    spelling *items = realloc(list->items, capacity * sizeof *items);
    if (!items) return -1;
    *list = (spelling_list){items, list->count, capacity};
    return 0;
}

static int add_gram(planner *p, uint32_t literal, int at, sieve_key key) {
    uint64_t spellings[MOST_SPELLINGS];
    if (reserve(&p->grams) || reserve(&p->keys)) return -1;
    const lw_entry entry = lw_entry_at(p->build->literals, literal, 1 - at);
    for (size_t i = spell(p, at, p->width, spellings); i--;)
        p->grams.items[p->grams.count++] = (spelling){spellings[i], entry};
    for (size_t i = spell(p, key.at, key.width, spellings); i--;)
        p->keys.items[p->keys.count++] = (spelling){lw_sieve_hash(spellings[i], key.kind), entry};
    return 0;
}

static int plan_literal(planner *p, uint32_t literal) {
    const int stride = p->build->stride;
    for (int alignment = 0; alignment < stride; alignment++) {
        int best = 0;
        float least = INFINITY;
        sieve_key best_key = {0};
        /* A gram that hangs over the start comes last, when it is seldom worth spelling out. */
        const int places = (p->length - p->width - alignment) / stride + 1;
        for (int place = 1; place <= places; place++) {
            int at = alignment + (place < places ? place * stride : 0);
            long spellings = count_spellings(p, at, p->width);
            float cost = COST_OF_SPELLING * (float)spellings;
            if (spellings > MOST_SPELLINGS || cost >= least || (cost += gram_frequency(p, at)) >= least) continue;
            sieve_key key = choose_key(p, at);
            if ((cost += key.cost) < least) best = at, least = cost, best_key = key;
        }
        if (add_gram(p, literal, best, best_key)) return -1;
    }
    return 0;
}

static int bits_for(size_t count, int most) {
    int bits = 11;
    while (bits < most && (size_t)1 << bits < count) bits++;
    return bits;
}

static void fill_bloom(lw_bloom *bloom, const planner *p, uint32_t choice) {
    bloom->multipliers = multipliers(p, choice);
    memset(bloom->words, 0, sizeof *bloom->words << (16 - bloom->shift));
    for (size_t i = 0; i < p->grams.count; i++) {
        const uint32_t key = lw_hash(p->grams.items[i].bytes, bloom->multipliers) >> bloom->shift;
        bloom->words[key >> 16] |= lw_bloom_bits(key);
    }
}

static size_t hits_on_sample(const lw_bloom *bloom, const lw_build *build) {
    const lw_sample *sample = build->recipe->sample;
    uint16_t hits[LW_CHUNK / 4 + LW_MARGIN];
    size_t count = 0;
    int ascii;
    for (size_t at = 0; at + LW_CHUNK <= sample->size; at += LW_CHUNK)
        count += build->kernel->probe_grams(bloom, sample->text + at, LW_CHUNK, hits, &ascii);
    return count;
}

/* A few grams, such as five spaces, make up much of a log. If one hits by chance, another hash is the cure. */
static int make_bloom(lw_grams *grams, const planner *p) {
    lw_bloom *bloom = &grams->bloom;
    const size_t sampled = p->build->recipe->sample->size;
    const int bits = bits_for(p->grams.count, 16);
    uint32_t best = 0;
    size_t fewest = SIZE_MAX;
    *bloom =
        (lw_bloom){.words = malloc(sizeof *bloom->words << bits), .shift = 16 - bits, .sparse = p->build->stride == 8};
    if (!bloom->words) return -1;
    for (uint32_t choice = 0; sampled && choice < HASHES_TRIED; choice++) {
        fill_bloom(bloom, p, choice);
        const size_t hits = hits_on_sample(bloom, p->build);
        if (hits < fewest) best = choice, fewest = hits;
    }
    fill_bloom(bloom, p, best);
    grams->hit_rate = sampled ? (float)fewest / (float)sampled : 0;
    return 0;
}

static int make_sieve(lw_grams *grams, const spelling_list *keys) {
    const int bits = bits_for(keys->count / 2, 20), shift = grams->sieve_shift = 32 - bits;
    lw_sieve_slot *sieve = grams->sieve = calloc(((size_t)1 << bits) + 1, sizeof *sieve);
    if (!sieve || !(grams->entries = calloc(keys->count + LW_ENTRIES_AT_ONCE, sizeof *grams->entries))) return -1;
    for (const spelling *key = keys->items; key < keys->items + keys->count; key++) {
        sieve[key->bytes >> shift].bits |= lw_sieve_bits((uint32_t)key->bytes);
        sieve[key->bytes >> shift].first_entry++;
    }
    for (size_t slot = 0; slot < (size_t)1 << bits; slot++) sieve[slot + 1].first_entry += sieve[slot].first_entry;
    for (const spelling *key = keys->items; key < keys->items + keys->count; key++)
        grams->entries[--sieve[key->bytes >> shift].first_entry] = key->entry;
    return 0;
}

int lw_build_grams(lw_grams *grams, const lw_build *build) {
    planner p = {
        .build = build,
        .width = lw_gram_bytes(build->stride),
        .counts = calloc(1 << COUNT_BITS, sizeof *p.counts),
    };
    int status = p.counts ? 0 : -1;
    if (!status) count_grams(&p);
    for (uint32_t i = 0; !status && i < build->literal_count; i++)
        if (take_literal(&p, &build->literals[i])) status = plan_literal(&p, i);
    if (!status && p.grams.count) {
        grams->stride = build->stride;
        status = make_bloom(grams, &p) | make_sieve(grams, &p.keys);
    }
    free(p.counts);
    free(p.grams.items);
    free(p.keys.items);
    return status;
}
