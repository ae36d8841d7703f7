// Looks at the floats of a sample, or at what a digest counted.
#include "analyzer/rules/nans/floats.h"

#include "analyzer/model/elements.h"
#include "analyzer/values/values.h"
#include "analyzer/values/walk.h"
#include "tracepoints/narrow_floats.h"

#include <math.h>

typedef struct {
    const LdcFloatScan *scan;
    size_t from;
    LdcRange *found;
} Search;

// A union is passed over, as nothing tells which of its fields is meant.
static LdcWalkStep stop_at_match(LdcValuePart *part, void *data)
{
    const Search *search = data;
    const LdcFloatScan *scan = search->scan;
    size_t end = part->offset + part->type->size;
    if (part->offset >= scan->size)
        return LDC_WALK_OUT;
    if (end <= search->from || part->type->kind == LDC_TYPE_UNION)
        return LDC_WALK_OVER;
    if (part->type->kind != LDC_TYPE_FLOAT)
        return ldc_type_is_scalar(part->type) ? LDC_WALK_OVER : LDC_WALK_INTO;
    if (end > scan->size ||
        fpclassify(ldc_value_float(part->type, scan->bytes + part->offset)) != scan->class)
        return LDC_WALK_OVER;
    *search->found = (LdcRange){part->offset, end};
    return LDC_WALK_STOP;
}

bool ldc_scan_find(const LdcFloatScan *scan, const LdcType *element, size_t from, LdcRange *found)
{
    Search search = {scan, from, found};
    for (size_t offset = 0; element->size && offset < scan->size; offset += element->size) {
        if (!ldc_walk(element, offset, stop_at_match, NULL, &search))
            return true;
    }
    return false;
}

LdcFloatScan ldc_scan_of(GBytes *sample, int class)
{
    LdcFloatScan scan = {.class = class};
    scan.bytes = sample ? g_bytes_get_data(sample, &scan.size) : NULL;
    return scan;
}

size_t ldc_digest_widths(const LdcDigest *digest)
{
    return digest->format ? trace_float_width(digest->format) : sizeof(float) | sizeof(double);
}

LdcFloatTally ldc_tally_of(const LdcDigest *digest, size_t width, int class)
{
    if (!(width & ldc_digest_widths(digest)))
        return (LdcFloatTally){0};
    const LdcStatistics *statistics = width < sizeof(double) ? &digest->floats : &digest->doubles;
    uint64_t first = class == FP_NAN ? statistics->first_nan : statistics->first_infinity;
    return (LdcFloatTally){class == FP_NAN ? statistics->nans : statistics->infinities,
                           {first * width, (first + 1) * width},
                           class == FP_NAN ? statistics->nan_bits : 0};
}

bool ldc_tally_is_meant(const LdcFloatTally *tally, const LdcType *element)
{
    if (!tally->count || !element->size)
        return false;
    size_t within;
    const LdcType *number =
        ldc_type_number_at(element, tally->first.begin % element->size, &within);
    return number && number->kind == LDC_TYPE_FLOAT && within == 0 &&
           number->size == tally->first.end - tally->first.begin;
}

const LdcType *ldc_access_float_element(const LdcAccess *access)
{
    const LdcType *type = access->memory->kind == LDC_MEMORY_IMAGE
                              ? ldc_image_channel_type(&access->memory->image)
                              : access->command->launch.parameters[access->parameter].type;
    return type && ldc_type_float_widths(type) ? type : NULL;
}
