// A direct-mapped cache.
#include "analyzer/kernels/checks/memo.h"

#include <glib.h>

enum { MOST_SLOTS = 256, MOST_BYTES = 64 << 10 };

void ldc_memo_init(LdcMemo *memo, size_t key_words, size_t value_bytes)
{
    size_t count = MOST_SLOTS;
    while (count > 2 && count * (key_words * sizeof(uint64_t) + value_bytes) > MOST_BYTES)
        count /= 2;
    *memo = (LdcMemo){key_words, value_bytes, count - 1, g_new0(uint64_t *, count)};
}

void ldc_memo_clear(LdcMemo *memo)
{
    for (size_t i = 0; memo->slots && i <= memo->slot_mask; i++)
        g_free(memo->slots[i]);
    g_clear_pointer(&memo->slots, g_free);
}

void *ldc_memo_place(LdcMemo *memo, const uint64_t *key, bool *found)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < memo->key_words; i++)
        hash = (hash << 7 | hash >> 57) + key[i];
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t **slot = &memo->slots[hash >> 56 & memo->slot_mask];

    size_t key_bytes = memo->key_words * sizeof *key;
    *found = *slot && memcmp(*slot, key, key_bytes) == 0;
    if (!*found) {
        if (!*slot)
            *slot = g_malloc(key_bytes + memo->value_bytes);
        memcpy(*slot, key, key_bytes);
    }
    return *slot + memo->key_words;
}
