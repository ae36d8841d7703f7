// Walks a type over bytes.
#include "analyzer/values/print.h"

#include "analyzer/model/text.h"
#include "analyzer/values/values.h"
#include "analyzer/views/output.h"

#include <inttypes.h>
#include <math.h>

enum { NUMBER_SIZE = 32 };

static bool is_scalar(const LdcType *type)
{
    return type->kind <= LDC_TYPE_FLOAT;
}

static bool has_fields(const LdcType *type)
{
    return type->kind == LDC_TYPE_STRUCT || type->kind == LDC_TYPE_UNION;
}

// With the fewest digits that read back as the same number.
static void format_float(char text[NUMBER_SIZE], const LdcType *type, const uint8_t *bytes)
{
    double value = ldc_value_float(type, bytes);
    if (isnan(value)) {
        g_strlcpy(text, "nan", NUMBER_SIZE);
        return;
    }
    static const char *const formats[][5] = {
        {"%.5g"}, {"%.6g", "%.7g", "%.8g", "%.9g"}, {"%.15g", "%.16g", "%.17g"}};
    for (const char *const *format = formats[MIN(type->size / 4, 2)]; *format; format++) {
        double back = g_ascii_strtod(g_ascii_formatd(text, NUMBER_SIZE, *format, value), NULL);
        if (type->size == 4 ? (float)back == (float)value : back == value)
            return;
    }
}

static void format_scalar(char text[NUMBER_SIZE], const LdcType *type, const uint8_t *bytes)
{
    if (type->kind == LDC_TYPE_FLOAT)
        format_float(text, type, bytes);
    else if (type->kind == LDC_TYPE_SIGNED)
        g_snprintf(text, NUMBER_SIZE, "%" PRId64, ldc_value_signed(type, bytes));
    else if (type->kind == LDC_TYPE_UNSIGNED)
        g_snprintf(text, NUMBER_SIZE, "%" PRIu64, ldc_value_unsigned(type, bytes));
    else
        g_snprintf(text, NUMBER_SIZE, "0x%0*" PRIx64, 2 * (int)MIN(type->size, 8),
                   ldc_value_unsigned(type, bytes));
}

// Part `index` of a vector, array, struct or union.
static LdcField part_of(const LdcType *type, size_t index)
{
    return has_fields(type) ? type->fields[index]
                            : (LdcField){NULL, index * type->element->size, type->element};
}

// Whether any number of a value at `offset` lies within `size` bytes.
static bool is_present(const LdcType *type, size_t offset, size_t size)
{
    if (offset >= size || type->size == 0)
        return false;
    if (is_scalar(type))
        return type->size <= size - offset;
    return type->count && is_present(part_of(type, 0).type, offset + part_of(type, 0).offset, size);
}

// Unions within unions multiply, so one value prints at most this many numbers for each byte.
enum { NUMBERS_PER_BYTE = 4 };

typedef struct {
    const uint8_t *bytes;
    size_t size, numbers_left;
} Walk;

static bool can_print(const Walk *walk, const LdcType *type, size_t offset)
{
    return walk->numbers_left && is_present(type, offset, walk->size);
}

static void append_value(GString *out, Walk *walk, const LdcType *type, size_t offset)
{
    if (is_scalar(type)) {
        char text[NUMBER_SIZE];
        format_scalar(text, type, walk->bytes + offset);
        g_string_append(out, text);
        walk->numbers_left--;
        return;
    }
    const char *brackets = has_fields(type) ? "{}" : type->kind == LDC_TYPE_VECTOR ? "()" : "[]";
    g_string_append_c(out, brackets[0]);
    for (size_t i = 0; i < type->count; i++) {
        LdcField part = part_of(type, i);
        g_string_append(out, i ? ", " : "");
        if (!can_print(walk, part.type, offset + part.offset)) {
            g_string_append(out, "...");
            break;
        }
        if (part.name && *part.name) {
            ldc_append_escaped(out, part.name);
            g_string_append_c(out, '=');
        }
        append_value(out, walk, part.type, offset + part.offset);
    }
    g_string_append_c(out, brackets[1]);
}

static json_object *scalar_to_json(const LdcType *type, const uint8_t *bytes)
{
    if (type->kind == LDC_TYPE_SIGNED)
        return json_object_new_int64(ldc_value_signed(type, bytes));
    if (type->kind == LDC_TYPE_UNSIGNED)
        return json_object_new_uint64(ldc_value_unsigned(type, bytes));
    char text[NUMBER_SIZE];
    format_scalar(text, type, bytes);
    double value = type->kind == LDC_TYPE_FLOAT ? ldc_value_float(type, bytes) : NAN;
    return isfinite(value) ? json_object_new_double_s(value, text) : json_object_new_string(text);
}

static json_object *value_to_json(Walk *walk, const LdcType *type, size_t offset)
{
    if (is_scalar(type)) {
        walk->numbers_left--;
        return scalar_to_json(type, walk->bytes + offset);
    }
    json_object *whole = has_fields(type) ? json_object_new_object() : json_object_new_array();
    for (size_t i = 0; i < type->count; i++) {
        LdcField part = part_of(type, i);
        if (!can_print(walk, part.type, offset + part.offset))
            break;
        json_object *value = value_to_json(walk, part.type, offset + part.offset);
        if (has_fields(type)) {
            g_autofree char *name = part.name && *part.name ? g_utf8_make_valid(part.name, -1)
                                                            : g_strdup_printf("#%zu", i);
            json_object_object_add(whole, name, value);
        } else {
            json_object_array_add(whole, value);
        }
    }
    return whole;
}

static const LdcType *element_of(const LdcValues *values)
{
    static const LdcType word = {.kind = LDC_TYPE_OPAQUE, .name = "word", .size = 4};
    static const LdcType byte = {.kind = LDC_TYPE_OPAQUE, .name = "byte", .size = 1};
    const LdcType *type = values->type;
    if (type && type->kind != LDC_TYPE_OPAQUE && is_present(type, 0, values->size))
        return type;
    return values->size % word.size ? &byte : &word;
}

static Walk walk_of(const LdcValues *values)
{
    return (Walk){values->bytes, values->size, NUMBERS_PER_BYTE * values->size};
}

void ldc_append_values(GString *out, const LdcValues *values)
{
    const LdcType *type = element_of(values);
    Walk walk = walk_of(values);
    size_t offset = 0;
    for (; can_print(&walk, type, offset); offset += type->size) {
        g_string_append(out, offset ? ", " : "");
        append_value(out, &walk, type, offset);
    }
    if (values->is_cut || offset < values->size)
        g_string_append(out, ", ...");
}

json_object *ldc_values_to_json(const LdcValues *values)
{
    const LdcType *type = element_of(values);
    Walk walk = walk_of(values);
    json_object *array = json_object_new_array();
    for (size_t offset = 0; can_print(&walk, type, offset); offset += type->size)
        json_object_array_add(array, value_to_json(&walk, type, offset));
    return array;
}
