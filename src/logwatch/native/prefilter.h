/* Finds the lines of a block that a pattern matches or may match. docs/matcher.md explains the algorithm. */
#ifndef LW_PREFILTER_H
#define LW_PREFILTER_H

#include "automaton.h"
#include "kernels.h"

/* Stands in for a pattern index, after every real one: the line holds U+017F or U+212A, which (?i) equates with s and
   k, so every pattern that ignores case must be tried on it. */
#define LW_UNICODE_CASE (LW_MOST_ITEMS - 1)
#define LW_MOST_ITEMS (1u << 23) /* of patterns, of branches and of literals */
#define LW_UNBOUNDED 0xFFFF
#define LW_LONGEST_LITERAL 112 /* so that comparing one stays within LW_MARGIN of its hit */

/* What each step costs, in rough processor cycles. These steer adaptation, and never a result. */
enum {
    LW_POSITIONS_IN_A_CYCLE = 14, /* of a window, at one byte of text */
    LW_COST_OF_HIT = 20,
    LW_COST_OF_LOOKUP = 40,
    LW_COST_OF_COMPARING = 10,
    LW_COST_OF_OCCURRENCE = 120,
    LW_COST_OF_VISIT = 20,
    LW_COST_OF_SEARCH = 80,
    LW_COST_OF_STEP = 6,
    LW_COST_OF_RE2 = 1000,
};

/* One alternative at the top of a pattern. It outlives any one filter, and threads update it without a lock. */
typedef struct {
    lw_automaton *automaton;     /* NULL until the branch has earned one */
    lw_paired_automaton *paired; /* NULL unless it has been left with no literal */
    int64_t cost;                /* since the filter was built */
    int64_t re2_allowance;       /* what it may still spend in RE2 before an automaton is worth building */
    uint32_t pattern;
} lw_branch;

/* A scan in another thread sees either nothing at `place`, or the whole of what was built. */
#define LW_PUBLISH(place, built) __atomic_store_n(place, built, __ATOMIC_RELEASE)

/* What a literal means to a branch that looks for it. */
typedef struct {
    uint32_t branch;
    uint16_t reach;     /* how far before the literal the part's match can start */
    uint8_t part;       /* the part that holds the literal */
    uint8_t first_part; /* from this part up to that one, the branch looks for no literal */
    uint8_t last_sign;  /* the last part for which it does look for one */
    uint8_t last_part;
    uint8_t decisive; /* the literal is all of the part */
} lw_user;

/* A run of symbols: one below 256 stands for that byte, any other for sets[symbol - 256]. */
typedef struct {
    uint32_t first_symbol;           /* a multiple of LW_STRETCH */
    uint32_t first_user, user_count; /* in `users`, the branches that look for it */
    uint16_t length;
    uint8_t lead;   /* 1 if the first symbol is the byte before the match, as for ^ and \b */
    uint8_t stride; /* from lw_widest_stride */
} lw_literal;

/* Pieces of the text seen so far, from which a filter learns what is common. */
enum { LW_PIECE = 64, LW_PIECES = 4096 };

typedef struct {
    size_t size;
    uint64_t history; /* how many bytes the pieces stand for */
    uint64_t to_skip, random;
    uint8_t text[LW_PIECES * LW_PIECE + LW_MARGIN];
} lw_sample;

/* What a filter is built from. Nothing here is needed afterwards. */
typedef struct {
    const lw_byte_set *sets;
    const uint16_t *symbols;
    size_t set_count, symbol_count;
    const float *byte_chances; /* a first guess at each byte's share of a log */
    const lw_sample *sample;
    int trial; /* the literals would join many others, so the stride is not fitted to them */
} lw_recipe;

enum { LW_STRETCH = sizeof(lw_lanes) };

/* Sixteen symbols. A bit of `mask` is set where all the bytes that a symbol allows agree, and `value` says how. */
typedef struct {
    lw_lanes value, mask;
} lw_stretch;

/* Where a literal's first and last stretches would lie, counted from a hit. */
typedef struct {
    uint32_t literal;
    int16_t first, last;
} lw_entry;

#define LW_ENTRIES_AT_ONCE 8 /* a table of entries has this many to spare at its end */

/* A slot of the sieve, whose entries run up to the next slot's first. */
typedef struct {
    uint32_t bits, first_entry;
} lw_sieve_slot;

typedef struct {
    int stride; /* 8 or 4, with 5-byte grams; 2, with 4-byte grams; or 0 if there are none */
    lw_bloom bloom;
    float hit_rate;       /* for each byte of the sample */
    lw_sieve_slot *sieve; /* a second Bloom filter, over each gram and the bytes on one side of it */
    int sieve_shift;      /* from a hash to its slot */
    lw_entry *entries;
} lw_grams;

enum { LW_SPOT_CHECKS = 8 };

/* A window, and where it lies in which literal. Masks say little about a class, so some places are checked exactly. */
typedef struct {
    uint32_t literal;
    int16_t to_start, to_spots[LW_SPOT_CHECKS];
    uint8_t bucket;
    uint8_t allowed[256]; /* a bit for each spot */
} lw_window;

typedef struct {
    lw_window_table table;
    uint32_t starts[LW_BUCKETS + 1];
    lw_window *windows;
    float cost; /* a guess, in cycles for each byte of text */
} lw_window_pass;

typedef struct {
    /* Given by the caller, who keeps them alive. */
    const lw_kernel *kernel;
    lw_branch *branches;
    const lw_literal *literals;
    const lw_user *users;
    const uint32_t *unfiltered; /* the branches with no literal */
    size_t branch_count, literal_count, unfiltered_count;
    int unicode_case;
    /* Made by lw_filter_build. */
    lw_stretch *stretches; /* for all the symbols */
    lw_stretch *ends;      /* each literal's first and last, in one line of the cache */
    lw_grams grams;
    lw_window_pass *passes;
    size_t pass_count;
} lw_filter;

typedef struct {
    size_t start, end;
    uint32_t pattern;
    uint32_t certain; /* it matches, so RE2 need not be asked */
} lw_candidate;

typedef struct {
    lw_candidate *items;
    size_t count, capacity;
} lw_candidates;

typedef struct {
    uint64_t cost; /* of all that a better filter might have saved */
    int overspent; /* some branch has used up its re2_allowance */
} lw_effort;

/* The widest stride at which grams can find the literal: 8, 4, 2, or 0 if it is too short or vague for any. */
int lw_widest_stride(const lw_byte_set *sets, const uint16_t *symbols, int length);

void lw_sample_take(lw_sample *sample, const uint8_t *text, size_t size);

/* These two return 0, or -1 when out of memory. */
int lw_filter_build(lw_filter *filter, const lw_recipe *recipe);
/* Appends each candidate line and pattern of text[from..to), which is whole lines, once and sorted. */
int lw_filter_scan(const lw_filter *filter, const uint8_t *text, size_t from, size_t to, lw_candidates *found,
                   lw_effort *effort);

void lw_filter_free(lw_filter *filter);

#endif
