/* A list of places in a block, each packed with an index into one integer, so that they are quick to sort. */
#ifndef LW_KEYS_H
#define LW_KEYS_H

#include "bytes.h"

#define LW_INDEX_BITS 24

typedef struct {
    uint64_t *items;
    size_t count, capacity;
    int out_of_memory;
} lw_keys;

LW_INLINE size_t lw_place_of(uint64_t key) { return (size_t)(key >> LW_INDEX_BITS); }

LW_INLINE uint32_t lw_index_of(uint64_t key) { return key & ((1u << LW_INDEX_BITS) - 1); }

/* Returns 0 when out of memory. */
int lw_keys_grow(lw_keys *keys);

LW_INLINE void lw_keys_add(lw_keys *keys, size_t place, uint32_t index) {
    if (keys->count < keys->capacity || lw_keys_grow(keys))
        keys->items[keys->count++] = (uint64_t)place << LW_INDEX_BITS | index;
}

void lw_keys_sort(lw_keys *keys);

#endif
