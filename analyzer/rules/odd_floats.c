// Walks through a type to the floats in it.
#include "analyzer/rules/odd_floats.h"

#include "analyzer/values/values.h"

#include <math.h>

size_t ldc_float_widths(const LdcType *type)
{
    if (type->kind == LDC_TYPE_VECTOR || type->kind == LDC_TYPE_ARRAY)
        return ldc_float_widths(type->element);
    size_t widths = type->kind == LDC_TYPE_FLOAT ? type->size : 0;
    for (size_t i = 0; type->kind == LDC_TYPE_STRUCT && i < type->count; i++)
        widths |= ldc_float_widths(type->fields[i].type);
    return widths;
}

static bool is_float_at(const LdcType *type, size_t offset, size_t width)
{
    if (type->kind == LDC_TYPE_VECTOR || type->kind == LDC_TYPE_ARRAY)
        return offset < type->count * type->element->size &&
               is_float_at(type->element, offset % type->element->size, width);
    for (size_t i = 0; type->kind == LDC_TYPE_STRUCT && i < type->count; i++) {
        const LdcField *field = &type->fields[i];
        if (offset >= field->offset && is_float_at(field->type, offset - field->offset, width))
            return true;
    }
    return type->kind == LDC_TYPE_FLOAT && offset == 0 && type->size == width;
}

// Finds the first float of the scan's class at or after `from`, in the value at `offset`. A union
// is passed over, as nothing tells which of its fields is meant.
static bool find_in_value(const LdcFloatScan *scan, const LdcType *type, size_t offset, size_t from,
                          LdcRange *found)
{
    if (offset >= scan->size || offset + type->size <= from)
        return false;
    if (type->kind == LDC_TYPE_FLOAT) {
        *found = (LdcRange){offset, offset + type->size};
        return found->end <= scan->size &&
               fpclassify(ldc_value_float(type, scan->bytes + offset)) == scan->class;
    }
    bool is_list = type->kind == LDC_TYPE_VECTOR || type->kind == LDC_TYPE_ARRAY;
    for (size_t i = 0;
         (is_list || type->kind == LDC_TYPE_STRUCT) && i < MIN(type->count, scan->size); i++) {
        if (is_list
                ? find_in_value(scan, type->element, offset + i * type->element->size, from, found)
                : find_in_value(scan, type->fields[i].type, offset + type->fields[i].offset, from,
                                found))
            return true;
    }
    return false;
}

bool ldc_scan_find(const LdcFloatScan *scan, const LdcType *element, size_t from, LdcRange *found)
{
    for (size_t offset = 0; element->size && offset < scan->size; offset += element->size) {
        if (find_in_value(scan, element, offset, from, found))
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

LdcFloatTally ldc_tally_of(const LdcDigest *digest, size_t width, int class)
{
    const LdcStatistics *statistics = width == sizeof(float) ? &digest->floats : &digest->doubles;
    uint64_t first = class == FP_NAN ? statistics->first_nan : statistics->first_infinity;
    return (LdcFloatTally){class == FP_NAN ? statistics->nans : statistics->infinities,
                           {first * width, (first + 1) * width},
                           class == FP_NAN ? statistics->nan_bits : 0};
}

bool ldc_tally_is_meant(const LdcFloatTally *tally, const LdcType *element)
{
    return tally->count && element->size &&
           is_float_at(element, tally->first.begin % element->size,
                       tally->first.end - tally->first.begin);
}

const LdcType *ldc_access_float_element(const LdcAccess *access)
{
    const LdcType *type = access->memory->kind == LDC_MEMORY_IMAGE
                              ? ldc_image_channel_type(&access->memory->image)
                              : access->command->launch.parameters[access->parameter].type;
    return type && ldc_float_widths(type) ? type : NULL;
}
