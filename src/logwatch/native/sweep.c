/* Runs an automaton over long stretches of text, where literals give it no shortcut. Each step waits for the load
   before it, so the text is cut into lanes, which are read side by side. */
#include "scan.h"

#define LANES 8
#define LAP 64 /* the bytes that all lanes read between looks at their states */
#define LONGEST_GUESSED_LANE 2048
#define LONGEST_LANE 8192

static size_t lane_length(size_t share, size_t most) { return share < most ? share / LAP * LAP : most; }

/* Takes each lane LAP bytes on, in the states of `paired` if there is one. */
LW_INLINE void run_lap(const lw_automaton *single, const lw_paired_automaton *paired, const uint8_t *text,
                       const size_t *starts, size_t *states) {
    const uint8_t *classes = paired ? paired->classes : single->classes;
    const uint16_t *rows = paired ? paired->rows : single->rows;
    uint8_t bytes[LANES][LAP]; /* copied, so that one register addresses them all */
    __asm__("" : "+r"(rows));  /* or the compiler adds the table's offset to every step */
    for (int lane = 0; lane < LANES; lane++) memcpy(bytes[lane], text + starts[lane], LAP);
#pragma GCC unroll 2
    for (int i = 0; i < LAP; i += paired ? 2 : 1) {
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) {
            uint16_t read = bytes[lane][i];
            if (paired) memcpy(&read, &bytes[lane][i], sizeof read);
            states[lane] = rows[states[lane] + classes[read]];
        }
    }
}

/* Within a line, a lane's first state is a guess. It soon stops mattering, so each lane starts a lap before the last
   one ends, and counts only if the two then agree. */
size_t lw_sweep_within_line(const lw_search *q, size_t state, size_t *at, size_t to) {
    const uint8_t *text = q->scan->text;
    size_t cost = 0;
    while (to - *at >= LW_LONG_STRETCH && state != LW_MATCHED) {
        const size_t length = lane_length((to - *at - LAP) / LANES, LONGEST_GUESSED_LANE);
        size_t starts[LANES], states[LANES], guesses[LANES];
        for (size_t lane = 0; lane < LANES; lane++) starts[lane] = *at + lane * length, states[lane] = state;
        run_lap(q->automaton, NULL, text, starts, states);
        memcpy(guesses, states, sizeof guesses);
        for (size_t done = LAP; done <= length; done += LAP) run_lap(q->automaton, NULL, text + done, starts, states);
        size_t good = 1;
        while (good < LANES && guesses[good] == states[good - 1]) good++;
        state = states[good - 1], *at += good * length + LAP;
        cost += 2 * LANES * length;
    }
    lw_charge(q->scan, q->branch, cost);
    return state;
}

/* Takes one lane to its end, which is far off if it holds a long line. */
static void finish_lane(const lw_search *q, size_t state, size_t at, size_t to) {
    lw_scan *s = q->scan;
    while (at < to) {
        const lw_span line = lw_line_at(s, at);
        if ((state = lw_sweep_within_line(q, state, &at, line.to)) == LW_MATCHED) {
            lw_report_match(q, at);
            at = line.to, state = lw_state(q->automaton, LW_SKIPPING);
        }
        const size_t end = line.to < to ? line.to + 1 : to;
        lw_charge(s, q->branch, LW_COST_OF_STEP * (end - at));
        state = lw_advance(q, state, at, end), at = end;
    }
    if (to == s->size) lw_end_block(q, state);
}

/* Each lane is whole lines, and at least `length` bytes. */
LW_INLINE void sweep_lanes(const lw_search *q, const lw_paired_automaton *paired, const size_t *starts, size_t length) {
    const size_t scale = paired ? q->automaton->class_count : 1;
    size_t states[LANES], cost = LANES * length * (paired ? 3 : 5) / 4;
    for (int lane = 0; lane < LANES; lane++) states[lane] = scale * lw_state(q->automaton, LW_AT_START);
    for (size_t done = 0; done < length; done += LAP) {
        size_t after[LANES];
        memcpy(after, states, sizeof after);
        run_lap(q->automaton, paired, q->scan->text + done, starts, after);
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++) {
            if (after[lane] == LW_MATCHED) {
                after[lane] =
                    scale * lw_advance(q, states[lane] / scale, starts[lane] + done, starts[lane] + done + LAP);
                cost += LW_COST_OF_STEP * LAP;
            }
            states[lane] = after[lane];
        }
    }
    for (int lane = 0; lane < LANES; lane++)
        finish_lane(q, states[lane] / scale, starts[lane] + length, starts[lane + 1]);
    lw_charge(q->scan, q->branch, cost);
}

/* Returns how far it came. A ninth of what is left is kept back, for the lines that make a lane longer. */
static size_t sweep_some_lines(const lw_search *q, const lw_paired_automaton *paired, size_t from) {
    const lw_scan *s = q->scan;
    const size_t length = lane_length((s->size - from) / (LANES + 1), LONGEST_LANE);
    size_t starts[LANES + 1] = {from}, lanes = 0;
    for (; length && lanes < LANES && starts[lanes] + length <= s->size; lanes++)
        starts[lanes + 1] = lw_next_line(s->text, lw_line_end(s->text, starts[lanes] + length, s->size), s->size);
    if (lanes < LANES)
        finish_lane(q, lw_state(q->automaton, LW_AT_START), from, s->size);
    else if (paired)
        sweep_lanes(q, paired, starts, length);
    else
        sweep_lanes(q, NULL, starts, length);
    return lanes < LANES ? s->size : starts[LANES];
}

void lw_sweep_block(lw_scan *s, uint32_t branch) {
    const lw_search q = {s, lw_automaton_of(s, branch), branch, 0, 0};
    const lw_paired_automaton *paired = __atomic_load_n(&s->filter->branches[branch].paired, __ATOMIC_ACQUIRE);
    for (size_t at = 0; at < s->size;) {
        if (q.automaton) {
            at = sweep_some_lines(&q, paired, at);
        } else {
            lw_leave_to_re2(s, branch, lw_line_at(s, at));
            at = lw_next_line(s->text, s->line.to, s->size);
        }
    }
}
