/* Runs the C kernels on one case from standard input, with no Python, so that they can be tried on another processor.
   It prints each candidate, the line counts and the stripped text. tests/match/test_other_processors.py feeds it. */
#include <stdio.h>
#include <stdlib.h>

#include "framing.h"
#include "prefilter.h"
#include "text.h"

static void *section(size_t *size) {
    if (fread(size, sizeof *size, 1, stdin) != 1) exit(2);
    uint8_t *data = calloc(*size + 16, 1);
    if (fread(data, 1, *size, stdin) != *size) exit(2);
    return data;
}

static void print_text(const uint8_t *text, size_t size) {
    printf("text ");
    for (size_t i = 0; i < size; i++) printf("%02x", text[i]);
    printf("\n");
}

static void read_automaton(lw_branch *branch) {
    size_t size;
    const uint32_t *numbers = section(&size);
    lw_program program = {.entry = (int)numbers[1], .exact = (int)numbers[2], .most_others = numbers[3]};
    program.instructions = section(&size);
    program.instruction_count = size / sizeof *program.instructions;
    program.sets = section(&size);
    program.set_count = size / sizeof *program.sets;
    program.repeated = section(&size);
    branch->pattern = numbers[0];
    if (program.instruction_count && (branch->automaton = lw_automaton_build(&program)))
        branch->paired = lw_automaton_pair(branch->automaton);
}

static void read_filter(lw_filter *filter, lw_recipe *recipe) {
    size_t size;
    const uint32_t *numbers = section(&size);
    filter->unicode_case = (int)numbers[0], filter->branch_count = numbers[1];
    filter->branches = calloc(filter->branch_count, sizeof *filter->branches);
    for (size_t i = 0; i < filter->branch_count; i++) read_automaton(&filter->branches[i]);
    filter->literals = section(&size);
    filter->literal_count = size / sizeof *filter->literals;
    filter->users = section(&size);
    filter->unfiltered = section(&size);
    filter->unfiltered_count = size / sizeof *filter->unfiltered;
    recipe->symbols = section(&size);
    recipe->symbol_count = size / sizeof *recipe->symbols;
    recipe->sets = section(&size);
    recipe->set_count = size / sizeof *recipe->sets;
    recipe->byte_chances = section(&size);
}

int main(void) {
    static lw_sample sample;
    lw_filter filter = {.kernel = lw_usable_kernel(0)};
    lw_recipe recipe = {.sample = &sample};
    read_filter(&filter, &recipe);
    size_t size;
    uint8_t *text = section(&size);
    lw_sample_take(&sample, text, size);

    lw_candidates found = {0};
    lw_effort effort;
    if (lw_filter_build(&filter, &recipe) || lw_filter_scan(&filter, text, 0, size, &found, &effort)) return 1;
    printf("kernel %s\nstride %d\n", filter.kernel->name, filter.grams.stride);
    for (const lw_candidate *each = found.items; each < found.items + found.count; each++)
        printf("%s %zu %zu %u\n", each->certain ? "certain" : "possible", each->start, each->end, each->pattern);

    lw_count count = {0};
    int dirty = lw_survey(text, size, &count, NULL, 0);
    printf("survey %zu %zu %d\n", count.newlines, count.lines, dirty);
    print_text(text, lw_strip(text, size, NULL, 0));

    const uint8_t *records = section(&size);
    uint32_t *entries = malloc(3 * (size + 1) * sizeof *entries);
    lw_unwrapper unwrapper = {
        .fragments = {{.bytes = malloc(size + 1)}, {.bytes = malloc(size + 1)}},
        .out = malloc(size + 16),
        .starts = entries,
        .record_numbers = entries + size,
        .record_offsets = entries + 2 * size,
    };
    lw_unwrap(&unwrapper, lw_detect_framing(records, size), records, size);
    print_text(unwrapper.out, unwrapper.out_size);
    return 0;
}
