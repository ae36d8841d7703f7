// The tree of spans against a plain array of each address's owner.
#include "preload/core/spans.h"
#include "tests/unit.h"

#include <stdlib.h>

enum { ADDRESSES = 200, LONGEST = 20, STEPS = 3000 };

static uintptr_t owners[ADDRESSES + LONGEST];

static size_t disown(uintptr_t owner)
{
    size_t size = 0;
    for (size_t i = 0; owner && i < ADDRESSES + LONGEST; i++) {
        size += owners[i] == owner;
        owners[i] = owners[i] == owner ? 0 : owners[i];
    }
    return size;
}

static void random_changes_agree(void **state)
{
    (void)state;
    struct spans spans = {0};
    unsigned seed = 7;
    for (int step = 0; step < STEPS; step++) {
        uintptr_t begin = 1 + (uintptr_t)rand_r(&seed) % (ADDRESSES - 1);
        size_t size = (size_t)rand_r(&seed) % LONGEST;
        int change = rand_r(&seed) % 4;
        if (change == 0) {
            assert_int_equal(spans_remove(&spans, begin), disown(begin));
        } else {
            (change == 1 ? spans_clear : spans_add)(&spans, begin, size);
            for (size_t i = 0; i < size; i++)
                disown(owners[begin + i]);
            for (size_t i = 0; change != 1 && i < size; i++)
                owners[begin + i] = begin;
        }
        for (uintptr_t address = 0; address < ADDRESSES + LONGEST; address++)
            assert_int_equal(spans_find(&spans, address), owners[address]);
    }
    spans_clear(&spans, 0, ADDRESSES + LONGEST);
    assert_null(spans.root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_changes_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
