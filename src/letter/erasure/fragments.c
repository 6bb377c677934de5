/* letter/erasure/fragments.c: from each place in the text, every further byte narrows the sorted
 * list. */
#include "letter/erasure/fragments.h"

#include <stdlib.h>
#include <string.h>

/* By their bytes, and a prefix before what it begins. */
static int fragment_order(const void *left, const void *right)
{
    const Bytes *a = left;
    const Bytes *b = right;
    size_t size = MIN(a->len, b->len);
    int order = size > 0 ? memcmp(a->data, b->data, size) : 0;
    return order != 0 ? order : (a->len > b->len) - (a->len < b->len);
}

void fragments_sort(Fragments *fragments)
{
    Bytes *items = fragments->items;
    if (fragments->count > 1)
        qsort(items, fragments->count, sizeof *items, fragment_order);
    size_t kept = 0;
    for (size_t i = 0; i < fragments->count; i++)
        if (items[i].len >= FRAGMENT_BYTES_MIN &&
            (kept == 0 || !bytes_equal(items[i], items[kept - 1])))
            items[kept++] = items[i];
    fragments->count = kept;
}

/* The first in the range whose byte at `depth` is at least `byte`. All are longer than `depth`. */
static size_t seek(const Bytes *items, size_t low, size_t high, size_t depth, unsigned byte)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].data[depth] < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void fragments_find(const Fragments *fragments, Bytes folded,
                    void (*visit)(Bytes fragment, const void *context), const void *context)
{
    const Bytes *items = fragments->items;
    for (size_t start = 0; start < folded.len; start++) {
        size_t low = 0;
        size_t high = fragments->count;
        for (size_t depth = 0; low < high && start + depth < folded.len; depth++) {
            unsigned byte = folded.data[start + depth];
            low = seek(items, low, high, depth, byte);
            high = seek(items, low, high, depth, byte + 1);
            if (low < high && items[low].len == depth + 1)
                visit(items[low++], context);
        }
    }
}
