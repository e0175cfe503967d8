from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t


cdef extern from "prefilter.h" nogil:
    const uint32_t LW_UNICODE_CASE, LW_MOST_ITEMS
    const int LW_UNBOUNDED, LW_LONGEST_LITERAL, LW_MOST_INSTRUCTIONS, LW_STRETCH

    ctypedef struct lw_kernel:
        const char *name

    ctypedef struct lw_byte_set:
        pass

    ctypedef struct lw_instruction:
        pass

    ctypedef struct lw_program:
        const lw_instruction *instructions
        const lw_byte_set *sets
        size_t instruction_count, set_count
        int entry, exact
        const lw_byte_set *repeated
        size_t most_others

    ctypedef struct lw_automaton:
        size_t size

    ctypedef struct lw_paired_automaton:
        size_t size

    ctypedef struct lw_branch:
        lw_automaton *automaton
        lw_paired_automaton *paired
        int64_t cost, re2_allowance
        uint32_t pattern

    ctypedef struct lw_user:
        uint32_t branch
        uint16_t reach
        uint8_t part, first_part, last_sign, last_part, decisive

    ctypedef struct lw_literal:
        uint32_t first_symbol, first_user, user_count
        uint16_t length
        uint8_t lead, stride

    ctypedef struct lw_sample:
        size_t size
        uint64_t history
        uint8_t *text

    ctypedef struct lw_recipe:
        const lw_byte_set *sets
        const uint16_t *symbols
        size_t set_count, symbol_count
        const float *byte_chances
        const lw_sample *sample
        int trial

    ctypedef struct lw_grams:
        int stride

    ctypedef struct lw_filter:
        const lw_kernel *kernel
        lw_branch *branches
        const lw_literal *literals
        const lw_user *users
        const uint32_t *unfiltered
        size_t branch_count, literal_count, unfiltered_count
        int unicode_case
        lw_grams grams

    ctypedef struct lw_candidate:
        size_t start, end
        uint32_t pattern, certain

    ctypedef struct lw_candidates:
        lw_candidate *items
        size_t count, capacity

    ctypedef struct lw_effort:
        uint64_t cost
        int overspent

    size_t lw_line_end(const uint8_t *text, size_t at, size_t size)
    size_t lw_next_line(const uint8_t *text, size_t end, size_t size)
    const lw_kernel *lw_usable_kernel(int rank)
    int lw_widest_stride(const lw_byte_set *sets, const uint16_t *symbols, int length)
    lw_automaton *lw_automaton_build(const lw_program *program)
    lw_paired_automaton *lw_automaton_pair(const lw_automaton *single)
    void publish_automaton "LW_PUBLISH"(lw_automaton **place, lw_automaton *built)
    void publish_paired "LW_PUBLISH"(lw_paired_automaton **place, lw_paired_automaton *built)
    void lw_sample_take(lw_sample *sample, const uint8_t *text, size_t size)
    int lw_filter_build(lw_filter *filter, const lw_recipe *recipe)
    int lw_filter_scan(
        const lw_filter *filter, const uint8_t *text, size_t start, size_t end, lw_candidates *found, lw_effort *effort
    )
    void lw_filter_free(lw_filter *filter)


cdef class Candidates:
    cdef lw_candidates found


cdef class Filter:
    cdef lw_filter tables
    cdef dict packed


cdef class Finder:
    cdef list confirmers
    cdef tuple caseless
    cdef object adapter
    cdef const lw_kernel *kernel
    cdef lw_branch *branches
    cdef size_t branch_count
    cdef lw_sample *sample
    cdef Filter filter
    cdef bint adapting
    cdef size_t automata_size
    cdef double patience, cost, scanned, usual_rate, excess
    cdef readonly Py_ssize_t revisions

    cdef int prefilter(self, const uint8_t *text, size_t size, Candidates into) except -1
    cdef list confirm(self, str line, const lw_candidate *first, size_t count)
    cdef int scan(self, const uint8_t *text, size_t start, size_t end, Candidates into, lw_effort *effort) except -1
    cdef bint adapt(self, bint for_automata) except -1
    cdef bint is_revision_due(self) noexcept
    cdef bint add_automata(self) except -1
    cdef void pair_automata(self) noexcept
    cdef int revise(self) except -1
    cdef Filter build_filter(self, list requirements, lw_branch *branches)


cdef inline size_t count_on_line(const lw_candidates *found, size_t first) noexcept nogil:
    """How many candidates, from `first` on, are for the same line."""
    cdef size_t last = first + 1
    while last < found.count and found.items[last].start == found.items[first].start:
        last += 1
    return last - first
