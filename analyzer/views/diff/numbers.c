// Flattens types to marks, which outlive the build that a type belongs to.
#include "analyzer/views/diff/numbers.h"

#include "analyzer/values/walk.h"

#include <glib.h>
#include <string.h>

// A float with a format has that, plus LDC_TYPE_UNION, in place of its kind.
enum { SIZE_MASK = (1 << LDC_MARK_KIND_SHIFT) - 1 };

bool ldc_type_is_known(const LdcType *type)
{
    return type && type->kind != LDC_TYPE_OPAQUE && type->size > 0;
}

typedef struct {
    LdcMark *marks;
    size_t size;
    LdcMark rest;
} Marker;

static LdcWalkStep mark_part(LdcValuePart *part, void *data)
{
    const Marker *marker = data;
    const LdcType *type = part->type;
    if (part->offset >= marker->size)
        return LDC_WALK_OUT;
    size_t room = marker->size - part->offset;
    LdcMark *marks = marker->marks + part->offset;
    if (ldc_type_is_number(type) && type->size && type->size <= room) {
        size_t kind = type->format ? LDC_TYPE_UNION + type->format : type->kind;
        marks[0] = (LdcMark)(kind << LDC_MARK_KIND_SHIFT | type->size);
        return LDC_WALK_OVER;
    }
    if (type->kind != LDC_TYPE_UNION || !type->count)
        return LDC_WALK_INTO;
    const LdcType *smallest = ldc_type_smallest_member(type);
    ldc_walk(smallest, part->offset, mark_part, NULL, data);
    for (size_t at = smallest->size; at < MIN(type->size, room); at++)
        marks[at] = marker->rest;
    return LDC_WALK_OVER;
}

void ldc_marks_fill(LdcMark *marks, size_t size, const LdcType *element, LdcMark rest)
{
    memset(marks, 0, size);
    Marker marker = {marks, size, rest};
    for (size_t offset = 0; offset < size; offset += element->size)
        ldc_walk(element, offset, mark_part, NULL, &marker);
}

LdcMakeup ldc_type_makeup(const LdcType *type)
{
    LdcMakeup makeup = {0};
    makeup.has_holes = ldc_type_number_bytes(type, &makeup.has_floats) < type->size;
    return makeup;
}

LdcType ldc_mark_type(LdcMark mark)
{
    unsigned kind = mark >> LDC_MARK_KIND_SHIFT, format = kind - MIN(kind, LDC_TYPE_UNION);
    return (LdcType){format ? LDC_TYPE_FLOAT : (LdcTypeKind)kind, .size = mark & SIZE_MASK,
                     .format = format};
}
