// Percentiles and idle time, against plain ways to get them that keep every value.
#include "analyzer/views/stats/activity.h"
#include "analyzer/views/stats/distribution.h"
#include "tests/unit.h"

#include <stdlib.h>

static int compare_values(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void check_percentiles(GRand *random, size_t count, size_t split)
{
    g_autofree uint64_t *values = g_new(uint64_t, count);
    LdcDistribution whole = {0}, part = {0};
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = (uint64_t)g_rand_int(random) << 8 >> g_rand_int_range(random, 0, 40);
        total += values[i];
        ldc_distribution_add(i < split ? &whole : &part, values[i]);
    }
    ldc_distribution_merge(&whole, &part);
    qsort(values, count, sizeof *values, compare_values);
    assert_int_equal(whole.count, count);
    assert_int_equal(whole.total, total);
    assert_int_equal(whole.minimum, values[0]);
    assert_int_equal(whole.maximum, values[count - 1]);
    for (unsigned percent = 1; percent <= 100; percent += 7) {
        uint64_t exact = values[(count * percent + 99) / 100 - 1];
        uint64_t error = count > LDC_MAX_EXACT_VALUES ? exact / 128 : 0;
        assert_in_range(ldc_distribution_percentile(&whole, percent), exact - error, exact + error);
    }
    ldc_distribution_clear(&whole);
    ldc_distribution_clear(&part);
}

static void percentiles_keep_their_stated_error(void **state)
{
    (void)state;
    static const size_t counts[] = {1,   2, 101, LDC_MAX_EXACT_VALUES, LDC_MAX_EXACT_VALUES + 1,
                                    5000};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        for (size_t tenths = 0; tenths <= 10; tenths++)
            check_percentiles(random, counts[i], counts[i] * tenths / 10);
    }
}

static void the_largest_values_do_not_wrap(void **state)
{
    (void)state;
    LdcDistribution times = {0};
    for (size_t i = 0; i <= LDC_MAX_EXACT_VALUES; i++)
        ldc_distribution_add(&times, UINT64_MAX);
    assert_int_equal(times.total, INT64_MAX);
    assert_int_equal(ldc_distribution_percentile(&times, 50), UINT64_MAX);
    ldc_distribution_clear(&times);
}

static void overlapping_intervals_count_once(void **state)
{
    (void)state;
    enum { COUNT = 3 * LDC_ACTIVITY_WINDOW, STEP = 8, JITTER = 1000, LENGTH = 12 };
    g_autofree bool *is_busy = g_new0(bool, (size_t)COUNT *STEP + JITTER + LENGTH);
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    LdcActivity activity = {0};
    int first = INT32_MAX, last = 0, busy = 0;
    for (int i = 0; i < COUNT; i++) {
        int start = i * STEP + g_rand_int_range(random, 0, JITTER);
        int end = start + g_rand_int_range(random, 0, LENGTH);
        ldc_activity_add(&activity, start, end);
        assert_true(activity.intervals->len < 2 * LDC_ACTIVITY_WINDOW);
        first = MIN(first, start);
        last = MAX(last, end);
        for (int time = start; time < end; time++) {
            busy += !is_busy[time];
            is_busy[time] = true;
        }
    }
    assert_false(activity.is_coarse);
    ldc_activity_add(&activity, first, first);
    assert_true(activity.is_coarse);
    ldc_activity_finish(&activity);
    assert_int_equal(activity.busy, busy);
    assert_int_equal(activity.idle, last - first - busy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(percentiles_keep_their_stated_error),
                                       cmocka_unit_test(the_largest_values_do_not_wrap),
                                       cmocka_unit_test(overlapping_intervals_count_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
