// A cache of fixed size, from a few words to a few bytes. A new key evicts the one in its slot.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t key_words, value_bytes;
    size_t slot_mask;
    uint64_t **slots; // each the key and then the value, allocated at first use
} LdcMemo;

void ldc_memo_init(LdcMemo *memo, size_t key_words, size_t value_bytes);
void ldc_memo_clear(LdcMemo *memo);

// Returns where the key's value is stored. Unless `*found` is set, the caller must fill it in.
void *ldc_memo_place(LdcMemo *memo, const uint64_t *key, bool *found);
