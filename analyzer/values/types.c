// Answers questions about a type's layout, in time that does not grow with the length of an array.
#include "analyzer/values/types.h"

const LdcType *ldc_type_number_at(const LdcType *type, size_t offset, size_t *within)
{
    if (ldc_type_has_elements(type))
        return offset < type->count * type->element->size
                   ? ldc_type_number_at(type->element, offset % type->element->size, within)
                   : NULL;
    for (size_t i = 0; type->kind == LDC_TYPE_STRUCT && i < type->count; i++) {
        const LdcField *field = &type->fields[i];
        if (offset >= field->offset && offset - field->offset < field->type->size)
            return ldc_type_number_at(field->type, offset - field->offset, within);
    }
    *within = offset;
    return ldc_type_is_number(type) ? type : NULL;
}

const LdcType *ldc_type_smallest_member(const LdcType *type)
{
    const LdcType *smallest = type->fields[0].type;
    for (size_t i = 1; i < type->count; i++) {
        if (type->fields[i].type->size < smallest->size)
            smallest = type->fields[i].type;
    }
    return smallest;
}

size_t ldc_type_number_bytes(const LdcType *type, bool *has_floats)
{
    if (ldc_type_is_number(type)) {
        *has_floats |= type->kind == LDC_TYPE_FLOAT;
        return type->size;
    }
    if (ldc_type_has_elements(type))
        return type->count * ldc_type_number_bytes(type->element, has_floats);
    if (type->kind == LDC_TYPE_UNION && type->count)
        return ldc_type_number_bytes(ldc_type_smallest_member(type), has_floats);
    size_t bytes = 0;
    for (size_t i = 0; type->kind == LDC_TYPE_STRUCT && i < type->count; i++)
        bytes += ldc_type_number_bytes(type->fields[i].type, has_floats);
    return bytes;
}

size_t ldc_type_float_widths(const LdcType *type)
{
    if (ldc_type_has_elements(type))
        return ldc_type_float_widths(type->element);
    size_t widths = type->kind == LDC_TYPE_FLOAT ? type->size : 0;
    for (size_t i = 0; type->kind == LDC_TYPE_STRUCT && i < type->count; i++)
        widths |= ldc_type_float_widths(type->fields[i].type);
    return widths;
}

size_t ldc_type_packed_float_width(const LdcType *type)
{
    if (ldc_type_has_elements(type))
        return type->count * type->element->size == type->size
                   ? ldc_type_packed_float_width(type->element)
                   : 0;
    if (type->kind != LDC_TYPE_STRUCT)
        return type->kind == LDC_TYPE_FLOAT ? type->size : 0;
    size_t width = 0, size = 0;
    for (size_t i = 0; i < type->count; i++) {
        size_t field = ldc_type_packed_float_width(type->fields[i].type);
        if (!field || (width && field != width))
            return 0;
        width = field;
        size += type->fields[i].type->size;
    }
    return size == type->size ? width : 0;
}
