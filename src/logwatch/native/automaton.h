/* A deterministic automaton for one branch of a pattern. It looks for a match that starts anywhere in a line. */
#ifndef LW_AUTOMATON_H
#define LW_AUTOMATON_H

#include "bytes.h"

typedef struct {
    uint8_t bits[32];
} lw_byte_set;

LW_INLINE int lw_set_has(const lw_byte_set *set, uint8_t byte) { return set->bits[byte >> 3] >> (byte & 7) & 1; }

LW_INLINE int lw_is_break(uint8_t byte) { return byte == '\n' || byte == '\r'; }

/* One node of the nondeterministic automaton that match/program.py writes. Node 0 is the match, and the nodes of
   the parts before a gap have higher numbers than the gap. */
typedef struct {
    uint16_t kind, next;
    uint16_t operand; /* the index of a byte set, a fork's other way, or the part that follows a gap */
} lw_instruction;

enum { LW_ACCEPT, LW_CONSUME, LW_FORK, LW_GAP, LW_ASSERT_START, LW_ASSERT_END, LW_ASSERT_WORD_EDGE };

#define LW_MOST_INSTRUCTIONS 2048

typedef struct {
    const lw_instruction *instructions;
    const lw_byte_set *sets;
    size_t instruction_count, set_count;
    int entry;
    int exact; /* on ASCII text it matches just what the branch does; otherwise it may match more */
    const lw_byte_set *repeated;
    size_t most_others;
} lw_program;

/* The states that every automaton begins with. A match shows one byte after its end, because $ and \b look ahead.
   From LW_AT_START on they are resting states, in which the automaton waits for a part to start. Each part after the
   first adds its own LW_AFTER_WORD and LW_AFTER_OTHER. */
enum {
    LW_MATCHED,  /* never left */
    LW_SKIPPING, /* the rest of a line that has matched */
    LW_AT_START,
    LW_AFTER_WORD,
    LW_AFTER_OTHER,
};

typedef struct {
    size_t size; /* in memory */
    int exact;
    int anchored; /* a match can start only where a line does */
    uint32_t class_count;
    uint32_t first_busy; /* from this state on, a part has started to match */
    size_t most_others;  /* a part's match holds any number of `repeated` bytes, and at most this many others */
    lw_byte_set repeated;
    uint8_t classes[256];
    uint16_t rows[]; /* a state is the offset of its row, which holds the next state for each class */
} lw_automaton;

/* To be freed by the caller. NULL if it would be too large, or memory runs out. */
lw_automaton *lw_automaton_build(const lw_program *program);

/* The same automaton, taking two bytes at each step. It repays its size only on a pass over all of the text. */
typedef struct {
    size_t size;
    uint8_t classes[1 << 16];
    uint16_t rows[]; /* a state is the single-byte automaton's, times its class_count */
} lw_paired_automaton;

/* Like lw_automaton_build. */
lw_paired_automaton *lw_automaton_pair(const lw_automaton *single);

LW_INLINE uint32_t lw_state(const lw_automaton *automaton, int fixed) {
    return (uint32_t)fixed * automaton->class_count;
}

LW_INLINE size_t lw_step(const lw_automaton *automaton, size_t state, uint8_t byte) {
    return automaton->rows[state + automaton->classes[byte]];
}

LW_INLINE int lw_is_word(uint8_t byte) {
    return ((uint8_t)((byte | 0x20) - 'a') < 26) | ((uint8_t)(byte - '0') < 10) | (byte == '_');
}

/* The first part's resting state after `byte`. */
LW_INLINE int lw_kind_of(uint8_t byte) { return lw_is_break(byte) ? LW_AT_START : LW_AFTER_OTHER - lw_is_word(byte); }

LW_INLINE int lw_resting(int part, int kind) { return kind + 2 * part; }

LW_INLINE int lw_awaited_part(const lw_automaton *automaton, size_t resting) {
    int part = 0;
    while (resting > lw_state(automaton, lw_resting(part, LW_AFTER_OTHER))) part++;
    return part;
}

#endif
