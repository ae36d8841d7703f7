// Prints each part that a walk over the bytes meets, for as long as the bytes last.
#include "analyzer/values/print.h"

#include "analyzer/values/escape.h"
#include "analyzer/values/values.h"
#include "analyzer/values/walk.h"

#include <inttypes.h>
#include <math.h>

enum { NUMBER_SIZE = 32 };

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

// Whether the first number of a value at `offset` lies within `size` bytes.
static bool is_present(const LdcType *type, size_t offset, size_t size)
{
    if (offset >= size || type->size == 0)
        return false;
    if (ldc_type_is_scalar(type))
        return type->size <= size - offset;
    if (!type->count)
        return false;
    return ldc_type_has_fields(type)
               ? is_present(type->fields[0].type, offset + type->fields[0].offset, size)
               : is_present(type->element, offset, size);
}

// Unions within unions multiply, so one value prints at most this many numbers for each byte.
enum { NUMBERS_PER_BYTE = 4 };

typedef struct {
    const uint8_t *bytes;
    size_t size, numbers_left;
    GString *text;      // where text goes
    json_object *array; // where JSON goes
} Printer;

static bool can_print(const Printer *printer, const LdcType *type, size_t offset)
{
    return printer->numbers_left && is_present(type, offset, printer->size);
}

static const char *brackets_of(const LdcType *type)
{
    return ldc_type_has_fields(type) ? "{}" : type->kind == LDC_TYPE_VECTOR ? "()" : "[]";
}

static LdcWalkStep append_part(LdcValuePart *part, void *data)
{
    Printer *printer = data;
    if (part->index)
        g_string_append(printer->text, ", ");
    if (!can_print(printer, part->type, part->offset)) {
        g_string_append(printer->text, "...");
        return LDC_WALK_OUT;
    }
    if (part->name) {
        ldc_append_escaped(printer->text, part->name);
        g_string_append_c(printer->text, '=');
    }
    if (!ldc_type_is_scalar(part->type)) {
        g_string_append_c(printer->text, brackets_of(part->type)[0]);
        return LDC_WALK_INTO;
    }
    char text[NUMBER_SIZE];
    format_scalar(text, part->type, printer->bytes + part->offset);
    g_string_append(printer->text, text);
    printer->numbers_left--;
    return LDC_WALK_OVER;
}

static void close_part(const LdcValuePart *part, void *data)
{
    const Printer *printer = data;
    g_string_append_c(printer->text, brackets_of(part->type)[1]);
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

// A part's state is its JSON value, to which its children add theirs.
static LdcWalkStep add_part(LdcValuePart *part, void *data)
{
    Printer *printer = data;
    if (!can_print(printer, part->type, part->offset))
        return LDC_WALK_OUT;
    bool is_scalar = ldc_type_is_scalar(part->type);
    printer->numbers_left -= is_scalar;
    part->state = is_scalar ? scalar_to_json(part->type, printer->bytes + part->offset)
                  : ldc_type_has_fields(part->type) ? json_object_new_object()
                                                    : json_object_new_array();
    if (part->parent && ldc_type_has_fields(part->parent->type)) {
        g_autofree char *name =
            part->name ? g_utf8_make_valid(part->name, -1) : g_strdup_printf("#%zu", part->index);
        json_object_object_add(part->parent->state, name, part->state);
    } else {
        json_object_array_add(part->parent ? part->parent->state : printer->array, part->state);
    }
    return is_scalar ? LDC_WALK_OVER : LDC_WALK_INTO;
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

static Printer printer_of(const LdcValues *values)
{
    return (Printer){.bytes = values->bytes,
                     .size = values->size,
                     .numbers_left = NUMBERS_PER_BYTE * values->size};
}

void ldc_append_values(GString *out, const LdcValues *values)
{
    const LdcType *type = element_of(values);
    Printer printer = printer_of(values);
    printer.text = out;
    size_t offset = 0;
    for (; can_print(&printer, type, offset); offset += type->size) {
        g_string_append(out, offset ? ", " : "");
        ldc_walk(type, offset, append_part, close_part, &printer);
    }
    if (values->is_cut || offset < values->size)
        g_string_append(out, ", ...");
}

json_object *ldc_values_to_json(const LdcValues *values)
{
    const LdcType *type = element_of(values);
    Printer printer = printer_of(values);
    printer.array = json_object_new_array();
    for (size_t offset = 0; can_print(&printer, type, offset); offset += type->size)
        ldc_walk(type, offset, add_part, NULL, &printer);
    return printer.array;
}
