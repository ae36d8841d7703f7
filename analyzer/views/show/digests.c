// A digest in the human trace, as text and as JSON.
#include "analyzer/model/elements.h"
#include "analyzer/model/text.h"
#include "analyzer/values/values.h"
#include "analyzer/views/show/show.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    const LdcDigest *digest;
    const LdcStatistics *statistics; // or NULL
} Shown;

static Shown shown_of(const LdcLaunch *launch, size_t index, LdcMoment moment)
{
    const LdcLaunchArgument *argument = &launch->arguments[index];
    const LdcDigest *digest = argument->memory ? argument->digests[moment] : NULL;
    if (!digest || (moment == LDC_BEFORE && argument->has_no_value))
        return (Shown){0};
    return (Shown){digest, ldc_digest_statistics(digest, ldc_argument_element(launch, index))};
}

// Prints with the digits of the width that the statistics were taken in.
static LdcValues values_of(Shown shown, double number, void *room)
{
    static const LdcType single = {.kind = LDC_TYPE_FLOAT, .name = "float", .size = sizeof(float)};
    static const LdcType twice = {.kind = LDC_TYPE_FLOAT, .name = "double", .size = sizeof(double)};
    const LdcType *type = shown.statistics == &shown.digest->floats ? &single : &twice;
    memcpy(room, type == &single ? (void *)&(float){(float)number} : &number, type->size);
    return (LdcValues){type, room, type->size, false};
}

static void append_number(GString *line, const char *name, Shown shown, double number)
{
    double room;
    LdcValues values = values_of(shown, number, &room);
    g_string_append_printf(line, ", %s ", name);
    if (isnan(number))
        g_string_append(line, "unknown");
    else
        ldc_append_values(line, &values);
}

static void append_count(GString *line, uint64_t count, const char *one, const char *many,
                         uint64_t first)
{
    if (count)
        g_string_append_printf(line, ", %" PRIu64 " %s index %" PRIu64, count,
                               count == 1 ? one : many, first);
}

char *ldc_digest_text(const LdcLaunch *launch, size_t index, LdcMoment moment)
{
    Shown shown = shown_of(launch, index, moment);
    const LdcStatistics *statistics = shown.statistics;
    if (!shown.digest)
        return NULL;
    GString *line = g_string_new(NULL);
    g_string_printf(line, "digest of %s: hash %016" PRIx64, ldc_size_text(shown.digest->size),
                    shown.digest->hash);
    if (statistics && !isnan(statistics->minimum)) {
        append_number(line, "minimum", shown, statistics->minimum);
        append_number(line, "maximum", shown, statistics->maximum);
        append_number(line, "norm", shown, statistics->norm);
    }
    if (statistics) {
        append_count(line, statistics->nans, "NaN at", "NaNs from", statistics->first_nan);
        append_count(line, statistics->infinities, "infinity at", "infinities from",
                     statistics->first_infinity);
    }
    return g_string_free(line, FALSE);
}

json_object *ldc_value_to_json(const LdcValues *value)
{
    json_object *array = ldc_values_to_json(value);
    if (json_object_array_length(array) != 1)
        return array;
    json_object *only = json_object_get(json_object_array_get_idx(array, 0));
    json_object_put(array);
    return only;
}

static json_object *number_to_json(Shown shown, double number)
{
    double room;
    LdcValues values = values_of(shown, number, &room);
    return isnan(number) ? NULL : ldc_value_to_json(&values);
}

json_object *ldc_digest_to_json(const LdcLaunch *launch, size_t index, LdcMoment moment)
{
    Shown shown = shown_of(launch, index, moment);
    const LdcStatistics *statistics = shown.statistics;
    if (!shown.digest)
        return NULL;
    json_object *object = json_object_new_object();
    g_autofree char *hash = g_strdup_printf("%016" PRIx64, shown.digest->hash);
    ldc_json_add(object, "size", json_object_new_uint64(shown.digest->size));
    ldc_json_add(object, "hash", json_object_new_string(hash));
    if (!statistics)
        return object;
    ldc_json_add(object, "minimum", number_to_json(shown, statistics->minimum));
    ldc_json_add(object, "maximum", number_to_json(shown, statistics->maximum));
    ldc_json_add(object, "norm", number_to_json(shown, statistics->norm));
    ldc_json_add(object, "nans", json_object_new_uint64(statistics->nans));
    ldc_json_add(object, "first_nan",
                 statistics->nans ? json_object_new_uint64(statistics->first_nan) : NULL);
    ldc_json_add(object, "infinities", json_object_new_uint64(statistics->infinities));
    ldc_json_add(object, "first_infinity",
                 statistics->infinities ? json_object_new_uint64(statistics->first_infinity)
                                        : NULL);
    return object;
}
