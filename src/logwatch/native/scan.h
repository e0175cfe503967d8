/* What the steps of lw_filter_scan share: scan.c finds literals, search.c follows them up, and sweep.c reads the
   stretches of text in which they are no help. */
#ifndef LW_SCAN_H
#define LW_SCAN_H

#include "keys.h"
#include "prefilter.h"

typedef struct {
    size_t from, to;
} lw_span;

/* How far a branch has come. Its automaton is at rest at `at`, and nothing before that is left to report. */
typedef struct {
    const lw_automaton *automaton; /* read once for each line, since another thread may add one */
    size_t at;
    size_t line_end; /* of the line in which the parts before `part` have matched */
    uint8_t part;
    uint8_t unsure; /* RE2 must confirm that they did */
} lw_cursor;

typedef struct {
    const lw_filter *filter;
    const uint8_t *text;
    size_t size;
    lw_effort effort;
    int out_of_memory;
    lw_keys occurrences; /* of literals, yet to be followed up */
    lw_keys reports;     /* lines, each with twice a pattern's index, plus 1 if RE2 must confirm it */
    /* These keep many occurrences on one line linear. */
    lw_span line;       /* the one last looked up, less its terminator */
    lw_cursor *cursors; /* for each branch, and then a bit for each that says whether its cursor has been set */
} lw_scan;

/* One branch's automaton, reading from `origin` on. */
typedef struct {
    lw_scan *scan;
    const lw_automaton *automaton;
    uint32_t branch;
    size_t origin;
    int unsure;
} lw_search;

#define LW_LONG_STRETCH 1024

/* Threads may lose each other's additions, which only blurs a statistic. */
LW_INLINE int64_t lw_tally(int64_t *total, int64_t amount) {
    amount += __atomic_load_n(total, __ATOMIC_RELAXED);
    __atomic_store_n(total, amount, __ATOMIC_RELAXED);
    return amount;
}

LW_INLINE void lw_charge(lw_scan *s, uint32_t branch, uint64_t cost) {
    lw_tally(&s->filter->branches[branch].cost, (int64_t)cost);
    s->effort.cost += cost;
}

/* The line that holds position `at`, or that the terminator at `at` ends. */
LW_INLINE lw_span lw_line_at(lw_scan *s, size_t at) {
    if (at < s->line.from || at > s->line.to)
        s->line = (lw_span){lw_line_start(s->text, at), lw_line_end(s->text, at, s->size)};
    return s->line;
}

LW_INLINE const lw_automaton *lw_automaton_of(const lw_scan *s, uint32_t branch) {
    return __atomic_load_n(&s->filter->branches[branch].automaton, __ATOMIC_ACQUIRE);
}

void lw_report(lw_scan *s, size_t at, uint32_t pattern, int certain);
void lw_report_match(const lw_search *q, size_t end);
void lw_leave_to_re2(lw_scan *s, uint32_t branch, lw_span line);

/* Steps from `at` up to `to`, reporting each line that matches, and returns the state there. */
LW_INLINE size_t lw_advance(const lw_search *q, size_t state, size_t at, size_t to) {
    const lw_automaton *automaton = q->automaton;
    const uint8_t *text = q->scan->text;
    while (at < to) {
        if ((state = lw_step(automaton, state, text[at++])) != LW_MATCHED) continue;
        lw_report_match(q, at - 1);
        at = q->scan->line.to;
        state = lw_state(automaton, LW_SKIPPING);
    }
    return state;
}

/* The block's last line may lack its terminator. */
LW_INLINE void lw_end_block(const lw_search *q, size_t state) {
    const lw_scan *s = q->scan;
    if (!lw_is_break(s->text[s->size - 1]) && lw_step(q->automaton, state, '\n') == LW_MATCHED)
        lw_report_match(q, s->size);
}

/* Follows up the occurrences before `end`, to which no more may be added afterwards. */
void lw_follow_occurrences(lw_scan *s, size_t end);

/* Steps from `*at` towards `to`, with no line break between, and returns the state. It stops soon after a match. */
size_t lw_sweep_within_line(const lw_search *q, size_t state, size_t *at, size_t to);

/* Reports every match of a branch that has no literal. */
void lw_sweep_block(lw_scan *s, uint32_t branch);

#endif
