// Reads the NumPy types of a manifest.
#include "cli/replay/element.h"

#include <string.h>

#include "analyzer/kernels/json.h"
#include "cli/common/errors.h"

enum { MAX_ELEMENT_BYTES = 1 << 24 };

// "<f4", or a row such as "(3,)<f4".
static bool read_format(LdcElementRow *row, json_object *format)
{
    if (!json_object_is_type(format, json_type_string))
        return false;
    const char *text = json_object_get_string(format);
    row->count = 1;
    if (*text == '(') {
        char *end;
        row->count = g_ascii_strtoull(text + 1, &end, 10);
        if (row->count > MAX_ELEMENT_BYTES || !g_str_has_prefix(end, ",)"))
            return false;
        text = end + 2;
    }
    text += *text && strchr("<|=", *text);
    // Bytes of no known meaning, such as a pointer's.
    guint64 bytes;
    if (*text == 'V' &&
        g_ascii_string_to_unsigned(text + 1, 10, 1, MAX_ELEMENT_BYTES, &bytes, NULL)) {
        row->count *= bytes;
        text = "u1";
    }
    if (strlen(text) != 2 || !strchr("fiu", text[0]) || !strchr("1248", text[1]))
        return false;
    row->kind = text[0] == 'f'   ? LDC_TYPE_FLOAT
                : text[0] == 'i' ? LDC_TYPE_SIGNED
                                 : LDC_TYPE_UNSIGNED;
    row->size = (size_t)(text[1] - '0');
    return row->kind != LDC_TYPE_FLOAT || row->size > 1;
}

static size_t size_at(json_object *array, size_t index)
{
    json_object *item = json_object_array_get_idx(array, index);
    return json_object_is_type(item, json_type_int) ? (size_t)json_object_get_int64(item)
                                                    : SIZE_MAX;
}

static bool read_struct(LdcElement *element, json_object *dtype)
{
    size_t count, format_count, offset_count, numbers = 0;
    json_object *names = ldc_json_array(dtype, "names", &count);
    json_object *formats = ldc_json_array(dtype, "formats", &format_count);
    json_object *offsets = ldc_json_array(dtype, "offsets", &offset_count);
    element->size = ldc_json_size(dtype, "itemsize");
    if (count == 0 || format_count != count || offset_count != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        LdcElementRow row = {.name = json_object_get_string(json_object_array_get_idx(names, i)),
                             .offset = size_at(offsets, i)};
        if (!read_format(&row, json_object_array_get_idx(formats, i)) ||
            row.offset > element->size || row.count * row.size > element->size - row.offset)
            return false;
        numbers += row.count;
        g_array_append_val(element->rows, row);
    }
    // The members of a union overlap, so there can be more numbers than bytes. The ratio is limited
    // to bound the work.
    return numbers / 64 <= element->size;
}

static bool read_scalars(LdcElement *element, json_object *dtype, size_t element_size)
{
    LdcElementRow row = {.kind = LDC_TYPE_UNSIGNED, .size = 1, .count = 1};
    if (dtype && !read_format(&row, dtype))
        return false;
    element->size = element_size == SIZE_MAX || !element_size ? row.size * row.count : element_size;
    row.count = element->size / row.size;
    g_array_append_val(element->rows, row);
    return element->size % row.size == 0;
}

static bool read_padding(LdcElement *element, json_object *argument)
{
    size_t count;
    json_object *ranges = ldc_json_array(argument, "undefined", &count);
    for (size_t i = 0; i < count; i++) {
        json_object *range = json_object_array_get_idx(ranges, i);
        if (!json_object_is_type(range, json_type_array))
            return false;
        LdcPadding padding = {size_at(range, 0), size_at(range, 1)};
        if (padding.begin > padding.end || padding.end > element->size)
            return false;
        g_array_append_val(element->padding, padding);
    }
    return true;
}

bool ldc_element_read(LdcElement *element, json_object *argument, GError **error)
{
    *element = (LdcElement){.rows = g_array_new(false, false, sizeof(LdcElementRow)),
                            .padding = g_array_new(false, false, sizeof(LdcPadding))};
    json_object *dtype = json_object_object_get(argument, "dtype");
    bool is_read = json_object_is_type(dtype, json_type_object)
                       ? read_struct(element, dtype)
                       : read_scalars(element, dtype, ldc_json_size(argument, "element_size"));
    if (!is_read || element->size == 0 || element->size > MAX_ELEMENT_BYTES)
        return ldc_fail(error, "its 'dtype' or 'element_size' is not valid");
    return read_padding(element, argument) ||
           ldc_fail(error, "its 'undefined' is not a list of ranges within an element");
}

void ldc_element_clear(LdcElement *element)
{
    g_clear_pointer(&element->rows, g_array_unref);
    g_clear_pointer(&element->padding, g_array_unref);
}
