"""The matcher: a scan of whole blocks without the GIL, then RE2 on the lines that the scan could not decide."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT64_MAX
from libc.stdlib cimport calloc, free, getenv

from array import array
from warnings import warn


cdef tuple usable_kernels():
    """Fastest first. LOGWATCH_KERNEL names the fastest that may be used."""
    cdef const char *setting = getenv("LOGWATCH_KERNEL")
    names, wanted = [], setting.decode(errors="replace") if setting else ""
    while lw_usable_kernel(len(names)):
        names.append(lw_usable_kernel(len(names)).name.decode())
    if wanted and wanted not in names:
        warn(f"LOGWATCH_KERNEL={wanted} is ignored: this processor runs {', '.join(names)}", stacklevel=1)
    return tuple(names[names.index(wanted):] if wanted in names else names)


cdef const lw_kernel *kernel_named(str name) except NULL:
    cdef int rank = 0
    while lw_usable_kernel(rank):
        if lw_usable_kernel(rank).name.decode() == name:
            return lw_usable_kernel(rank)
        rank += 1
    raise ValueError(f"this processor has no {name} kernel")


KERNELS = usable_kernels()
UNBOUNDED = LW_UNBOUNDED
MOST_INSTRUCTIONS = LW_MOST_INSTRUCTIONS

cdef enum:
    # Below this, giving up the GIL costs more than the scan.
    NOGIL_BYTES = 8192
    # A larger block is scanned in parts, so that the finder can adapt between them.
    PART_BYTES = 1 << 20
    MOST_AUTOMATA_BYTES = 4 << 20
    # In cycles, like the costs that a scan reports. Each is paid only once its absence has cost as much.
    COST_OF_AUTOMATON = 100_000
    COST_OF_PARSING_A_CHARACTER = 2000
    COST_OF_REVISION = 4_000_000
    COST_OF_REVISING_A_LITERAL = 7000
    # Each revision waits four times as long as the last, up to this many times.
    MOST_SLOWINGS = 3


cdef const void *address(bytes contents) except NULL:
    return <const char *>contents


def widest_stride(bytes sets, str literal):
    if len(literal) > LW_LONGEST_LITERAL:
        raise ValueError("the literal is too long")
    cdef bytes symbols = literal.encode("utf-16-le")
    return lw_widest_stride(<const lw_byte_set *>address(sets), <const uint16_t *>address(symbols), len(literal))


def pack_requirements(list requirements):
    """Return each branch's requirement as the arrays that native code reads, by name."""
    cdef bytearray literals = bytearray(), users = bytearray()
    cdef dict users_of = {}
    cdef list symbols = []
    cdef lw_user user = lw_user(0, 0, 0, 0, 0, 0, 0)
    cdef lw_literal literal
    cdef size_t symbol_count = 0, padded
    cdef str text
    cdef bytes own_users
    unfiltered = array("I")
    for user.branch, (signs, user.last_part) in enumerate(requirements):
        if not signs:
            unfiltered.append(user.branch)
            continue
        user.first_part, user.last_sign = 0, signs[-1].part
        for user.part, runs, user.reach, user.decisive, _, _ in signs:
            for run in runs:
                users_of[run] = users_of.get(run, b"") + (<char *>&user)[:sizeof(user)]
            user.first_part = user.part + 1
    if max(len(requirements), len(users_of)) >= LW_MOST_ITEMS:
        raise ValueError("there are too many patterns")
    for (text, literal.lead, literal.stride), own_users in users_of.items():
        literal.first_symbol, literal.length = symbol_count, len(text)
        literal.first_user, literal.user_count = len(users) // sizeof(user), len(own_users) // sizeof(user)
        literals += (<char *>&literal)[:sizeof(literal)]
        users += own_users
        padded = (len(text) + LW_STRETCH - 1) // LW_STRETCH * LW_STRETCH
        symbols.append(text.ljust(padded))
        symbol_count += padded
    return {
        "literals": bytes(literals),
        "symbols": "".join(symbols).encode("utf-16-le"),
        "users": bytes(users),
        "unfiltered": unfiltered.tobytes(),
    }


cdef lw_automaton *build_automaton(program) except? NULL:
    cdef bytes instructions = program.instructions, sets = program.sets, repeated = program.repeated
    cdef lw_program native = lw_program(
        <const lw_instruction *>address(instructions), <const lw_byte_set *>address(sets),
        len(instructions) // sizeof(lw_instruction), len(sets) // sizeof(lw_byte_set), program.entry, program.exact,
        <const lw_byte_set *>address(repeated), program.most_others
    )
    return lw_automaton_build(&native)


cdef bint all_certain(const lw_candidate *first, size_t count) noexcept:
    for candidate in first[:count]:
        if not candidate.certain:
            return False
    return True


cdef class Candidates:
    def __dealloc__(self):
        free(self.found.items)


cdef class Filter:
    """Never changed once built: a scan keeps its own alive while another thread puts a new one in its place."""

    def __dealloc__(self):
        lw_filter_free(&self.tables)


cdef class Finder:
    """`patience` scales how long it waits before adapting. With 0 it adapts at every chance, as tests want."""

    def __init__(self, plan, str kernel, double patience=1):
        if self.confirmers is not None:
            raise RuntimeError("a matcher cannot be rebuilt while others may be using it")
        self.kernel = kernel_named(kernel)
        self.confirmers = [regex.contains for regex in plan.regexes]
        self.caseless = tuple(plan.caseless)
        self.adapter = plan.adapter(patience)
        self.patience = patience
        self.sample = <lw_sample *>calloc(1, sizeof(lw_sample))
        self.branches = <lw_branch *>calloc(len(plan.owners) + 1, sizeof(lw_branch))
        if self.sample == NULL or self.branches == NULL:
            raise MemoryError()
        self.branch_count = len(plan.owners)
        for index, owner in enumerate(plan.owners):
            price = COST_OF_AUTOMATON + COST_OF_PARSING_A_CHARACTER * len(plan.patterns[owner])
            self.branches[index] = lw_branch(NULL, NULL, 0, int(patience * price), owner)
        self.filter = self.build_filter(self.adapter.chosen, self.branches)
        self.adapter.pack_away()

    @property
    def stride(self):
        """How many bytes lie between one probe and the next, or 0 if there are no probes."""
        return self.filter.tables.grams.stride if self.filter is not None else 0

    def __dealloc__(self):
        for branch in self.branches[:self.branch_count]:
            free(branch.automaton)
            free(branch.paired)
        free(self.branches)
        free(self.sample)

    cdef int prefilter(self, const uint8_t *text, size_t size, Candidates into) except -1:
        cdef size_t start = 0, end, found_before
        cdef lw_effort effort
        into.found.count = 0
        while start < size:
            end = lw_next_line(text, lw_line_end(text, min(start + PART_BYTES, size), size), size)
            found_before = into.found.count
            self.scan(text, start, end, into, &effort)
            lw_sample_take(self.sample, text + start, end - start)
            if effort.overspent and self.adapt(True):
                # That cost more than a scan, and a new scan leaves far less to RE2.
                into.found.count = found_before
                self.scan(text, start, end, into, &effort)
            self.adapt(False)
            start = end
        return 0

    cdef int scan(self, const uint8_t *text, size_t start, size_t end, Candidates into, lw_effort *effort) except -1:
        cdef Filter filter = self.filter
        cdef int status
        if filter is None:
            raise RuntimeError("the matcher has no patterns yet")
        if end - start < NOGIL_BYTES:
            status = lw_filter_scan(&filter.tables, text, start, end, &into.found, effort)
        else:
            with nogil:
                status = lw_filter_scan(&filter.tables, text, start, end, &into.found, effort)
        if status:
            raise MemoryError()
        self.cost += effort.cost
        self.scanned += end - start
        self.excess = max(0, self.excess + effort.cost - 2 * self.usual_rate * (end - start))
        return 0

    cdef bint adapt(self, bint for_automata) except -1:
        """Return whether it added automata. One thread adapts at a time, and the others scan on."""
        cdef bint added = False
        if self.adapting or not (for_automata or self.is_revision_due()):
            return False
        self.adapting = True
        try:
            if for_automata:
                added = self.add_automata()
            else:
                self.revise()
            self.pair_automata()
        finally:
            self.adapting = False
        return added

    cdef bint is_revision_due(self) noexcept:
        """One is due at intervals, and sooner if the text turns costly."""
        cdef double price = self.patience * (
            COST_OF_REVISION + COST_OF_REVISING_A_LITERAL * self.filter.tables.literal_count
        )
        return self.excess > price or self.cost > price * (1 << 2 * min(self.revisions, MOST_SLOWINGS))

    cdef bint add_automata(self) except -1:
        """For the branches that have sent enough to RE2."""
        cdef lw_automaton *automaton
        cdef size_t index, size_before = self.automata_size
        for index in range(self.branch_count):
            if self.branches[index].re2_allowance >= 0 or self.branches[index].automaton:
                continue
            self.branches[index].re2_allowance = INT64_MAX
            for program in self.adapter.programs(index) if self.automata_size < MOST_AUTOMATA_BYTES else ():
                automaton = build_automaton(program)
                if automaton:
                    self.automata_size += automaton.size
                    publish_automaton(&self.branches[index].automaton, automaton)
                    self.branches[index].cost = 0  # what it cost in RE2 says nothing of what it will cost now
                    break
        return self.automata_size > size_before

    cdef void pair_automata(self) noexcept:
        """For the branches that are looked for in all of the text."""
        cdef lw_branch *branch
        for index in self.filter.tables.unfiltered[:self.filter.tables.unfiltered_count]:
            branch = &self.branches[index]
            if branch.automaton and not branch.paired and self.automata_size < MOST_AUTOMATA_BYTES:
                publish_paired(&branch.paired, lw_automaton_pair(branch.automaton))
                self.automata_size += branch.paired.size if branch.paired else 0

    cdef int revise(self) except -1:
        spent = [branch.cost for branch in self.branches[:self.branch_count]]
        self.adapter.revise(spent, self.scanned, self._try_on_sample)
        self.filter = self.build_filter(self.adapter.chosen, self.branches)
        self.adapter.pack_away()
        for index in range(self.branch_count):
            self.branches[index].cost = 0
        self.sample.history = <uint64_t>min(self.sample.history, self.scanned)
        self.usual_rate = self.cost / self.scanned
        self.cost = self.scanned = self.excess = 0
        self.revisions += 1
        return 0

    def _try_on_sample(self, list indexes, list requirements):
        """Return what each requirement costs its branch for each byte of the sample."""
        cdef bytearray memory = bytearray(len(requirements) * sizeof(lw_branch))
        cdef lw_branch *branches = <lw_branch *><char *>memory
        for place, index in enumerate(indexes):
            branches[place].automaton = self.branches[index].automaton
        cdef Filter trial = self.build_filter(requirements, branches)
        cdef Candidates ignored = Candidates()
        cdef lw_effort effort
        if lw_filter_scan(&trial.tables, self.sample.text, 0, self.sample.size, &ignored.found, &effort):
            raise MemoryError()
        return [branch.cost / max(1.0, self.sample.size) for branch in branches[:len(requirements)]]

    cdef Filter build_filter(self, list requirements, lw_branch *branches):
        cdef bytes sets = self.adapter.alphabet.packed, chances = array("f", self.adapter.byte_chances).tobytes()
        cdef dict packed = pack_requirements(requirements)
        cdef bytes symbols = packed.pop("symbols")
        cdef Filter filter = Filter()
        cdef lw_filter *tables = &filter.tables
        filter.packed = packed
        tables.kernel, tables.unicode_case = self.kernel, bool(self.caseless)
        tables.branches, tables.branch_count = branches, len(requirements)
        tables.users = <const lw_user *>address(packed["users"])
        tables.literals = <const lw_literal *>address(packed["literals"])
        tables.literal_count = len(packed["literals"]) // sizeof(lw_literal)
        tables.unfiltered = <const uint32_t *>address(packed["unfiltered"])
        tables.unfiltered_count = len(packed["unfiltered"]) // sizeof(uint32_t)
        cdef lw_recipe recipe = lw_recipe(
            <const lw_byte_set *>address(sets), <const uint16_t *>address(symbols),
            len(sets) // sizeof(lw_byte_set), len(symbols) // sizeof(uint16_t),
            <const float *>address(chances), self.sample, branches != self.branches
        )
        if lw_filter_build(tables, &recipe):
            raise MemoryError()
        return filter

    cdef list confirm(self, str line, const lw_candidate *first, size_t count):
        """Return the sorted indexes of the patterns that match, out of one line's candidates."""
        if first[count - 1].pattern != LW_UNICODE_CASE:
            return [each.pattern for each in first[:count] if each.certain or self.confirmers[each.pattern](line)]
        cdef set patterns = {each.pattern for each in first[:count - 1]}.union(self.caseless)
        return sorted([pattern for pattern in patterns if self.confirmers[pattern](line)])

    def find(self, block):
        cdef Py_buffer view
        cdef Candidates candidates = Candidates()
        cdef const lw_candidate *first
        cdef size_t i = 0, count
        cdef list matches = []
        PyObject_GetBuffer(block, &view, PyBUF_SIMPLE)
        try:
            self.prefilter(<const uint8_t *>view.buf, view.len, candidates)
            while i < candidates.found.count:
                first = candidates.found.items + i
                count = count_on_line(&candidates.found, i)
                i += count
                if all_certain(first, count):
                    for each in first[:count]:
                        matches.append((each.start, each.end, each.pattern))
                    continue
                line = PyUnicode_DecodeUTF8(<const char *>view.buf + first.start, first.end - first.start, "replace")
                for pattern in self.confirm(line, first, count):
                    matches.append((first.start, first.end, pattern))
        finally:
            PyBuffer_Release(&view)
        return matches
