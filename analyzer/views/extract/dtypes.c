// Flattens a type into rows of scalars, and finds the padding between them.
#include "analyzer/views/extract/dtypes.h"

#include "analyzer/values/values.h"
#include "analyzer/views/output.h"

// A type with more parts than this stands as plain bytes.
enum { MAX_PARTS = 4096 };

typedef struct {
    json_object *names, *formats, *offsets;
    GArray *ranges; // of LdcRange: the bytes that have a meaning
    size_t parts;
} Fields;

static bool is_scalar(const LdcType *type)
{
    return type->kind <= LDC_TYPE_FLOAT;
}

static bool is_row(const LdcType *type)
{
    return (type->kind == LDC_TYPE_VECTOR || type->kind == LDC_TYPE_ARRAY) &&
           is_scalar(type->element) && type->element->size;
}

// `count` is 0 for one scalar alone.
static json_object *format_of(const LdcType *scalar, size_t count)
{
    static const char letters[] = {[LDC_TYPE_OPAQUE] = 'V',
                                   [LDC_TYPE_SIGNED] = 'i',
                                   [LDC_TYPE_UNSIGNED] = 'u',
                                   [LDC_TYPE_FLOAT] = 'f'};
    g_autoptr(GString) format = g_string_new(NULL);
    if (count)
        g_string_append_printf(format, "(%zu,)", count);
    bool is_raw = scalar->kind == LDC_TYPE_OPAQUE || scalar->size > sizeof(uint64_t);
    g_string_append_printf(format, "%c%c%zu", scalar->size == 1 || is_raw ? '|' : '<',
                           letters[is_raw ? LDC_TYPE_OPAQUE : scalar->kind], scalar->size);
    return json_object_new_string(format->str);
}

static void flatten(Fields *fields, const LdcType *type, size_t offset, const char *name)
{
    if (++fields->parts > MAX_PARTS || !type->size)
        return;
    if (is_scalar(type) || is_row(type)) {
        size_t size = is_row(type) ? type->count * type->element->size : type->size;
        json_object_array_add(fields->names, ldc_json_string(name));
        json_object_array_add(fields->formats, is_row(type) ? format_of(type->element, type->count)
                                                            : format_of(type, 0));
        json_object_array_add(fields->offsets, json_object_new_uint64(offset));
        g_array_append_vals(fields->ranges, &(LdcRange){offset, offset + size}, 1);
        return;
    }
    bool has_fields = type->kind == LDC_TYPE_STRUCT || type->kind == LDC_TYPE_UNION;
    for (size_t i = 0; i < type->count && fields->parts <= MAX_PARTS; i++) {
        LdcField part =
            has_fields ? type->fields[i] : (LdcField){NULL, i * type->element->size, type->element};
        g_autofree char *path = part.name && *part.name
                                    ? g_strconcat(name, *name ? "." : "", part.name, NULL)
                                    : g_strdup_printf("%s[%zu]", name, i);
        flatten(fields, part.type, offset + part.offset, path);
    }
}

static int compare_ranges(const void *left, const void *right)
{
    uint64_t a = ((const LdcRange *)left)->begin, b = ((const LdcRange *)right)->begin;
    return (a > b) - (a < b);
}

static void add_padding(json_object *argument, GArray *ranges, uint64_t size)
{
    json_object *gaps = json_object_new_array();
    g_array_sort(ranges, compare_ranges);
    g_array_append_vals(ranges, &(LdcRange){size, size}, 1);
    uint64_t end = 0;
    for (guint i = 0; i < ranges->len; i++) {
        LdcRange range = g_array_index(ranges, LdcRange, i);
        if (range.begin > end)
            json_object_array_add(gaps, ldc_json_numbers((uint64_t[]){end, range.begin}, 2));
        end = MAX(end, range.end);
    }
    if (json_object_array_length(gaps))
        ldc_json_add(argument, "undefined", gaps);
    else
        json_object_put(gaps);
}

static void add(json_object *argument, json_object *dtype, const uint64_t *shape, size_t axes,
                uint64_t element_size)
{
    ldc_json_add(argument, "dtype", dtype);
    ldc_json_add(argument, "shape", ldc_json_numbers(shape, axes));
    ldc_json_add(argument, "element_size", json_object_new_uint64(element_size));
}

// Returns false, having added nothing, where the type does not describe the bytes.
static bool add_typed(json_object *argument, const LdcType *type, uint64_t size, bool is_array)
{
    if (!type || type->kind == LDC_TYPE_OPAQUE || !type->size || type->size > size)
        return false;
    Fields fields = {json_object_new_array(), json_object_new_array(), json_object_new_array(),
                     g_array_new(FALSE, FALSE, sizeof(LdcRange)), 0};
    flatten(&fields, type, 0, "");
    json_object *structure = json_object_new_object();
    ldc_json_add(structure, "names", fields.names);
    ldc_json_add(structure, "formats", fields.formats);
    ldc_json_add(structure, "offsets", fields.offsets);
    ldc_json_add(structure, "itemsize", json_object_new_uint64(type->size));
    bool is_known = fields.parts <= MAX_PARTS && fields.ranges->len;
    if (is_known) {
        uint64_t shape[] = {size / type->size, is_row(type) ? type->size / type->element->size : 0};
        add(argument,
            is_row(type)      ? format_of(type->element, 0)
            : is_scalar(type) ? format_of(type, 0)
                              : json_object_get(structure),
            shape + !is_array, (size_t)is_array + is_row(type), type->size);
        add_padding(argument, fields.ranges, type->size);
    }
    json_object_put(structure);
    g_array_unref(fields.ranges);
    return is_known;
}

void ldc_dtype_add_value(json_object *argument, const LdcType *type, uint64_t size)
{
    if (!type || type->size != size || !add_typed(argument, type, size, false))
        add(argument, json_object_new_string("|u1"), &size, 1, 1);
}

void ldc_dtype_add_array(json_object *argument, const LdcType *type, uint64_t size)
{
    if (!add_typed(argument, type, size, true))
        add(argument, json_object_new_string("|u1"), &size, 1, 1);
}

void ldc_dtype_add_image(json_object *argument, const LdcImage *image)
{
    const LdcType *channel = ldc_image_channel_type(image);
    uint64_t shape[] = {image->size[2], image->size[1], image->size[0],
                        image->element_size / (channel ? channel->size : 1)};
    bool is_flat = image->size[2] <= 1;
    add(argument, channel ? format_of(channel, 0) : json_object_new_string("|u1"), shape + is_flat,
        G_N_ELEMENTS(shape) - is_flat, image->element_size);
}
