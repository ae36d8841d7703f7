// A distribution of durations in bounded memory: a list while they are few, and then a histogram.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Up to this many values, percentiles are exact. Past it they are off by at most 1/128.
enum { LDC_MAX_EXACT_VALUES = 1024 };

// All zeros is empty.
typedef struct {
    uint64_t count, total, minimum, maximum;
    GArray *values;
    uint64_t **octaves; // in place of `values`: for each power of two, its buckets or NULL
} LdcDistribution;

void ldc_distribution_add(LdcDistribution *distribution, uint64_t value);
void ldc_distribution_merge(LdcDistribution *distribution, const LdcDistribution *other);
void ldc_distribution_clear(LdcDistribution *distribution);

// The smallest value that `percent` of them do not exceed. There must be one.
uint64_t ldc_distribution_percentile(const LdcDistribution *distribution, unsigned percent);

// A trace can hold any number, so sums stop at the largest that JSON readers take for an integer.
static inline void ldc_accumulate(uint64_t *sum, uint64_t value)
{
    *sum = MIN(*sum + MIN(value, INT64_MAX), INT64_MAX);
}
