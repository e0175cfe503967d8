/* Searches over sixteen bytes at a time, in the compiler's portable vector types (SSE2 or NEON). */
#ifndef LW_BYTES_H
#define LW_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "logwatch needs a little-endian processor"
#endif

#if defined(__x86_64__)
#include <immintrin.h>
#define LW_AVX2 __attribute__((target("avx2,bmi,bmi2")))
static inline int lw_has_avx2(void) { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"); }
#else
static inline int lw_has_avx2(void) { return 0; }
#endif

#define LW_INLINE static inline __attribute__((always_inline))

typedef uint8_t lw_lanes __attribute__((vector_size(16)));

LW_INLINE lw_lanes lw_load(const uint8_t *at) {
    lw_lanes lanes;
    memcpy(&lanes, at, sizeof lanes);
    return lanes;
}

LW_INLINE int lw_all_zero(lw_lanes lanes) {
#if defined(__x86_64__)
    return _mm_movemask_epi8((__m128i)(lanes == 0)) == 0xFFFF;
#else
    uint64_t half[2];
    memcpy(half, &lanes, sizeof half);
    return !(half[0] | half[1]);
#endif
}

/* The first of sixteen lanes that holds `a` or `b`, or 16. */
LW_INLINE unsigned lw_first_lane(lw_lanes lanes, uint8_t a, uint8_t b) {
    lw_lanes equal = (lw_lanes)((lanes == a) | (lanes == b));
#if defined(__x86_64__)
    return (unsigned)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)equal) | 0x10000);
#else
    uint64_t half[2];
    memcpy(half, &equal, sizeof half);
    return half[0] ? __builtin_ctzll(half[0]) / 8 : half[1] ? 8 + __builtin_ctzll(half[1]) / 8 : 16;
#endif
}

/* The first position in [from, size) that holds `a` or `b`, or `size`. */
LW_INLINE size_t lw_find_either(const uint8_t *text, size_t from, size_t size, uint8_t a, uint8_t b) {
    for (; from + 16 <= size; from += 16) {
        unsigned lane = lw_first_lane(lw_load(text + from), a, b);
        if (lane < 16) return from + lane;
    }
    while (from < size && text[from] != a && text[from] != b) from++;
    return from;
}

/* Where the line that holds position `at` ends, terminator excluded. */
static inline size_t lw_line_end(const uint8_t *text, size_t at, size_t size) {
    return lw_find_either(text, at, size, '\n', '\r');
}

/* The position after the last terminator before `at`, or 0. */
static inline size_t lw_line_start(const uint8_t *text, size_t at) {
    while (at >= 16 && lw_first_lane(lw_load(text + at - 16), '\n', '\r') == 16) at -= 16;
    while (at > 0 && text[at - 1] != '\n' && text[at - 1] != '\r') at--;
    return at;
}

/* Where the next line starts, given the end of this one. */
static inline size_t lw_next_line(const uint8_t *text, size_t end, size_t size) {
    if (end >= size) return size;
    return end + 1 + (text[end] == '\r' && end + 1 < size && text[end + 1] == '\n');
}

/* Where the previous line ends, given the start (above 0) of this one. */
static inline size_t lw_previous_end(const uint8_t *text, size_t start) {
    return start - 1 - (start >= 2 && text[start - 1] == '\n' && text[start - 2] == '\r');
}

#endif
