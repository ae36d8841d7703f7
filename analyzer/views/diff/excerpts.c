// Reads excerpts, and makes digests of captures as docs/trace-format.md defines them.
#include "analyzer/views/diff/excerpts.h"

#include "analyzer/values/values.h"

#include <math.h>
#include <string.h>

LdcReader ldc_reader_open(const LdcExcerpt *excerpt, const void *summary)
{
    if (excerpt->spill)
        return (LdcReader){.excerpt = *excerpt};
    return (LdcReader){*excerpt, excerpt->range, (const uint8_t *)summary + excerpt->position,
                       NULL};
}

void ldc_reader_clear(LdcReader *reader)
{
    g_free(reader->buffer);
}

const uint8_t *ldc_reader_get(LdcReader *reader, LdcRange range)
{
    const LdcExcerpt *excerpt = &reader->excerpt;
    if (ldc_range_is_empty(range) || !ldc_range_contains(excerpt->range, range))
        return NULL;
    if (!ldc_range_contains(reader->window, range)) {
        size_t size = MIN(excerpt->range.end - range.begin, LDC_READER_WINDOW);
        if (!reader->buffer)
            reader->bytes = reader->buffer = g_malloc(LDC_READER_WINDOW);
        reader->window = (LdcRange){0};
        if (!ldc_spill_read(excerpt->spill, excerpt->position + range.begin - excerpt->range.begin,
                            reader->buffer, size))
            return NULL;
        reader->window = (LdcRange){range.begin, range.begin + size};
    }
    return reader->bytes + (range.begin - reader->window.begin);
}

static uint64_t mix(uint64_t word)
{
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

// Until the end, `norm` holds the sum of squares.
static void add_floats(LdcStatistics *sums, const uint8_t *bytes, size_t size, size_t width)
{
    const LdcType type = {.kind = LDC_TYPE_FLOAT, .size = width};
    for (size_t at = 0; at + width <= size; at += width, sums->count++) {
        double value = ldc_value_float(&type, bytes + at);
        if (isnan(value)) {
            sums->first_nan = sums->nans++ ? sums->first_nan : sums->count;
        } else if (isinf(value)) {
            sums->first_infinity = sums->infinities++ ? sums->first_infinity : sums->count;
        } else {
            sums->minimum = fmin(sums->minimum, value);
            sums->maximum = fmax(sums->maximum, value);
            sums->norm += value * value;
        }
    }
}

static void take_root(LdcStatistics *sums)
{
    sums->norm = isfinite(sums->norm) ? sqrt(sums->norm) : NAN;
}

LdcDigest ldc_excerpt_digest(const LdcExcerpt *capture)
{
    const LdcStatistics none = {.minimum = NAN, .maximum = NAN};
    uint64_t size = capture->range.end;
    LdcDigest digest = {size, size, true, .floats = none, none};
    g_auto(LdcReader) reader = ldc_reader_open(capture, NULL);
    for (uint64_t done = 0, length; done < size; done += length) {
        length = MIN(size - done, LDC_READER_WINDOW);
        const uint8_t *bytes = ldc_reader_get(&reader, (LdcRange){done, done + length});
        if (!bytes)
            break;
        for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
            uint64_t word = 0;
            memcpy(&word, bytes + at, MIN(length - at, sizeof word));
            digest.hash +=
                mix(word + ((done + at) / sizeof word + 1) * UINT64_C(0x9e3779b97f4a7c15));
        }
        add_floats(&digest.floats, bytes, length, sizeof(float));
        add_floats(&digest.doubles, bytes, length, sizeof(double));
    }
    digest.hash = mix(digest.hash);
    take_root(&digest.floats);
    take_root(&digest.doubles);
    return digest;
}

void ldc_excerpt_release(const LdcExcerpt *excerpt)
{
    if (excerpt->spill)
        ldc_spill_release(excerpt->spill,
                          (LdcRange){excerpt->position, excerpt->position + excerpt->range.end});
}
