/* Builds an automaton by the subset construction. A state is the instructions that are waiting, and what came last. */
#include "automaton.h"

#include <stdlib.h>

#define MOST_STATES 2048
#define MOST_CELLS 65536 /* so that a row's offset fits in 16 bits */
#define MOST_WORDS (LW_MOST_INSTRUCTIONS / 64)
#define SLOT_BITS 12

typedef struct {
    const lw_program *program;
    size_t words;      /* in a set of instructions */
    uint64_t *waiting; /* such a set for each state */
    uint8_t last[MOST_STATES];
    uint16_t slots[1 << SLOT_BITS]; /* a hash table of the states */
    size_t state_count, most_states;
    int sees_words;
    uint8_t classes[256], examples[256]; /* each byte's class, and a byte of each class */
    uint32_t class_count;
} builder;

/* Bytes share a class if nothing in the program tells them apart. */
static void make_classes(builder *b) {
    for (int byte = 0; byte < 256; byte++) b->classes[byte] = (uint8_t)lw_kind_of((uint8_t)byte);
    for (size_t set = 0; set <= b->program->set_count; set++) {
        uint16_t renumbered[256][2] = {{0}};
        b->class_count = 0;
        for (int byte = 0; byte < 256; byte++) {
            int member = set < b->program->set_count && lw_set_has(&b->program->sets[set], (uint8_t)byte);
            uint16_t *number = &renumbered[b->classes[byte]][member];
            if (!*number) b->examples[b->class_count] = (uint8_t)byte, *number = (uint16_t)++b->class_count;
            b->classes[byte] = (uint8_t)(*number - 1);
        }
    }
}

static int holds(int assertion, int last, int coming) {
    if (assertion == LW_ASSERT_START) return last == LW_AT_START;
    if (assertion == LW_ASSERT_END) return coming == LW_AT_START;
    return (last == LW_AFTER_WORD) != (coming == LW_AFTER_WORD);
}

/* Lists the instructions that could consume a byte of the kind that is coming. Returns how many, or -1 for a match. */
static int list_consumers(const builder *b, size_t state, int coming, uint16_t *consumers) {
    uint16_t stack[3 * LW_MOST_INSTRUCTIONS + 1];
    uint64_t seen[MOST_WORDS] = {0};
    int depth = 0, count = 0;
    stack[depth++] = (uint16_t)b->program->entry;
    for (size_t word = 0; word < b->words; word++)
        for (uint64_t bits = b->waiting[state * b->words + word]; bits; bits &= bits - 1)
            stack[depth++] = (uint16_t)(64 * word + (size_t)__builtin_ctzll(bits));
    while (depth) {
        uint16_t at = stack[--depth];
        if (seen[at / 64] >> at % 64 & 1) continue;
        seen[at / 64] |= 1ull << at % 64;
        const lw_instruction *instruction = &b->program->instructions[at];
        if (instruction->kind == LW_ACCEPT) return -1;
        if (instruction->kind == LW_CONSUME)
            consumers[count++] = at;
        else if (instruction->kind == LW_GAP)
            consumers[count++] = at, stack[depth++] = instruction->next;
        else if (instruction->kind == LW_FORK)
            stack[depth++] = instruction->next, stack[depth++] = instruction->operand;
        else if (holds(instruction->kind, b->last[state], coming))
            stack[depth++] = instruction->next;
    }
    return count;
}

/* Returns the state's number, adding it if it is new, or -1 if there is no room. */
static int find_state(builder *b, const uint64_t *waiting, int last) {
    uint64_t hash = (uint64_t)last;
    for (size_t word = 0; word < b->words; word++) hash = (hash ^ hash >> 32 ^ waiting[word]) * 0x9E3779B97F4A7C15ull;
    size_t slot = hash >> (64 - SLOT_BITS), size = b->words * sizeof *waiting;
    for (size_t state; (state = b->slots[slot]); slot = (slot + 1) % (1 << SLOT_BITS))
        if (b->last[state] == last && !memcmp(b->waiting + state * b->words, waiting, size)) return (int)state;
    if (b->state_count == b->most_states) return -1;
    memcpy(b->waiting + b->state_count * b->words, waiting, size);
    b->last[b->state_count] = (uint8_t)last;
    return b->slots[slot] = (uint16_t)b->state_count++;
}

/* Once a gap is reached, nothing before it can matter. Dropping that keeps the parts' states from multiplying. */
static int state_after(builder *b, const uint16_t *consumers, int count, uint8_t byte) {
    const lw_instruction *instructions = b->program->instructions;
    uint16_t reached[LW_MOST_INSTRUCTIONS], gap = LW_MOST_INSTRUCTIONS;
    uint64_t waiting[MOST_WORDS];
    int reached_count = 0, busy = 0;
    if (count < 0) return LW_MATCHED;
    if (lw_is_break(byte)) return LW_AT_START;
    for (int i = 0; i < count; i++) {
        const lw_instruction *consumer = &instructions[consumers[i]];
        if (consumer->kind == LW_CONSUME && !lw_set_has(&b->program->sets[consumer->operand], byte)) continue;
        const uint16_t next = reached[reached_count++] = consumer->kind == LW_GAP ? consumers[i] : consumer->next;
        if (instructions[next].kind == LW_GAP && next < gap) gap = next;
    }
    for (int i = 0; i < reached_count; i++) busy |= reached[i] < gap;
    if (!busy) return lw_resting(gap < LW_MOST_INSTRUCTIONS ? instructions[gap].operand : 0, lw_kind_of(byte));
    memset(waiting, 0, b->words * sizeof *waiting);
    for (int i = 0; i < reached_count; i++)
        waiting[reached[i] / 64] |= (uint64_t)(reached[i] <= gap) << reached[i] % 64;
    return find_state(b, waiting, b->sees_words ? lw_kind_of(byte) : LW_AFTER_OTHER);
}

static void add_resting_states(builder *b) {
    const lw_program *program = b->program;
    int gaps = 0;
    for (size_t i = 0; i < program->instruction_count; i++) gaps += program->instructions[i].kind == LW_GAP;
    b->state_count = (size_t)lw_resting(gaps, LW_AFTER_OTHER) + 1;
    memset(b->waiting, 0, b->state_count * b->words * sizeof *b->waiting);
    for (int state = 0; state <= LW_AFTER_OTHER; state++) b->last[state] = (uint8_t)state;
    for (size_t i = 0; i < program->instruction_count; i++) {
        for (int kind = LW_AFTER_WORD; program->instructions[i].kind == LW_GAP && kind <= LW_AFTER_OTHER; kind++) {
            const size_t state = (size_t)lw_resting(program->instructions[i].operand, kind);
            b->last[state] = (uint8_t)kind;
            b->waiting[state * b->words + i / 64] = 1ull << i % 64;
        }
    }
}

static int fill_rows(builder *b, lw_automaton *automaton) {
    uint16_t consumers[LW_MOST_INSTRUCTIONS];
    for (uint32_t class = 0; class < b->class_count; class++) {
        int skipping = lw_is_break(b->examples[class]) ? LW_AT_START : LW_SKIPPING;
        automaton->rows[lw_state(automaton, LW_MATCHED) + class] = (uint16_t)lw_state(automaton, LW_MATCHED);
        automaton->rows[lw_state(automaton, LW_SKIPPING) + class] = (uint16_t)lw_state(automaton, skipping);
    }
    for (size_t state = LW_AT_START; state < b->state_count; state++) {
        for (int coming = LW_AT_START; coming <= LW_AFTER_OTHER; coming++) {
            int count = list_consumers(b, state, coming, consumers);
            for (uint32_t class = 0; class < b->class_count; class++) {
                if (lw_kind_of(b->examples[class]) != coming) continue;
                int next = state_after(b, consumers, count, b->examples[class]);
                if (next < 0) return -1;
                automaton->rows[state * b->class_count + class] = (uint16_t)lw_state(automaton, next);
                int mid_line = state == LW_AFTER_WORD || state == LW_AFTER_OTHER;
                if (mid_line && next != coming) automaton->anchored = 0;
            }
        }
    }
    return 0;
}

lw_automaton *lw_automaton_build(const lw_program *program) {
    if (program->instruction_count > LW_MOST_INSTRUCTIONS) return NULL;
    builder b = {.program = program, .words = (program->instruction_count + 63) / 64};
    for (size_t i = 0; i < program->instruction_count; i++)
        b.sees_words |= program->instructions[i].kind == LW_ASSERT_WORD_EDGE;
    make_classes(&b);
    b.most_states = MOST_CELLS / b.class_count < MOST_STATES ? MOST_CELLS / b.class_count : MOST_STATES;
    b.waiting = malloc(b.most_states * b.words * sizeof *b.waiting);
    lw_automaton *draft = malloc(sizeof *draft + MOST_CELLS * sizeof *draft->rows), *automaton = NULL;
    if (b.waiting && draft) {
        add_resting_states(&b);
        *draft = (lw_automaton){.exact = program->exact, .anchored = 1, .class_count = b.class_count};
        draft->first_busy = lw_state(draft, (int)b.state_count);
        draft->repeated = *program->repeated, draft->most_others = program->most_others;
        memcpy(draft->classes, b.classes, sizeof b.classes);
        if (!fill_rows(&b, draft)) {
            draft->size = sizeof *draft + b.state_count * b.class_count * sizeof *draft->rows;
            if ((automaton = malloc(draft->size))) memcpy(automaton, draft, draft->size);
        }
    }
    free(b.waiting);
    free(draft);
    return automaton;
}

lw_paired_automaton *lw_automaton_pair(const lw_automaton *single) {
    const size_t classes = single->class_count, cells = (single->size - sizeof *single) / sizeof *single->rows;
    if (classes * classes > 256 || cells * classes > MOST_CELLS) return NULL;
    const size_t size = sizeof(lw_paired_automaton) + cells * classes * sizeof *single->rows;
    lw_paired_automaton *paired = malloc(size);
    if (!paired) return NULL;
    paired->size = size;
    for (size_t pair = 0; pair < sizeof paired->classes; pair++)
        paired->classes[pair] = (uint8_t)(single->classes[pair & 0xFF] * classes + single->classes[pair >> 8]);
    for (size_t cell = 0; cell < cells; cell++)
        for (size_t second = 0; second < classes; second++)
            paired->rows[cell * classes + second] = (uint16_t)(single->rows[single->rows[cell] + second] * classes);
    return paired;
}
