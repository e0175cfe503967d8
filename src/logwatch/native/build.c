/* Builds a filter from literals and a sample of the text, sharing the literals out between grams and windows. */
#include "build.h"

#include <math.h>
#include <stdlib.h>

/* In cycles for each byte of text. */
#define COST_OF_PROBE 1.6f
#define COST_OF_WINDOWS 0.15f
#define COST_OF_EACH_WINDOW 0.012f
#define COST_OF_WIDE_LITERAL 1e-4f /* a stride of eight has less choice of grams, and needs twice as many */

#define NO_GRAMS 16                 /* as a stride, which no literal allows */
#define WEIGHT_OF_GUESS 16384       /* the first guess at the bytes' chances counts as a sample of this size */
#define LONGEST_HISTORY (256 << 20) /* older text fades from the sample */

/* Reservoir sampling: the more text there has been, the more rarely a new piece displaces an old one. */
void lw_sample_take(lw_sample *sample, const uint8_t *text, size_t size) {
    size_t at = sample->to_skip;
    for (; at + LW_PIECE <= size; at += LW_PIECE + (sample->random >> 32) % (2 * sample->history / LW_PIECES + 1)) {
        sample->random = sample->random * 6364136223846793005ull + 1442695040888963407ull;
        int full = sample->size == LW_PIECES * LW_PIECE;
        memcpy(sample->text + (full ? (sample->random >> 52) % LW_PIECES * LW_PIECE : sample->size), text + at, LW_PIECE);
        sample->size += full ? 0 : LW_PIECE;
        if (sample->history < at) sample->history = at;
    }
    sample->to_skip = at > size ? at - size : 0;
    sample->history = sample->history + size < LONGEST_HISTORY ? sample->history + size : LONGEST_HISTORY;
}

void lw_describe_symbol(const lw_byte_set *sets, uint16_t number, lw_symbol *symbol) {
    uint8_t seen[LW_FOLD + 1] = {0};
    *symbol = (lw_symbol){.always_set = 0xFF, .always_clear = 0xFF};
    if (number < 256)
        symbol->members.bits[number >> 3] = (uint8_t)(1 << (number & 7));
    else
        symbol->members = sets[number - 256];
    LW_EACH_MEMBER(byte, &symbol->members) {
        symbol->always_set &= byte, symbol->always_clear &= (uint8_t)~byte;
        if (!seen[byte & LW_FOLD]++) symbol->folded[symbol->folded_count++] = byte & LW_FOLD;
    }
}

static void weigh_symbol(const lw_build *build, lw_symbol *symbol) {
    LW_EACH_MEMBER(byte, &symbol->members) symbol->chance += build->byte_chances[byte];
    for (int i = 0; i < symbol->folded_count; i++)
        symbol->folded_chance += build->byte_chances[symbol->folded[i]] + build->byte_chances[symbol->folded[i] | 0x20];
}

static int describe_symbols(lw_build *build) {
    const lw_recipe *recipe = build->recipe;
    uint32_t counts[256] = {0};
    for (size_t at = 0; at < recipe->sample->size; at++) counts[recipe->sample->text[at]]++;
    for (int byte = 0; byte < 256; byte++)
        build->byte_chances[byte] = ((float)counts[byte] + WEIGHT_OF_GUESS * recipe->byte_chances[byte]) /
                                    (float)(recipe->sample->size + WEIGHT_OF_GUESS);
    if (!(build->symbols = malloc((256 + recipe->set_count) * sizeof *build->symbols))) return -1;
    for (size_t number = 0; number < 256 + recipe->set_count; number++) {
        lw_describe_symbol(recipe->sets, (uint16_t)number, &build->symbols[number]);
        weigh_symbol(build, &build->symbols[number]);
    }
    lw_byte_set every_byte;
    memset(&every_byte, 0xFF, sizeof every_byte);
    lw_describe_symbol(&every_byte, 256, &build->any_byte);
    weigh_symbol(build, &build->any_byte);
    return 0;
}

static int mask_symbols(lw_masked_symbols *masked, const lw_build *build) {
    const size_t count = build->recipe->symbol_count;
    if (!(masked->values = calloc(2 * count + 1, 1))) return -1;
    masked->masks = masked->values + count;
    for (const lw_literal *literal = build->literals; literal < build->literals + build->literal_count; literal++) {
        for (uint32_t at = literal->first_symbol; at < literal->first_symbol + literal->length; at++) {
            const lw_symbol *symbol = &build->symbols[build->recipe->symbols[at]];
            masked->values[at] = symbol->always_set;
            masked->masks[at] = symbol->always_set | symbol->always_clear;
        }
    }
    return 0;
}

/* A wider stride takes fewer probes, and leaves more literals to the windows. */
static int choose_stride(const lw_build *build) {
    int best = 0;
    float least = INFINITY;
    for (int stride = 2; stride <= NO_GRAMS; stride *= 2) {
        size_t left = 0;
        for (size_t i = 0; i < build->literal_count; i++) left += build->literals[i].stride < stride;
        float cost = left ? COST_OF_WINDOWS + COST_OF_EACH_WINDOW * (float)left : 0;
        if (stride < NO_GRAMS) cost += COST_OF_PROBE / (float)stride;
        if (stride == 8) cost += COST_OF_WIDE_LITERAL * (float)build->literal_count;
        if (cost < least) best = stride, least = cost;
    }
    return best;
}

int lw_filter_build(lw_filter *filter, const lw_recipe *recipe) {
    lw_build build = {.recipe = recipe, .literals = filter->literals, .literal_count = filter->literal_count};
    build.stride = choose_stride(&build);
    int failed = describe_symbols(&build) || mask_symbols(&filter->symbols, &build) ||
                 (build.stride != NO_GRAMS && lw_build_grams(&filter->grams, &build)) || lw_build_windows(filter, &build);
    free(build.symbols);
    return -failed;
}

void lw_filter_free(lw_filter *filter) {
    free(filter->symbols.values);
    free(filter->grams.bloom.words);
    free(filter->grams.sieve);
    free(filter->grams.entries);
    for (size_t pass = 0; pass < filter->pass_count; pass++) free(filter->passes[pass].windows);
    free(filter->passes);
}
