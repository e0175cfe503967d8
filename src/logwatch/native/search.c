/* Follows up literals in the order of the text. Each takes a branch through one part, skipping what lies between. */
#include <limits.h>
#include <stdlib.h>

#include "scan.h"

#define LONGEST_FOLLOW 16384

void lw_report(lw_scan *s, size_t at, uint32_t pattern, int certain) {
    const lw_span line = lw_line_at(s, at);
    int inside_crlf = at && at < s->size && s->text[at] == '\n' && s->text[at - 1] == '\r';
    if (!inside_crlf) lw_keys_add(&s->reports, line.from, 2 * pattern + !certain);
}

static int is_ascii(const uint8_t *text, size_t from, size_t to) {
    uint64_t any = 0;
    if (to - from < 8) {
        for (; from < to; from++) any |= text[from];
    } else {
        for (any = lw_load_word(text + to - 8); from + 8 < to; from += 8) any |= lw_load_word(text + from);
    }
    return !(any & 0x8080808080808080ull);
}

static int is_sure(const lw_search *q, size_t end) {
    const size_t from = lw_line_at(q->scan, end).from;
    return !q->unsure && q->automaton->exact && is_ascii(q->scan->text, from < q->origin ? q->origin : from, end);
}

void lw_report_match(const lw_search *q, size_t end) {
    lw_report(q->scan, end, q->scan->filter->branches[q->branch].pattern, is_sure(q, end));
}

void lw_leave_to_re2(lw_scan *s, uint32_t index, lw_span line) {
    lw_branch *branch = &s->filter->branches[index];
    uint64_t length_cost = LW_COST_OF_STEP * (line.to - line.from);
    if (lw_tally(&branch->re2_allowance, -(int64_t)(LW_COST_OF_RE2 + length_cost)) < 0) s->effort.overspent = 1;
    lw_charge(s, index, LW_COST_OF_SEARCH + length_cost);
    lw_report(s, line.from, branch->pattern, 0);
}

static void leave_line(lw_cursor *cursor, lw_span line) { cursor->at = line.to + 1, cursor->part = 0; }

static void await_part(lw_scan *s, lw_cursor *cursor, int part, size_t at) {
    if (part && !cursor->part) cursor->line_end = lw_line_at(s, at).to;
    cursor->part = (uint8_t)part, cursor->at = at;
}

static size_t line_end_within(lw_scan *s, size_t at, size_t most) {
    const size_t end = lw_line_at(s, at).to;
    return end - at < most ? end : at + most;
}

/* Runs the branch's automaton from `origin` up to `to`, and on until it rests. Only a short stretch may span lines. */
static void follow(lw_scan *s, uint32_t branch, size_t origin, size_t to) {
    lw_cursor *cursor = &s->cursors[branch];
    const lw_automaton *automaton = cursor->automaton;
    const lw_search q = {s, automaton, branch, origin, cursor->unsure};
    const int before = origin ? lw_kind_of(s->text[origin - 1]) : LW_AT_START;
    size_t state = lw_state(automaton, lw_resting(cursor->part, before)), at = origin, steps = 0;
    if (to - at > LW_LONG_STRETCH) state = lw_sweep_within_line(&q, state, &at, to - 1);
    if (state != LW_MATCHED) steps = to - at, state = lw_advance(&q, state, at, to), at = to;
    while (state >= automaton->first_busy && at < s->size) {
        state = lw_step(automaton, state, s->text[at++]);
        if (++steps % LW_LONG_STRETCH == 0 && state >= automaton->first_busy)
            state = lw_sweep_within_line(&q, state, &at, line_end_within(s, at, 8 * steps));
    }
    lw_charge(s, branch, LW_COST_OF_SEARCH + LW_COST_OF_STEP * steps);
    if (state == LW_MATCHED) lw_report_match(&q, at - 1);
    if (state == LW_MATCHED || state == lw_state(automaton, LW_SKIPPING)) {
        leave_line(cursor, s->line);
    } else if (at == s->size) {
        lw_end_block(&q, state);
        leave_line(cursor, (lw_span){at, at});
    } else {
        const int part = lw_awaited_part(automaton, state);
        if (part > cursor->part) cursor->unsure = !is_sure(&q, at);
        await_part(s, cursor, part, at);
    }
}

/* For the parts in which no literal says where to look. It stops early if the branch comes to `part`. */
static void catch_up(lw_scan *s, uint32_t branch, lw_span line, size_t to, int part) {
    lw_cursor *cursor = &s->cursors[branch];
    if (cursor->at < line.from) cursor->at = line.from;
    while (cursor->at < to && cursor->part < part)
        follow(s, branch, cursor->at, to - cursor->at > LONGEST_FOLLOW ? cursor->at + LONGEST_FOLLOW : to);
}

/* Where a match of the awaited part can start at the earliest, if it holds the literal at `place` or a later one. */
static size_t earliest_start(const lw_scan *s, const lw_cursor *cursor, const lw_user *user, size_t place) {
    const lw_automaton *automaton = cursor->automaton;
    if (user->reach != LW_UNBOUNDED) return place - cursor->at > user->reach ? place - user->reach : cursor->at;
    for (size_t others = 0; place > cursor->at; place--) {
        const uint8_t byte = s->text[place - 1];
        others += !lw_set_has(&automaton->repeated, byte);
        if (lw_is_break(byte) | (others > automaton->most_others)) break;
    }
    return place;
}

static void follow_literal(lw_scan *s, const lw_user *user, size_t place) {
    lw_cursor *cursor = &s->cursors[user->branch];
    if (!cursor->part && cursor->automaton->anchored) {
        const lw_span line = lw_line_at(s, place);
        follow(s, user->branch, line.from, line.from + 1);
        if (!cursor->part) leave_line(cursor, line);
    }
    if (cursor->part < user->part) catch_up(s, user->branch, lw_line_at(s, place), place + 1, user->part);
    if (cursor->part == user->part && cursor->at <= place)
        follow(s, user->branch, earliest_start(s, cursor, user, place), place + 1);
}

/* The line has shown every literal that the branch looks for. */
static void finish_line(lw_scan *s, const lw_user *user, lw_span line) {
    lw_cursor *cursor = &s->cursors[user->branch];
    const int complete = cursor->part > user->last_part;
    if (!cursor->automaton && (cursor->unsure || !complete))
        lw_leave_to_re2(s, user->branch, line);
    else if (complete)
        lw_report(s, line.from, s->filter->branches[user->branch].pattern, !cursor->unsure);
    else
        catch_up(s, user->branch, line, line.to < s->size ? line.to + 1 : line.to, INT_MAX);
    leave_line(cursor, line);
}

static lw_cursor *cursor_of(lw_scan *s, uint32_t branch) {
    uint8_t *in_use = (uint8_t *)(s->cursors + s->filter->branch_count) + branch / 8;
    if (!(*in_use >> branch % 8 & 1)) s->cursors[branch] = (lw_cursor){0};
    *in_use |= (uint8_t)(1 << branch % 8);
    return &s->cursors[branch];
}

/* `place` is the literal's first byte that belongs to the match. */
static void visit(lw_scan *s, const lw_user *user, size_t place, size_t literal_end) {
    lw_cursor *cursor = cursor_of(s, user->branch);
    lw_tally(&s->filter->branches[user->branch].cost, LW_COST_OF_OCCURRENCE); /* as if no other shared the literal */
    if (cursor->part && place > cursor->line_end) cursor->part = 0, cursor->at = cursor->line_end + 1;
    if (place < cursor->at || cursor->part < user->first_part || cursor->part > user->part) return;
    if (!cursor->part) cursor->automaton = lw_automaton_of(s, user->branch), cursor->unsure = 0;
    if (user->decisive && cursor->part == user->part) {
        await_part(s, cursor, user->part + 1, literal_end);
    } else if (cursor->automaton) {
        follow_literal(s, user, place);
    } else {
        await_part(s, cursor, user->part + 1, place);
        cursor->unsure = 1;
    }
    if (cursor->part > user->last_sign) finish_line(s, user, lw_line_at(s, place));
}

/* Most scans visit few branches, so the cursors are cleared one by one. */
static int make_cursors(lw_scan *s) {
    const size_t count = s->filter->branch_count;
    if ((s->cursors = malloc(count * sizeof *s->cursors + count / 8 + 1))) memset(s->cursors + count, 0, count / 8 + 1);
    s->out_of_memory |= !s->cursors;
    return s->cursors != NULL;
}

void lw_follow_occurrences(lw_scan *s, size_t end) {
    lw_keys *keys = &s->occurrences;
    size_t done = 0;
    if (!keys->count || !(s->cursors || make_cursors(s))) return;
    lw_keys_sort(keys);
    for (; done < keys->count && lw_place_of(keys->items[done]) < end; done++) {
        const lw_literal *literal = &s->filter->literals[lw_index_of(keys->items[done])];
        const lw_user *users = s->filter->users + literal->first_user;
        const size_t place = lw_place_of(keys->items[done]);
        s->effort.cost += LW_COST_OF_OCCURRENCE + LW_COST_OF_VISIT * literal->user_count;
        for (uint32_t i = 0; i < literal->user_count; i++)
            visit(s, &users[i], place, place - literal->lead + literal->length);
    }
    keys->count -= done;
    memmove(keys->items, keys->items + done, keys->count * sizeof *keys->items);
}
