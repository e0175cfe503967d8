/* Builds a filter from literals and a sample of the text, sharing the literals out between grams and windows. */
#include "build.h"

#include <stdlib.h>

/* In cycles for each byte of text. */
#define COST_OF_PROBE 1.6f
#define COST_OF_WINDOWS 0.15f
#define COST_OF_EACH_WINDOW 0.012f
#define COST_OF_POOR_GRAMS 2e-4f /* of a literal: at a stride of two they are shorter, and at eight more are needed */
#define COST_OF_TRUE_HIT 50      /* in cycles */

#define MOST_WINDOWS_TRIED 48
#define NO_GRAMS 16                 /* as a stride, which no literal allows */
#define WEIGHT_OF_GUESS 16384       /* the first guess at the bytes' chances counts as a sample of this size */
#define LONGEST_HISTORY (256 << 20) /* older text fades from the sample */

/* Reservoir sampling: the more text there has been, the more rarely a new piece displaces an old one. */
void lw_sample_take(lw_sample *sample, const uint8_t *text, size_t size) {
    size_t at = sample->to_skip;
    for (; at + LW_PIECE <= size; at += LW_PIECE + (sample->random >> 32) % (2 * sample->history / LW_PIECES + 1)) {
        sample->random = sample->random * 6364136223846793005ull + 1442695040888963407ull;
        int full = sample->size == LW_PIECES * LW_PIECE;
        memcpy(sample->text + (full ? (sample->random >> 52) % LW_PIECES * LW_PIECE : sample->size), text + at,
               LW_PIECE);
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
    LW_EACH_MEMBER (byte, &symbol->members) {
        symbol->always_set &= byte, symbol->always_clear &= (uint8_t)~byte;
        if (!seen[byte & LW_FOLD]++) symbol->folded[symbol->folded_count++] = byte & LW_FOLD;
    }
}

static void weigh_symbol(const lw_build *build, lw_symbol *symbol) {
    LW_EACH_MEMBER (byte, &symbol->members) symbol->chance += build->byte_chances[byte];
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

static lw_stretch make_stretch(const lw_build *build, const lw_literal *literal, int at) {
    uint8_t value[LW_STRETCH], mask[LW_STRETCH];
    for (int i = 0; i < LW_STRETCH; i++) {
        const lw_symbol *symbol = lw_symbol_at(build, literal, at + i);
        value[i] = symbol->always_set, mask[i] = symbol->always_set | symbol->always_clear;
    }
    return (lw_stretch){lw_load(value), lw_load(mask)};
}

static int make_stretches(lw_filter *filter, const lw_build *build) {
    const size_t pair = 2 * sizeof(lw_stretch);
    filter->stretches = malloc((build->recipe->symbol_count / LW_STRETCH + 1) * sizeof(lw_stretch));
    filter->ends = aligned_alloc(pair, (build->literal_count + 1) * pair);
    if (!filter->stretches || !filter->ends) return -1;
    for (uint32_t i = 0; i < build->literal_count; i++) {
        const lw_literal *literal = &build->literals[i];
        lw_stretch *own = filter->stretches + literal->first_symbol / LW_STRETCH;
        for (int at = 0; at < literal->length; at += LW_STRETCH)
            own[at / LW_STRETCH] = make_stretch(build, literal, at);
        filter->ends[2 * i] = own[0];
        filter->ends[2 * i + 1] = make_stretch(build, literal, lw_entry_at(build->literals, i, 0).last);
    }
    return 0;
}

static void free_passes(lw_filter *filter) {
    for (size_t pass = 0; pass < filter->pass_count; pass++) free(filter->passes[pass].windows);
    free(filter->passes);
}

/* Of the literals that the stride leaves to the windows. If they are few, they are tried on the sample. */
static float cost_of_windows(lw_build build, int stride) {
    lw_filter trial = {0};
    size_t left = 0;
    float cost = 0;
    for (size_t i = 0; i < build.literal_count; i++) left += build.literals[i].stride < stride;
    build.stride = stride;
    if (left <= MOST_WINDOWS_TRIED && build.recipe->sample->size >= LW_CHUNK && !lw_build_windows(&trial, &build))
        for (size_t pass = 0; pass < trial.pass_count; pass++) cost += trial.passes[pass].cost;
    else if (left)
        cost = (float)build.kernel->window_penalty * (COST_OF_WINDOWS + COST_OF_EACH_WINDOW * (float)left);
    free_passes(&trial);
    return cost;
}

/* A wider stride takes fewer probes, and leaves more literals to the windows. */
static float cost_of_stride(const lw_build *build, int stride) {
    const float probes = stride < NO_GRAMS ? COST_OF_PROBE / (float)stride : 0;
    return probes + cost_of_windows(*build, stride) +
           (stride == 4 ? 0 : COST_OF_POOR_GRAMS * (float)build->literal_count);
}

static void free_grams(lw_grams *grams) {
    free(grams->bloom.words);
    free(grams->sieve);
    free(grams->entries);
    *grams = (lw_grams){0};
}

static int build_grams(lw_grams *grams, lw_build *build) {
    build->stride = 4;
    if (build->recipe->trial) return lw_build_grams(grams, build);
    const float usual = cost_of_stride(build, 4);
    float saving = 0;
    for (int stride = 2; stride <= NO_GRAMS; stride *= 2) {
        const float cost = stride == 4 ? usual : cost_of_stride(build, stride);
        if (usual - cost > saving) build->stride = stride, saving = usual - cost;
    }
    if (build->stride == NO_GRAMS) return 0;
    if (lw_build_grams(grams, build)) return -1;
    if (build->stride != 8 || COST_OF_TRUE_HIT * grams->hit_rate < saving) return 0;
    /* Some literal has no rare gram for one of the eight alignments. */
    free_grams(grams);
    build->stride = 4;
    return lw_build_grams(grams, build);
}

int lw_filter_build(lw_filter *filter, const lw_recipe *recipe) {
    lw_build build = {.recipe = recipe,
                      .kernel = filter->kernel,
                      .literals = filter->literals,
                      .literal_count = filter->literal_count};
    int failed = describe_symbols(&build) || make_stretches(filter, &build) || build_grams(&filter->grams, &build) ||
                 lw_build_windows(filter, &build);
    free(build.symbols);
    return -failed;
}

void lw_filter_free(lw_filter *filter) {
    free(filter->stretches);
    free(filter->ends);
    free_grams(&filter->grams);
    free_passes(filter);
}
