// Launches find their partners however the two runs are interleaved.
#include "analyzer/views/diff/diff.h"
#include "tests/unit.h"

enum { LAUNCHES = 6000, SEEDS = 8 };

typedef struct {
    const char *kernel;
    uint64_t number, size;
    int32_t rank;
    bool is_shared;
} Launch;

static void add(LdcDiff *diff, size_t side, uint64_t position, Launch launch)
{
    LdcSummary summary = {.size = sizeof summary,
                          .kernel = g_intern_string(launch.kernel),
                          .number = launch.number,
                          .standing = {position, .is_shared = launch.is_shared},
                          .rank = launch.rank,
                          .is_sure = true,
                          .grid.global = {launch.size}};
    ldc_diff_add(diff, side, ldc_summary_copy(&summary));
}

static const LdcDiffResult *finish(LdcDiff *diff, LdcTotals of_b)
{
    g_autoptr(LdcRun) a = ldc_run_new();
    g_autoptr(LdcRun) b = ldc_run_new();
    ldc_run_finish(b, &of_b);
    ldc_diff_end(diff, 0);
    ldc_diff_end(diff, 1);
    return ldc_diff_finish(diff, (LdcRun *[]){a, b}, NULL);
}

// The bursts are long enough for the waiting launches to go through the temporary file.
static void test_first_is_in_program_order(void **state)
{
    (void)state;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(LdcDiff) diff = ldc_diff_new((LdcTolerance){0});
        uint64_t wrong = (uint64_t)g_rand_int_range(random, 0, LAUNCHES), next[2] = {0};
        while (next[0] < LAUNCHES || next[1] < LAUNCHES) {
            size_t side = g_rand_boolean(random) ? 1 : 0;
            for (int left = g_rand_int_range(random, 1, LAUNCHES); left && next[side] < LAUNCHES;
                 left--) {
                uint64_t at = next[side]++;
                add(diff, side, at,
                    (Launch){.kernel = "step",
                             .number = at / 2 + 1,
                             .size = at + (side && at >= wrong),
                             .rank = (int32_t)(at % 2)});
                if (side)
                    add(diff, side, at, (Launch){.kernel = "extra", .number = at + 1});
            }
        }
        const LdcDiffResult *result = finish(diff, (LdcTotals){0});
        assert_int_equal(result->first.launches[0]->standing.position, wrong);
        assert_int_equal(result->coverage.launches, LAUNCHES);
        assert_int_equal(result->differing, LAUNCHES - wrong);
        assert_int_equal(result->alone[0], 0);
        assert_int_equal(result->alone[1], LAUNCHES);
    }
}

static void test_lost_launches_shift_nothing(void **state)
{
    (void)state;
    g_autoptr(LdcDiff) diff = ldc_diff_new((LdcTolerance){0});
    for (size_t side = 0; side < 2; side++) {
        for (uint64_t number = 1; number <= 9; number += 1 + side)
            add(diff, side, number, (Launch){.kernel = "step", .number = number, .size = number});
    }
    const LdcDiffResult *result = finish(diff, (LdcTotals){.has_losses = true});
    assert_null(ldc_difference_launch(&result->first));
    assert_int_equal(result->coverage.launches, 5);
    assert_int_equal(result->alone[0], 4);
}

static void test_shared_kernel_in_reverse_is_no_difference(void **state)
{
    (void)state;
    for (uint64_t count = 20; count <= 2000; count *= 10) {
        g_autoptr(LdcDiff) diff = ldc_diff_new((LdcTolerance){0});
        for (uint64_t i = 1; i <= count; i++) {
            add(diff, 0, i, (Launch){"step", i, i, 0, true});
            add(diff, 1, i, (Launch){"step", i, count + 1 - i, 0, true});
        }
        const LdcDiffResult *result = finish(diff, (LdcTotals){0});
        assert_null(ldc_difference_launch(&result->first));
        assert_int_equal(result->unclear == 0, result->coverage.launches == count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_first_is_in_program_order),
        cmocka_unit_test(test_lost_launches_shift_nothing),
        cmocka_unit_test(test_shared_kernel_in_reverse_is_no_difference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
