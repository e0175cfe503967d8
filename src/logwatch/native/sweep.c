/* Runs automata over whole long lines and whole blocks, several at a time, where literals give them no shortcut. */
#include <stdlib.h>

#include "scan.h"

#define LANES 8
#define LAP 64 /* the bytes that all lanes read between looks at their states */

static lw_search start_search(lw_scan *s, uint32_t branch) { return (lw_search){s, lw_automaton_of(s, branch), branch, 0, 0}; }

typedef struct {
    lw_search q;
    size_t state;
} runner;

/* Each step waits for the load before it, so several automata read the same text side by side. */
static void run_together(runner *runners, size_t count, const uint8_t *text, const uint8_t *end) {
    enum { TOGETHER = 6 };
    for (size_t first = 0; first < count; first += TOGETHER) {
        const lw_automaton *automata[TOGETHER];
        size_t states[TOGETHER];
        for (size_t k = 0; k < TOGETHER; k++) {
            const runner *each = &runners[first + k < count ? first + k : first];
            automata[k] = each->q.automaton, states[k] = each->state;
        }
        for (const uint8_t *at = text; at < end; at++) {
#pragma GCC unroll 6
            for (int k = 0; k < TOGETHER; k++) states[k] = lw_step(automata[k], states[k], *at);
        }
        for (size_t k = 0; k < TOGETHER && first + k < count; k++) runners[first + k].state = states[k];
    }
}

static void sweep_line(lw_scan *s, runner *runners, size_t count, lw_span line) {
    for (size_t from = line.from, to; count && from < line.to; from = to) {
        size_t unmatched = 0, cost = LW_LONG_LINE * (count < LW_COST_OF_STEP ? LW_COST_OF_STEP / count : 1);
        to = from + LW_LONG_LINE < line.to ? from + LW_LONG_LINE : line.to;
        run_together(runners, count, s->text + from, s->text + to);
        for (size_t i = 0; i < count; i++) {
            lw_charge(s, runners[i].q.branch, cost);
            if (runners[i].state == LW_MATCHED)
                lw_report_match(&runners[i].q, to);
            else
                runners[unmatched++] = runners[i];
        }
        count = unmatched;
    }
    for (size_t i = 0; i < count; i++)
        if (lw_step(runners[i].q.automaton, runners[i].state, '\n') == LW_MATCHED) lw_report_match(&runners[i].q, line.to);
}

void lw_sweep_long_lines(lw_scan *s) {
    if (!s->put_off.count) return;
    runner *runners = malloc(s->put_off.count * sizeof *runners);
    s->out_of_memory |= !runners;
    lw_keys_sort(&s->put_off);
    const uint64_t *key = s->put_off.items, *end = key + s->put_off.count;
    while (runners && key < end) {
        const lw_span line = lw_line_at(s, lw_place_of(*key));
        size_t count = 0;
        for (; key < end && lw_place_of(*key) == line.from; key++) {
            lw_search q = start_search(s, lw_index_of(*key));
            runners[count++] = (runner){q, lw_state(q.automaton, LW_AT_START)};
        }
        sweep_line(s, runners, count, line);
    }
    free(runners);
}

/* Takes each lane LAP bytes on, in the states of `paired` if there is one. */
LW_INLINE void run_lap(const lw_automaton *single, const lw_paired_automaton *paired, const uint8_t *text,
                       const size_t *starts, size_t *states) {
    uint8_t bytes[LANES][LAP]; /* copied, so that one register addresses them all */
    for (int lane = 0; lane < LANES; lane++) memcpy(bytes[lane], text + starts[lane], LAP);
#pragma GCC unroll 1
    for (int i = 0; i < LAP; i += paired ? 2 : 1) {
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) {
            uint16_t pair;
            if (paired) memcpy(&pair, &bytes[lane][i], sizeof pair);
            states[lane] = paired ? paired->rows[states[lane] + paired->classes[pair]]
                                  : lw_step(single, states[lane], bytes[lane][i]);
        }
    }
}

/* One automaton can keep the processor busy too, if the block is cut into lanes of whole lines. */
LW_INLINE void sweep_lanes(const lw_search *q, const lw_paired_automaton *paired) {
    const uint8_t *text = q->scan->text;
    const size_t size = q->scan->size, scale = paired ? q->automaton->class_count : 1;
    size_t starts[LANES + 1] = {0}, states[LANES], shortest = size, done = 0, alone = 0;
    for (int lane = 0; lane < LANES; lane++) {
        size_t share = lane == LANES - 1 ? size : size / LANES * (size_t)(lane + 1);
        starts[lane + 1] = share < starts[lane] ? starts[lane] : lw_next_line(text, lw_line_end(text, share, size), size);
        states[lane] = scale * lw_state(q->automaton, LW_AT_START);
        if (starts[lane + 1] - starts[lane] < shortest) shortest = starts[lane + 1] - starts[lane];
    }
    for (; done + LAP <= shortest; done += LAP) {
        size_t after[LANES];
        memcpy(after, states, sizeof after);
        run_lap(q->automaton, paired, text + done, starts, after);
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) {
            size_t at = starts[lane] + done;
            if (after[lane] == LW_MATCHED) after[lane] = scale * lw_advance(q, states[lane] / scale, at, at + LAP), alone += LAP;
            states[lane] = after[lane];
        }
    }
    for (int lane = 0; lane < LANES && starts[lane] < size; lane++) {
        size_t state = lw_advance(q, states[lane] / scale, starts[lane] + done, starts[lane + 1]);
        if (starts[lane + 1] == size) lw_end_block(q, state);
    }
    alone += size - LANES * done;
    lw_charge(q->scan, q->branch, LANES * done * (paired ? 3 : 6) / 4 + LW_COST_OF_STEP * alone);
}

void lw_sweep_block(lw_scan *s, uint32_t branch) {
    const lw_search q = start_search(s, branch);
    const lw_paired_automaton *paired = __atomic_load_n(&s->filter->branches[branch].paired, __ATOMIC_ACQUIRE);
    if (q.automaton && paired)
        sweep_lanes(&q, paired);
    else if (q.automaton)
        sweep_lanes(&q, NULL);
    else
        for (size_t start = 0; start < s->size; start = lw_next_line(s->text, s->line.to, s->size))
            lw_leave_to_re2(s, branch, lw_line_at(s, start));
}
