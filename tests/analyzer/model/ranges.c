// Random regions and range sets, against arrays of one flag for each byte.
#include "analyzer/model/ranges.h"
#include "tests/unit.h"

enum { SPACE = 400, SEEDS = 3000 };

typedef struct {
    bool has[SPACE];
} Bytes;

static uint64_t pick(GRand *random, int low, int high)
{
    return (uint64_t)g_rand_int_range(random, low, high + 1);
}

static LdcRegion random_region(GRand *random, Bytes *bytes)
{
    uint64_t begin = pick(random, 0, 200);
    uint64_t size[3] = {pick(random, 1, 6), pick(random, 1, 4), pick(random, 1, 3)};
    uint64_t row = size[0] + pick(random, 0, 4), slice = row * size[1] + pick(random, 0, 9);
    *bytes = (Bytes){0};
    for (uint64_t i = 0; i < size[0] * size[1] * size[2]; i++)
        bytes->has[begin + i % size[0] + i / size[0] % size[1] * row +
                   i / size[0] / size[1] * slice] = true;
    LdcRegion region;
    assert_true(ldc_region_init(&region, begin, size, row, slice));
    assert_int_equal(ldc_region_size(&region), size[0] * size[1] * size[2]);
    return region;
}

// `run` must begin at the first byte that is in `a` and, as `wanted`, in or not in `b`, and hold
// only such.
static void assert_first_run(LdcRange run, const Bytes *a, const Bytes *b, bool wanted)
{
    size_t first = 0;
    while (first < SPACE && !(a->has[first] && b->has[first] == wanted))
        first++;
    assert_int_equal(ldc_range_is_empty(run) ? SPACE : run.begin, first);
    for (uint64_t i = run.begin; i < run.end; i++)
        assert_true(a->has[i] && b->has[i] == wanted);
}

static void regions_and_sets_agree_with_flags(void **state)
{
    (void)state;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        LdcRangeSet set = {0};
        Bytes added = {0}, a, b;
        for (int turn = 0; turn < 12; turn++) {
            LdcRegion first = random_region(random, &a), second = random_region(random, &b);
            assert_first_run(ldc_region_intersect(&first, &second), &a, &b, true);
            assert_first_run(ldc_range_set_first_gap_in(&set, &first), &a, &added, false);
            bool touches = false;
            for (uint64_t i = first.bounds.begin; i < first.bounds.end; i++)
                touches |= added.has[i];
            assert_int_equal(ldc_range_set_touches(&set, first.bounds), touches);
            ldc_range_set_add_region(&set, &second);
            for (size_t i = 0; i < SPACE; i++)
                added.has[i] |= b.has[i];
            if (turn % 4 < 3)
                continue;
            ldc_range_set_remove(&set, first.bounds);
            for (uint64_t i = first.bounds.begin; i < first.bounds.end; i++)
                added.has[i] = false;
        }
        ldc_range_set_clear(&set);
    }
}

static void malformed_regions_are_refused(void **state)
{
    (void)state;
    LdcRegion region;
    assert_false(ldc_region_init(&region, UINT64_MAX - 3, (uint64_t[]){8, 1, 1}, 0, 0));
    assert_false(ldc_region_init(&region, 0, (uint64_t[]){8, 3, 1}, UINT64_MAX / 2, 0));
    assert_false(ldc_region_init(&region, 0, (uint64_t[]){8, 2, 1}, 4, 0));
    assert_false(ldc_region_init(&region, 0, (uint64_t[]){8, 0, 1}, 8, 0));
}

static void a_full_set_holds_too_much_and_never_too_little(void **state)
{
    (void)state;
    LdcRangeSet set = {0};
    const uint64_t count = UINT64_C(3) * LDC_MAX_RANGES;
    for (uint64_t i = 0; i < count; i++)
        ldc_range_set_add(&set, (LdcRange){2 * i, 2 * i + 1});
    assert_true(!set.ranges || set.ranges->len <= LDC_MAX_RANGES);
    for (uint64_t i = 0; i < count; i++)
        assert_true(
            ldc_range_is_empty(ldc_range_set_first_gap(&set, (LdcRange){2 * i, 2 * i + 1})));
    ldc_range_set_clear(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_and_sets_agree_with_flags),
        cmocka_unit_test(malformed_regions_are_refused),
        cmocka_unit_test(a_full_set_holds_too_much_and_never_too_little)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
