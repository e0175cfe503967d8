from libc.stdint cimport uint8_t, uint32_t


cdef extern from "text.h" nogil:
    const size_t LW_PAGE

    ctypedef struct lw_count:
        size_t newlines, lines

    int lw_has_avx2()
    size_t lw_line_start(const uint8_t *text, size_t at)
    size_t lw_line_end(const uint8_t *text, size_t at, size_t size)
    size_t lw_next_line(const uint8_t *text, size_t end, size_t size)
    size_t lw_previous_end(const uint8_t *text, size_t start)
    int lw_survey(const uint8_t *text, size_t size, lw_count *count, lw_count *pages, int avx2)
    size_t lw_strip(uint8_t *text, size_t size, uint32_t *offsets, size_t offset_count)


cdef extern from "framing.h" nogil:
    enum:
        LW_PLAIN, LW_CRI, LW_DOCKER

    ctypedef struct lw_fragment:
        uint8_t *bytes
        size_t size, first_entry

    const size_t LW_NO_ENTRY

    ctypedef struct lw_unwrapper:
        lw_fragment fragments[2]
        uint8_t *out
        size_t out_size
        uint32_t *starts
        uint32_t *record_numbers
        uint32_t *record_offsets
        size_t entry_count, record_count

    int lw_detect_framing(const uint8_t *line, size_t size)
    void lw_unwrap(lw_unwrapper *unwrapper, int framing, const uint8_t *records, size_t size)


cdef class Block:
    cdef readonly object space
    # A record's time is ignored if it is later than this. A caller that has a clock can lower it.
    cdef public double latest_time
    cdef object memory
    cdef uint8_t *input
    cdef int avx2
    cdef lw_unwrapper unwrapper

    # These hold the last read, decoded into whole lines. One byte past their end is readable.
    cdef uint8_t *text
    cdef size_t size
    cdef lw_count count
    cdef lw_count *pages
    # The records that `text` was unwrapped from, or NULL for a plain log.
    cdef const uint8_t *records
    cdef size_t records_size
    # This read began with the \n of a \r\n whose \r ended the read before.
    cdef bint late_newline
    # A line that is over the limit is matched in pieces. These were cut from its start.
    cdef list pieces
    cdef readonly size_t cut_lines

    cdef void survey(self) noexcept nogil
    cdef lw_count count_before(self, size_t at) noexcept
    cdef size_t entry_at(self, size_t at) noexcept
    cdef bint resumes_line(self, size_t at) noexcept
    cdef object time_of(self, size_t entry)


cdef class Decoder:
    cdef int framing
    cdef bint at_start, after_return
    cdef bytes carry, stdout, stderr

    cdef int split_plain(self, Block block, uint8_t *text, size_t size) except -1
    cdef int unwrap(self, Block block, uint8_t *records, size_t size, bint final) except -1
    cdef list unfinished(self)
