/* Finds literals in a block, a chunk at a time: the kernel lists hits, and each is compared with its literals. */
#include "scan.h"

#include <stdlib.h>

#include "build.h"

#define PAIRED_AT_ONCE 4
#define MOST_PAIRINGS 512
#define KIND_SHIFT 13 /* a sieved hit bears the kinds of key that passed above its offset */

/* Part of the block, or at the block's edges a copy, with line breaks in place of what lies outside. */
typedef struct {
    const uint8_t *text;
    ptrdiff_t start;
    size_t size;
} chunk;

/* Has a bit set for each way in which the text differs from the stretch of symbols at `symbol`. */
LW_INLINE lw_lanes difference(lw_masked_symbols symbols, size_t symbol, const uint8_t *text) {
    return (lw_load(text) & lw_load(symbols.masks + symbol)) ^ lw_load(symbols.values + symbol);
}

/* That is all of most literals, and it takes no branch. */
LW_INLINE int ends_fit(lw_masked_symbols symbols, const lw_literal *literal, const uint8_t *start) {
    const size_t last = (size_t)(literal->length > LW_STRETCH ? literal->length : LW_STRETCH) - LW_STRETCH;
    return lw_all_zero(difference(symbols, literal->first_symbol, start) |
                       difference(symbols, literal->first_symbol + last, start + last));
}

/* Notes the literal at offset `at` of the chunk, whose ends fit, if its middle does too. */
LW_INLINE void note_literal(lw_scan *s, chunk part, uint32_t index, ptrdiff_t at) {
    const lw_literal *literal = &s->filter->literals[index];
    const size_t place = (size_t)(part.start + at + literal->lead);
    for (size_t i = LW_STRETCH; i + LW_STRETCH < literal->length; i += LW_STRETCH)
        if (!lw_all_zero(difference(s->filter->symbols, literal->first_symbol + i, part.text + at + i))) return;
    if (place < s->size) lw_keys_add(&s->occurrences, place, index);
}

LW_INLINE uint32_t key_hash(const uint8_t *hit, int width, int kind) {
    const uint64_t bytes = lw_load_folded(kind == LW_GRAM_AND_BEFORE ? hit + width - 8 : hit);
    return lw_sieve_hash(kind == LW_GRAM_ALONE ? bytes << (64 - 8 * width) >> (64 - 8 * width) : bytes, kind);
}

/* Five bytes of an error message are often five bytes of something harmless, and a mispredicted branch costs as
   much as probing a line. So the hits are first sieved by eight bytes, with no branches. */
LW_INLINE size_t sieve_hits(const lw_grams grams, int width, const uint8_t *text, uint16_t *hits, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned kinds = 0;
        for (int kind = 0; kind < LW_KINDS_OF_KEY; kind++) {
            const uint32_t hash = key_hash(text + hits[i], width, kind);
            kinds |= lw_has_sieve_bits(grams.sieve[hash >> grams.sieve_shift].bits, hash) << kind;
        }
        hits[kept] = (uint16_t)(hits[i] | kinds << KIND_SHIFT);
        kept += kinds != 0;
    }
    return kept;
}

/* A hit, and an entry from its slot. */
typedef struct {
    uint32_t entry, hit;
} pairing;

static void compare_pairings(lw_scan *s, chunk part, pairing *pairings, size_t count) {
    const lw_entry *entries = s->filter->grams.entries;
    const lw_literal *literals = s->filter->literals;
    const lw_masked_symbols symbols = s->filter->symbols;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const pairing each = pairings[i];
        const lw_entry entry = entries[each.entry];
        pairings[kept] = each;
        kept += (size_t)ends_fit(symbols, &literals[entry >> 8], part.text + each.hit - (int8_t)entry);
    }
    s->effort.cost += count * LW_COST_OF_COMPARING;
    for (size_t i = 0; i < kept; i++) {
        const lw_entry entry = entries[pairings[i].entry];
        note_literal(s, part, entry >> 8, (ptrdiff_t)pairings[i].hit - (int8_t)entry);
    }
}

LW_INLINE void look_up_hits(lw_scan *s, chunk part, int width, uint16_t *hits, size_t count) {
    const lw_grams grams = s->filter->grams;
    pairing pairings[MOST_PAIRINGS + PAIRED_AT_ONCE];
    size_t kept = sieve_hits(grams, width, part.text, hits, count), paired = 0;
    s->effort.cost += (count + kept) * LW_COST_OF_HIT;
    for (size_t i = 0; i < kept; i++) {
        const uint32_t hit = hits[i] % (1 << KIND_SHIFT);
        for (unsigned kinds = hits[i] >> KIND_SHIFT; kinds; kinds &= kinds - 1) {
            const lw_sieve_slot *slot = &grams.sieve[key_hash(part.text + hit, width, __builtin_ctz(kinds)) >> grams.sieve_shift];
            for (uint32_t entry = slot[0].first_entry, end = slot[1].first_entry; entry < end; entry += PAIRED_AT_ONCE) {
                for (uint32_t k = 0; k < PAIRED_AT_ONCE; k++) pairings[paired + k] = (pairing){entry + k, hit};
                paired += end - entry < PAIRED_AT_ONCE ? end - entry : PAIRED_AT_ONCE;
                if (paired >= MOST_PAIRINGS) compare_pairings(s, part, pairings, paired), paired = 0;
            }
        }
    }
    if (paired) compare_pairings(s, part, pairings, paired);
}

static void find_by_grams(lw_scan *s, chunk part, int *ascii) {
    const lw_grams *grams = &s->filter->grams;
    uint16_t hits[LW_CHUNK / 4 + LW_MARGIN];
    const size_t count = s->filter->kernel->probe_grams(&grams->bloom, part.text, part.size, hits, ascii);
    if (grams->stride == 2)
        look_up_hits(s, part, lw_gram_bytes(2), hits, count);
    else
        look_up_hits(s, part, lw_gram_bytes(4), hits, count);
}

LW_INLINE int passes_spot_checks(const lw_window *window, const uint8_t *hit) {
    unsigned allowed = 1;
    for (int spot = 0; spot < LW_SPOT_CHECKS; spot++) allowed &= window->allowed[hit[window->to_spots[spot]]] >> spot;
    return (int)allowed;
}

static void find_by_windows(lw_scan *s, chunk part, const lw_window_pass *pass) {
    const lw_filter *filter = s->filter;
    uint16_t hits[LW_CHUNK + LW_MARGIN];
    size_t count = filter->kernel->match_windows(&pass->table, part.text, part.size, hits);
    s->effort.cost += part.size / 8 + count * LW_COST_OF_HIT;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *hit = part.text + hits[i];
        unsigned buckets = 0xFF;
        for (int position = 0; position < pass->table.width; position++)
            buckets &= (unsigned)(pass->table.by_byte[hit[position]] >> 8 * position);
        for (; buckets; buckets &= buckets - 1) {
            const uint32_t *starts = pass->starts + __builtin_ctz(buckets);
            for (const lw_window *window = pass->windows + starts[0]; window < pass->windows + starts[1]; window++) {
                const lw_literal *literal = &filter->literals[window->literal];
                lw_charge(s, filter->users[literal->first_user].branch, LW_COST_OF_LOOKUP);
                if (passes_spot_checks(window, hit) && ends_fit(filter->symbols, literal, hit + window->to_start))
                    note_literal(s, part, window->literal, hits[i] + window->to_start);
            }
        }
    }
}

static void find_character(lw_scan *s, chunk part, const char *utf8) {
    const size_t before = strlen(utf8) - 1;
    const uint8_t *end = part.text + part.size;
    for (const uint8_t *last = part.text; (last = memchr(last, utf8[before], (size_t)(end - last))); last++)
        if (!memcmp(last - before, utf8, before)) lw_report(s, (size_t)(part.start + (last - part.text)), LW_UNICODE_CASE, 0);
}

static void scan_chunk(lw_scan *s, chunk part) {
    const lw_filter *filter = s->filter;
    int ascii = filter->grams.stride != 0;
    if (filter->grams.stride) find_by_grams(s, part, &ascii);
    if (filter->grams.stride == 2) find_by_grams(s, (chunk){part.text + 2, part.start + 2, part.size}, &ascii);
    for (size_t pass = 0; pass < filter->pass_count; pass++) find_by_windows(s, part, &filter->passes[pass]);
    if (filter->unicode_case && !ascii) {
        find_character(s, part, "\xC5\xBF");
        find_character(s, part, "\xE2\x84\xAA");
    }
}

static void scan_copy(lw_scan *s, ptrdiff_t start, size_t size) {
    _Alignas(LW_VECTOR) uint8_t copy[LW_MARGIN + LW_CHUNK + LW_MARGIN];
    const ptrdiff_t origin = start - LW_MARGIN, end = start + (ptrdiff_t)size + LW_MARGIN;
    const ptrdiff_t from = origin > 0 ? origin : 0, to = end < (ptrdiff_t)s->size ? end : (ptrdiff_t)s->size;
    memset(copy, '\n', (size_t)(end - origin));
    memcpy(copy + (from - origin), s->text + from, (size_t)(to - from));
    scan_chunk(s, (chunk){copy + LW_MARGIN, start, size});
}

/* Chunks are aligned in memory. The first starts before the block, where a literal's first gram may. */
static void find_literals(lw_scan *s) {
    const ptrdiff_t end = (ptrdiff_t)s->size;
    for (ptrdiff_t start = -4 - (ptrdiff_t)(((uintptr_t)s->text - 4) % LW_VECTOR); start < end; start += LW_CHUNK) {
        size_t size = end - start < LW_CHUNK ? (size_t)(end - start + LW_VECTOR - 1) & -(size_t)LW_VECTOR : LW_CHUNK;
        if (start < LW_MARGIN || start + (ptrdiff_t)size + LW_MARGIN > end)
            scan_copy(s, start, size);
        else
            scan_chunk(s, (chunk){s->text + start, start, size});
        /* The next chunk may yet find a literal that starts near the end of this one. */
        lw_follow_occurrences(s, start + LW_CHUNK < end ? (size_t)(start + LW_CHUNK - LW_MARGIN) : s->size);
    }
}

/* Of two reports of one line and pattern, a certain one sorts first. */
static int list_candidates(lw_scan *s, size_t offset, lw_candidates *found) {
    const lw_keys *reports = &s->reports;
    if (found->count + reports->count > found->capacity) {
        const size_t capacity = 2 * found->count + reports->count + 64;
        lw_candidate *items = realloc(found->items, capacity * sizeof *items);
        if (!items) return -1;
        found->items = items, found->capacity = capacity;
    }
    lw_keys_sort(&s->reports);
    for (size_t i = 0, end = 0; i < reports->count; i++) {
        const uint64_t key = reports->items[i];
        if (i && key / 2 == reports->items[i - 1] / 2) continue;
        if (lw_place_of(key) >= end) end = lw_line_end(s->text, lw_place_of(key), s->size);
        found->items[found->count++] = (lw_candidate){offset + lw_place_of(key), offset + end, lw_index_of(key) / 2, !(key & 1)};
    }
    return 0;
}

int lw_filter_scan(const lw_filter *filter, const uint8_t *text, size_t from, size_t to, lw_candidates *found,
                   lw_effort *effort) {
    lw_scan s = {.filter = filter, .text = text + from, .size = to - from, .line = {1, 0}};
    if (s.size) find_literals(&s);
    lw_sweep_long_lines(&s);
    for (size_t i = 0; i < filter->unfiltered_count; i++) lw_sweep_block(&s, filter->unfiltered[i]);
    s.out_of_memory |= s.occurrences.out_of_memory | s.put_off.out_of_memory | s.reports.out_of_memory;
    const int status = s.out_of_memory ? -1 : list_candidates(&s, from, found);
    *effort = s.effort;
    free(s.cursors);
    free(s.occurrences.items);
    free(s.put_off.items);
    free(s.reports.items);
    return status;
}
