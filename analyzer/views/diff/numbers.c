// Flattens types to marks, which outlive the build that a type belongs to.
#include "analyzer/views/diff/numbers.h"

#include "analyzer/values/values.h"

#include <string.h>

enum { SIZE_MASK = (1 << LDC_MARK_KIND_SHIFT) - 1 };

bool ldc_type_is_known(const LdcType *type)
{
    return type && type->kind != LDC_TYPE_OPAQUE && type->size > 0;
}

// Only the bytes of a union's smallest member hold a value whichever member was set.
static const LdcField *smallest_member(const LdcType *type)
{
    const LdcField *smallest = &type->fields[0];
    for (size_t i = 1; i < type->count; i++) {
        if (type->fields[i].type->size < smallest->type->size)
            smallest = &type->fields[i];
    }
    return smallest;
}

static bool is_number(const LdcType *type)
{
    return type->kind != LDC_TYPE_OPAQUE && type->kind <= LDC_TYPE_FLOAT &&
           type->size <= sizeof(uint64_t);
}

static void mark(LdcMark *marks, size_t size, size_t offset, const LdcType *type, LdcMark rest)
{
    if (offset >= size || type->size == 0)
        return;
    if (is_number(type) && type->size <= size - offset) {
        marks[offset] = (LdcMark)((size_t)type->kind << LDC_MARK_KIND_SHIFT | type->size);
    } else if (type->kind == LDC_TYPE_UNION && type->count) {
        const LdcType *smallest = smallest_member(type)->type;
        mark(marks, size, offset, smallest, rest);
        for (size_t at = smallest->size; at < MIN(type->size, size - offset); at++)
            marks[offset + at] = rest;
    } else if (type->kind == LDC_TYPE_STRUCT) {
        for (size_t i = 0; i < type->count; i++)
            mark(marks, size, offset + type->fields[i].offset, type->fields[i].type, rest);
    } else if (type->kind == LDC_TYPE_VECTOR || type->kind == LDC_TYPE_ARRAY) {
        for (size_t i = 0; i < type->count && offset < size; i++, offset += type->element->size)
            mark(marks, size, offset, type->element, rest);
    }
}

void ldc_marks_fill(LdcMark *marks, size_t size, const LdcType *element, LdcMark rest)
{
    memset(marks, 0, size);
    for (size_t offset = 0; offset < size; offset += element->size)
        mark(marks, size, offset, element, rest);
}

// Returns how many bytes of the type belong to numbers.
static size_t survey(const LdcType *type, bool *has_floats)
{
    if (is_number(type)) {
        *has_floats |= type->kind == LDC_TYPE_FLOAT;
        return type->size;
    }
    if (type->kind == LDC_TYPE_VECTOR || type->kind == LDC_TYPE_ARRAY)
        return type->count * survey(type->element, has_floats);
    if (type->kind == LDC_TYPE_UNION && type->count)
        return survey(smallest_member(type)->type, has_floats);
    size_t filled = 0;
    for (size_t i = 0; type->kind == LDC_TYPE_STRUCT && i < type->count; i++)
        filled += survey(type->fields[i].type, has_floats);
    return filled;
}

LdcMakeup ldc_type_makeup(const LdcType *type)
{
    LdcMakeup makeup = {0};
    makeup.has_holes = survey(type, &makeup.has_floats) < type->size;
    return makeup;
}

LdcType ldc_mark_type(LdcMark mark)
{
    return (LdcType){.kind = (LdcTypeKind)(mark >> LDC_MARK_KIND_SHIFT), .size = mark & SIZE_MASK};
}

long double ldc_number_read(const LdcType *type, const uint8_t *bytes)
{
    if (type->kind == LDC_TYPE_FLOAT)
        return ldc_value_float(type, bytes);
    return type->kind == LDC_TYPE_SIGNED ? (long double)ldc_value_signed(type, bytes)
                                         : (long double)ldc_value_unsigned(type, bytes);
}
