// The histogram has 64 buckets for each power of two, made when a value first falls there.
#include "analyzer/views/stats/distribution.h"

enum { BUCKET_BITS = 6, BUCKETS = 1 << BUCKET_BITS, OCTAVES = 64 - BUCKET_BITS + 1 };

static uint64_t *buckets_of(LdcDistribution *distribution, unsigned octave)
{
    if (!distribution->octaves[octave])
        distribution->octaves[octave] = g_new0(uint64_t, BUCKETS);
    return distribution->octaves[octave];
}

// Octave 0 holds the values below BUCKETS; the buckets of octave N are 2^(N-1) wide.
static void count_in_bucket(LdcDistribution *distribution, uint64_t value)
{
    unsigned octave = value < BUCKETS ? 0 : g_bit_storage(value) - BUCKET_BITS;
    buckets_of(distribution, octave)[octave ? (value >> (octave - 1)) - BUCKETS : value]++;
}

static uint64_t middle_of(unsigned octave, uint64_t bucket)
{
    uint64_t width = octave ? UINT64_C(1) << (octave - 1) : 1;
    return octave ? (BUCKETS + bucket) * width + width / 2 : bucket;
}

static void make_histogram(LdcDistribution *distribution)
{
    if (distribution->octaves)
        return;
    distribution->octaves = g_new0(uint64_t *, OCTAVES);
    g_autoptr(GArray) values = g_steal_pointer(&distribution->values);
    for (guint i = 0; values && i < values->len; i++)
        count_in_bucket(distribution, g_array_index(values, uint64_t, i));
}

static void widen(LdcDistribution *distribution, uint64_t minimum, uint64_t maximum)
{
    distribution->minimum = distribution->count ? MIN(distribution->minimum, minimum) : minimum;
    distribution->maximum = MAX(distribution->maximum, maximum);
}

void ldc_distribution_add(LdcDistribution *distribution, uint64_t value)
{
    widen(distribution, value, value);
    ldc_accumulate(&distribution->total, value);
    if (++distribution->count > LDC_MAX_EXACT_VALUES) {
        make_histogram(distribution);
        count_in_bucket(distribution, value);
        return;
    }
    if (!distribution->values)
        distribution->values = g_array_new(FALSE, FALSE, sizeof value);
    g_array_append_val(distribution->values, value);
}

void ldc_distribution_merge(LdcDistribution *distribution, const LdcDistribution *other)
{
    for (guint i = 0; other->values && i < other->values->len; i++)
        ldc_distribution_add(distribution, g_array_index(other->values, uint64_t, i));
    if (!other->octaves)
        return;
    make_histogram(distribution);
    widen(distribution, other->minimum, other->maximum);
    distribution->count += other->count;
    ldc_accumulate(&distribution->total, other->total);
    for (unsigned octave = 0; octave < OCTAVES; octave++) {
        for (unsigned i = 0; other->octaves[octave] && i < BUCKETS; i++)
            buckets_of(distribution, octave)[i] += other->octaves[octave][i];
    }
}

void ldc_distribution_clear(LdcDistribution *distribution)
{
    for (unsigned octave = 0; distribution->octaves && octave < OCTAVES; octave++)
        g_free(distribution->octaves[octave]);
    g_free(distribution->octaves);
    if (distribution->values)
        g_array_unref(distribution->values);
    *distribution = (LdcDistribution){0};
}

static int compare_values(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

uint64_t ldc_distribution_percentile(const LdcDistribution *distribution, unsigned percent)
{
    uint64_t place = MAX((distribution->count * percent + 99) / 100, 1), passed = 0;
    if (distribution->values) {
        g_array_sort(distribution->values, compare_values);
        return g_array_index(distribution->values, uint64_t, place - 1);
    }
    for (unsigned octave = 0; octave < OCTAVES; octave++) {
        for (unsigned i = 0; distribution->octaves[octave] && i < BUCKETS; i++) {
            passed += distribution->octaves[octave][i];
            if (passed >= place)
                return CLAMP(middle_of(octave, i), distribution->minimum, distribution->maximum);
        }
    }
    return distribution->maximum;
}
