/* Builds the tables for short and vague literals: a window of each, shared out among buckets of eight to a pass. */
#include "build.h"

#include <math.h>
#include <stdlib.h>

#define LITERALS_PER_PASS 48
#define MOST_PASSES 8
#define LETTERS_BOOST                                                                                                  \
    2 /* for each position, since text holds a literal's letters together more often than by chance                    \
       */

/* The chance that a bucket allows a byte, at each position. */
typedef struct {
    float chances[LW_WIDEST_WINDOW];
    uint32_t size;
} bucket_load;

static int rarest_window(const lw_build *build, const lw_literal *literal, int width) {
    int best = 0;
    float least = INFINITY;
    for (int at = 0; at + width <= literal->length; at++) {
        float chance = 1;
        for (int i = 0; i < width; i++) chance *= lw_symbol_at(build, literal, at + i)->chance;
        if (chance < least) best = at, least = chance;
    }
    return best;
}

static uint64_t bucket_bit(int position, int bucket) { return 1ull << (8 * position + bucket); }

static bucket_load with_window(const lw_build *build, const lw_window_table *table, bucket_load load, int bucket,
                               const lw_window *window) {
    const lw_literal *literal = &build->literals[window->literal];
    for (int i = 0; i < table->width; i++) {
        LW_EACH_MEMBER (byte, &lw_symbol_at(build, literal, i - window->to_start)->members) {
            if (!(table->by_byte[byte] & bucket_bit(i, bucket))) load.chances[i] += build->byte_chances[byte];
        }
    }
    load.size++;
    return load;
}

/* A hit on a bucket is compared with each of its literals. */
static float cost_of(bucket_load load, int width) {
    float cost = (float)(LW_COST_OF_LOOKUP + LW_COST_OF_COMPARING * load.size);
    for (int i = 0; i < width; i++) cost *= load.chances[i];
    return cost;
}

/* Puts the window into the bucket whose cost it raises least, and returns that. */
static int place_window(const lw_build *build, lw_window_table *table, bucket_load *loads, const lw_window *window) {
    int best = 0;
    float least = INFINITY;
    for (int bucket = 0; bucket < LW_BUCKETS; bucket++) {
        bucket_load load = with_window(build, table, loads[bucket], bucket, window);
        float rise = cost_of(load, table->width) - cost_of(loads[bucket], table->width);
        if (rise < least) best = bucket, least = rise;
    }
    loads[best] = with_window(build, table, loads[best], best, window);
    for (int i = 0; i < table->width; i++) {
        LW_EACH_MEMBER (byte, &lw_symbol_at(build, &build->literals[window->literal], i - window->to_start)->members) {
            table->by_byte[byte] |= bucket_bit(i, best);
            table->by_seven_bits[i][byte & 127] |= (uint8_t)(1 << best);
            table->by_low_nibble[i][byte & 15] |= (uint8_t)(1 << best);
            table->by_high_nibble[i][byte >> 4] |= (uint8_t)(1 << best);
        }
    }
    return best;
}

/* They are spread evenly over the literal. */
static void choose_spots(const lw_build *build, lw_window *window) {
    const lw_literal *literal = &build->literals[window->literal];
    for (int spot = 0; spot < LW_SPOT_CHECKS; spot++) {
        int at = (literal->length - 1) * spot / (LW_SPOT_CHECKS - 1);
        window->to_spots[spot] = (int16_t)(window->to_start + at);
        LW_EACH_MEMBER (byte, &lw_symbol_at(build, literal, at)->members) window->allowed[byte] |= (uint8_t)(1 << spot);
    }
}

/* `windows` name the pass's literals, and each is given its place and its bucket. Returns a guess at what the hits
   will cost for each byte of text. */
static float fill_pass(lw_window_pass *pass, const lw_build *build, lw_window *windows, size_t count, int width) {
    bucket_load loads[LW_BUCKETS] = {{{0}, 0}};
    float cost = 0;
    pass->table = (lw_window_table){.width = width};
    for (size_t i = 0; i < count; i++) {
        windows[i].to_start = (int16_t)-rarest_window(build, &build->literals[windows[i].literal], width);
        windows[i].bucket = (uint8_t)place_window(build, &pass->table, loads, &windows[i]);
    }
    pass->starts[LW_BUCKETS] = (uint32_t)count;
    for (uint32_t bucket = 0, end = 0; bucket < LW_BUCKETS; bucket++) {
        pass->starts[bucket] = end += loads[bucket].size;
        cost += cost_of(loads[bucket], width);
    }
    for (size_t i = count; i--;) pass->windows[--pass->starts[windows[i].bucket]] = windows[i];
    for (int i = 0; i < width; i++) cost *= LETTERS_BOOST;
    return cost;
}

static float cost_on_sample(const lw_build *build, const lw_window_table *table) {
    const lw_sample *sample = build->recipe->sample;
    uint16_t hits[LW_CHUNK + LW_MARGIN];
    size_t count = 0, at = 0;
    for (; at + LW_CHUNK <= sample->size; at += LW_CHUNK)
        count += build->kernel->match_windows(table, sample->text + at, LW_CHUNK, hits);
    return (float)(count * (LW_COST_OF_HIT + 2 * LW_COST_OF_LOOKUP)) / (float)at;
}

/* Narrower windows are quicker to match but hit more often. */
static int best_width(lw_window_pass *pass, const lw_build *build, lw_window *windows, size_t count) {
    int best = 0;
    pass->cost = INFINITY;
    for (int width = LW_NARROWEST_WINDOW; width <= LW_WIDEST_WINDOW; width++) {
        const float guess = fill_pass(pass, build, windows, count, width);
        const float cost = (float)(width * build->kernel->window_penalty) / LW_POSITIONS_IN_A_CYCLE +
                           (build->recipe->sample->size < LW_CHUNK ? guess : cost_on_sample(build, &pass->table));
        if (cost < pass->cost) best = width, pass->cost = cost;
    }
    return best;
}

static int fill_passes(lw_filter *filter, const lw_build *build, lw_window *windows, size_t count) {
    size_t passes = (count + LITERALS_PER_PASS - 1) / LITERALS_PER_PASS;
    if (passes > MOST_PASSES) passes = MOST_PASSES;
    if (!(filter->passes = calloc(passes, sizeof *filter->passes))) return -1;
    filter->pass_count = passes;
    for (size_t i = 0; i < passes; i++) {
        lw_window_pass *pass = &filter->passes[i];
        size_t first = count * i / passes, share = count * (i + 1) / passes - first;
        if (!(pass->windows = malloc(share * sizeof *pass->windows))) return -1;
        fill_pass(pass, build, windows + first, share, best_width(pass, build, windows + first, share));
        for (size_t k = 0; k < share; k++) choose_spots(build, &pass->windows[k]);
    }
    return 0;
}

int lw_build_windows(lw_filter *filter, const lw_build *build) {
    size_t count = 0;
    for (size_t i = 0; i < build->literal_count; i++) count += build->literals[i].stride < build->stride;
    if (!count) return 0;
    lw_window *windows = calloc(count, sizeof *windows), *next = windows;
    if (!windows) return -1;
    for (uint32_t i = 0; i < build->literal_count; i++)
        if (build->literals[i].stride < build->stride) next++->literal = i;
    int status = fill_passes(filter, build, windows, count);
    free(windows);
    return status;
}
