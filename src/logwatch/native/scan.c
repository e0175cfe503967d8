/* Finds literals in a block, a chunk at a time: the kernel lists hits, and each is compared with its literals. */
#include "scan.h"

#include <stdlib.h>

#include "build.h"

#define MOST_LISTED 512
#define SIEVED_AT_ONCE (64 / LW_KINDS_OF_KEY)

/* Part of the block, or at the block's edges a copy, with line breaks in place of what lies outside. */
typedef struct {
    const uint8_t *text;
    ptrdiff_t start;
    size_t size;
} chunk;

LW_INLINE lw_lanes difference(const lw_stretch *stretch, const uint8_t *text) {
    return (lw_load(text) & stretch->mask) ^ stretch->value;
}

/* For most literals the two ends are the whole, and comparing them takes no branch. */
LW_INLINE int ends_fit(const lw_stretch *ends, const uint8_t *text, lw_entry entry) {
    ends += 2 * entry.literal;
    return lw_all_zero(difference(ends, text + entry.first) | difference(ends + 1, text + entry.last));
}

/* Notes a literal whose ends fit, if its middle does too. */
LW_INLINE void note_literal(lw_scan *s, chunk piece, lw_entry entry) {
    const lw_literal *literal = &s->filter->literals[entry.literal];
    const lw_stretch *stretch = s->filter->stretches + literal->first_symbol / LW_STRETCH;
    const size_t place = (size_t)(piece.start + entry.first + literal->lead);
    for (int at = entry.first + LW_STRETCH; at < entry.last; at += LW_STRETCH)
        if (!lw_all_zero(difference(++stretch, piece.text + at))) return;
    if (place < s->size) lw_keys_add(&s->occurrences, place, entry.literal);
}

LW_INLINE uint32_t key_hash(const uint8_t *hit, int width, int kind) {
    const uint64_t bytes = lw_load_folded(kind == LW_GRAM_AND_BEFORE ? hit + width - 8 : hit);
    return lw_sieve_hash(kind == LW_GRAM_ALONE ? bytes << (64 - 8 * width) >> (64 - 8 * width) : bytes, kind);
}

/* Five bytes of an error message are often five bytes of something harmless, and a mispredicted branch costs as much
   as probing a line. So the hits are first sieved by eight bytes. Returns a bit for each hit and kind of key. */
LW_INLINE uint64_t sieve_hits(const lw_grams grams, int width, const uint8_t *text, const uint16_t *hits, size_t count,
                              uint32_t *slots) {
    uint64_t passed = 0;
    for (size_t i = count; i--;) {
        for (int kind = LW_KINDS_OF_KEY; kind--;) {
            const uint32_t hash = key_hash(text + hits[i], width, kind), slot = hash >> grams.sieve_shift;
            slots[LW_KINDS_OF_KEY * i + (size_t)kind] = slot;
            passed = 2 * passed + lw_has_sieve_bits(grams.sieve[slot].bits, hash);
        }
    }
    return passed;
}

/* The entries' offsets are from the start of the chunk. */
static void compare_entries(lw_scan *s, chunk piece, const lw_entry *entries, size_t count) {
    const lw_stretch *ends = s->filter->ends;
    s->effort.cost += count * LW_COST_OF_COMPARING;
    for (size_t first = 0; first < count; first += 64) {
        uint64_t fitting = 0;
        for (size_t i = first + 64 < count ? first + 64 : count; i-- > first;)
            fitting = 2 * fitting + (uint64_t)ends_fit(ends, piece.text, entries[i]);
        for (; fitting; fitting &= fitting - 1)
            note_literal(s, piece, entries[first + (size_t)__builtin_ctzll(fitting)]);
    }
}

/* Copies a fixed number, so that the count takes no branch, and moves their offsets on by `hit`. */
LW_INLINE void copy_entries(lw_entry *to, const lw_entry *from, int16_t hit) {
    typedef int16_t fields __attribute__((vector_size(2 * sizeof(lw_entry))));
    for (int i = 0; i < LW_ENTRIES_AT_ONCE; i += 2) {
        fields pair;
        memcpy(&pair, from + i, sizeof pair);
        pair += (fields){0, 0, -1, -1, 0, 0, -1, -1} & hit;
        memcpy(to + i, &pair, sizeof pair);
    }
}

/* Results are gathered as bits and not as lists. On hosts that guard against speculative store bypass, every load
   waits for the addresses of all earlier stores, so a list would make each look-up wait for the last. */
LW_INLINE void look_up_hits(lw_scan *s, chunk piece, int width, const uint16_t *hits, size_t count) {
    const lw_grams grams = s->filter->grams;
    lw_entry entries[MOST_LISTED + LW_ENTRIES_AT_ONCE];
    size_t listed = 0, kept = 0;
    for (size_t first = 0; first < count; first += SIEVED_AT_ONCE) {
        uint32_t slots[64];
        const size_t some = count - first < SIEVED_AT_ONCE ? count - first : SIEVED_AT_ONCE;
        uint64_t passed = sieve_hits(grams, width, piece.text, hits + first, some, slots);
        for (; passed; passed &= passed - 1, kept++) {
            const unsigned key = (unsigned)__builtin_ctzll(passed);
            const lw_sieve_slot *slot = &grams.sieve[slots[key]];
            const uint32_t end = slot[1].first_entry;
            for (uint32_t entry = slot[0].first_entry; entry < end; entry += LW_ENTRIES_AT_ONCE) {
                copy_entries(entries + listed, grams.entries + entry, (int16_t)hits[first + key / LW_KINDS_OF_KEY]);
                listed += end - entry < LW_ENTRIES_AT_ONCE ? end - entry : LW_ENTRIES_AT_ONCE;
                if (listed >= MOST_LISTED) compare_entries(s, piece, entries, listed), listed = 0;
            }
        }
    }
    s->effort.cost += (count + kept) * LW_COST_OF_HIT;
    if (listed) compare_entries(s, piece, entries, listed);
}

static void find_by_grams(lw_scan *s, chunk piece, int *ascii) {
    const lw_grams *grams = &s->filter->grams;
    uint16_t hits[LW_CHUNK / 4 + LW_MARGIN];
    const size_t count = s->filter->kernel->probe_grams(&grams->bloom, piece.text, piece.size, hits, ascii);
    s->effort.cost += piece.size / 16; /* the part of the probing that a wider stride might save */
    if (grams->stride == 2)
        look_up_hits(s, piece, lw_gram_bytes(2), hits, count);
    else
        look_up_hits(s, piece, lw_gram_bytes(4), hits, count);
}

LW_INLINE int passes_spot_checks(const lw_window *window, const uint8_t *hit) {
    unsigned allowed = 1;
    for (int spot = 0; spot < LW_SPOT_CHECKS; spot++) allowed &= window->allowed[hit[window->to_spots[spot]]] >> spot;
    return (int)allowed;
}

static void find_by_windows(lw_scan *s, chunk piece, const lw_window_pass *pass) {
    const lw_filter *filter = s->filter;
    uint16_t hits[LW_CHUNK + LW_MARGIN];
    size_t count = filter->kernel->match_windows(&pass->table, piece.text, piece.size, hits);
    size_t charged = 0;
    s->effort.cost += piece.size * (size_t)pass->table.width / LW_POSITIONS_IN_A_CYCLE;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *hit = piece.text + hits[i];
        unsigned buckets = 0xFF;
        for (int position = 0; position < pass->table.width; position++)
            buckets &= (unsigned)(pass->table.by_byte[hit[position]] >> 8 * position);
        for (; buckets; buckets &= buckets - 1) {
            const uint32_t *starts = pass->starts + __builtin_ctz(buckets);
            for (const lw_window *window = pass->windows + starts[0]; window < pass->windows + starts[1]; window++) {
                const lw_literal *literal = &filter->literals[window->literal];
                /* A hit that no bucket allows is put down to the next literal, which is likely to be its cause. */
                lw_charge(s, filter->users[literal->first_user].branch,
                          LW_COST_OF_LOOKUP + LW_COST_OF_HIT * (i + 1 - charged));
                charged = i + 1;
                const lw_entry entry = lw_entry_at(filter->literals, window->literal, hits[i] + window->to_start);
                if (passes_spot_checks(window, hit) && ends_fit(filter->ends, piece.text, entry))
                    note_literal(s, piece, entry);
            }
        }
    }
}

/* Looks for U+017F and U+212A. Most text that is not ASCII is progress bars, which hold neither one's last byte. */
static void find_unicode_case(lw_scan *s, chunk piece) {
    if (!memchr(piece.text, 0xBF, piece.size) && !memchr(piece.text, 0xAA, piece.size)) return;
    for (const uint8_t *at = piece.text; at < piece.text + piece.size; at += sizeof(lw_lanes)) {
        const lw_lanes last = lw_load(at), before = lw_load(at - 1), first = lw_load(at - 2);
        const lw_lanes found =
            (lw_lanes)(((before == 0xC5) & (last == 0xBF)) | ((first == 0xE2) & (before == 0x84) & (last == 0xAA)));
        if (lw_all_zero(found)) continue;
        for (size_t lane = 0; lane < sizeof found; lane++)
            if (found[lane]) lw_report(s, (size_t)(piece.start + (at - piece.text)) + lane, LW_UNICODE_CASE, 0);
    }
}

static void scan_chunk(lw_scan *s, chunk piece) {
    const lw_filter *filter = s->filter;
    int ascii = filter->grams.stride != 0;
    if (filter->grams.stride) find_by_grams(s, piece, &ascii);
    if (filter->grams.stride == 2) find_by_grams(s, (chunk){piece.text + 2, piece.start + 2, piece.size}, &ascii);
    for (size_t pass = 0; pass < filter->pass_count; pass++) find_by_windows(s, piece, &filter->passes[pass]);
    if (filter->unicode_case && !ascii) find_unicode_case(s, piece);
}

static void scan_copy(lw_scan *s, ptrdiff_t start, size_t size) {
    _Alignas(LW_VECTOR) uint8_t copy[LW_MARGIN + LW_CHUNK + LW_MARGIN];
    const ptrdiff_t origin = start - LW_MARGIN, end = start + (ptrdiff_t)size + LW_MARGIN;
    const ptrdiff_t from = origin > 0 ? origin : 0, to = end < (ptrdiff_t)s->size ? end : (ptrdiff_t)s->size;
    memset(copy, '\n', (size_t)(from - origin));
    memset(copy + (to - origin), '\n', (size_t)(end - to));
    memcpy(copy + (from - origin), s->text + from, (size_t)(to - from));
    scan_chunk(s, (chunk){copy + LW_MARGIN, start, size});
}

/* The first chunk starts before the block, where a literal's first gram may, and so that the others are aligned. */
static void find_literals(lw_scan *s) {
    const ptrdiff_t end = (ptrdiff_t)s->size;
    const ptrdiff_t early = 4 + (end < LW_CHUNK ? 0 : (ptrdiff_t)(((uintptr_t)s->text - 4) % 64));
    for (ptrdiff_t start = -early; start < end; start += LW_CHUNK) {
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
        found->items[found->count++] =
            (lw_candidate){offset + lw_place_of(key), offset + end, lw_index_of(key) / 2, !(key & 1)};
    }
    return 0;
}

int lw_filter_scan(const lw_filter *filter, const uint8_t *text, size_t from, size_t to, lw_candidates *found,
                   lw_effort *effort) {
    lw_scan s = {.filter = filter, .text = text + from, .size = to - from, .line = {1, 0}};
    if (s.size) find_literals(&s);
    for (size_t i = 0; i < filter->unfiltered_count; i++) lw_sweep_block(&s, filter->unfiltered[i]);
    s.out_of_memory |= s.occurrences.out_of_memory | s.reports.out_of_memory;
    const int status = s.out_of_memory ? -1 : list_candidates(&s, from, found);
    *effort = s.effort;
    free(s.cursors);
    free(s.occurrences.items);
    free(s.reports.items);
    return status;
}
