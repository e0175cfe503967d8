#include "keys.h"

#include <stdlib.h>

int lw_keys_grow(lw_keys *keys) {
    const size_t capacity = 2 * keys->capacity + 64;
    uint64_t *items = realloc(keys->items, (capacity + capacity / 2) * sizeof *items); /* the rest is for sorting */
    if (items)
        keys->items = items, keys->capacity = capacity;
    else
        keys->out_of_memory = 1;
    return items != NULL;
}

static int is_sorted(const uint64_t *items, size_t count) {
    size_t at = 1;
    while (at < count && items[at - 1] <= items[at]) at++;
    return at >= count;
}

/* Keys come as a few stretches that are nearly in order, which a merge sort can mostly leave alone. */
static void merge_sort(uint64_t *items, size_t count, uint64_t *spare) {
    const size_t half = count / 2;
    if (is_sorted(items, count)) return;
    merge_sort(items, half, spare);
    merge_sort(items + half, count - half, spare);
    if (items[half - 1] <= items[half]) return;
    size_t left = 0, right = half, out = 0;
    memcpy(spare, items, half * sizeof *items);
    while (left < half && right < count) {
        const size_t from_right = items[right] < spare[left];
        items[out++] = from_right ? items[right] : spare[left];
        right += from_right, left += !from_right;
    }
    memcpy(items + out, spare + left, (half - left) * sizeof *items);
}

void lw_keys_sort(lw_keys *keys) {
    if (keys->count > 1) merge_sort(keys->items, keys->count, keys->items + keys->capacity);
}
