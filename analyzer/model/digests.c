// Reads digests, and picks their statistics by type.
#include "analyzer/model/digests.h"

#include "analyzer/values/values.h"
#include "tracepoints/digest.h"
#include "tracepoints/narrow_floats.h"

#include <glib.h>
#include <math.h>
#include <string.h>

// Narrow floats have been widened.
static bool read_statistics(LdcStatistics *statistics, LdcWords words, uint64_t count, size_t width)
{
    struct trace_statistics raw;
    if (words.count < sizeof raw / sizeof *words.items)
        return false;
    memcpy(&raw, words.items, sizeof raw);
    if (raw.nans > count || raw.infinities > count - raw.nans ||
        (raw.nans && raw.first_nan >= count) || (raw.infinities && raw.first_infinity >= count))
        return false;
    bool has_finite = raw.nans + raw.infinities < count;
    double squares = ldc_float_decode(raw.squares, width);
    *statistics = (LdcStatistics){
        .count = count,
        .nans = raw.nans,
        .infinities = raw.infinities,
        .first_nan = raw.first_nan,
        .first_infinity = raw.first_infinity,
        .nan_bits = raw.nan,
        .minimum = has_finite ? ldc_float_decode(raw.minimum, width) : NAN,
        .maximum = has_finite ? ldc_float_decode(raw.maximum, width) : NAN,
    };
    // The device leaves out values so small that their squares would be denormal.
    double largest = fmax(fabs(statistics->minimum), fabs(statistics->maximum));
    double least = ldexp(1, width == sizeof(float) ? -30 : -470);
    statistics->norm =
        isfinite(squares) && (largest == 0 || largest >= least) ? sqrt(squares) : NAN;
    return true;
}

LdcDigest *ldc_digest_new(const LdcRecord *record)
{
    LdcDigest digest = {.size = record->as.sample.size,
                        .hash = record->as.sample.hash,
                        .format = (unsigned)record->as.sample.format};
    if (!read_statistics(&digest.floats, record->as.sample.floats,
                         digest.size / trace_float_width(digest.format), sizeof(float)))
        return NULL;
    digest.has_doubles =
        !digest.format && read_statistics(&digest.doubles, record->as.sample.doubles,
                                          digest.size / sizeof(double), sizeof(double));
    return g_memdup2(&digest, sizeof digest);
}

const LdcStatistics *ldc_digest_statistics(const LdcDigest *digest, const LdcType *element)
{
    size_t width = digest && element ? ldc_type_packed_float_width(element) : 0;
    if (width == sizeof(double) && digest->has_doubles)
        return &digest->doubles;
    return width && width == trace_float_width(digest->format) &&
                   ldc_float_format(element) == digest->format
               ? &digest->floats
               : NULL;
}
