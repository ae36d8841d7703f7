// Flattens a type into rows of scalars, and finds the padding between them.
#include "analyzer/views/extract/dtypes.h"

#include "analyzer/model/elements.h"
#include "analyzer/values/walk.h"
#include "analyzer/views/output.h"

// A type with more parts than this stands as plain bytes.
enum { MAX_PARTS = 4096 };

typedef struct {
    json_object *names, *formats, *offsets;
    GArray *ranges; // of LdcRange: the bytes that have a meaning
    size_t parts;
} Fields;

static bool is_row(const LdcType *type)
{
    return ldc_type_has_elements(type) && ldc_type_is_scalar(type->element) && type->element->size;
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
    // NumPy has no bfloat16 and no floats of 8 bits. The manifest's type names them.
    bool is_raw =
        scalar->kind == LDC_TYPE_OPAQUE || scalar->format || scalar->size > sizeof(uint64_t);
    g_string_append_printf(format, "%c%c%zu", scalar->size == 1 || is_raw ? '|' : '<',
                           letters[is_raw ? LDC_TYPE_OPAQUE : scalar->kind], scalar->size);
    return json_object_new_string(format->str);
}

// "inner.values[2].x"
static void append_path(GString *path, const LdcValuePart *part)
{
    if (!part->parent)
        return;
    append_path(path, part->parent);
    if (part->name)
        g_string_append_printf(path, "%s%s", path->len ? "." : "", part->name);
    else
        g_string_append_printf(path, "[%zu]", part->index);
}

static LdcWalkStep add_field(LdcValuePart *part, void *data)
{
    Fields *fields = data;
    const LdcType *type = part->type;
    if (++fields->parts > MAX_PARTS)
        return LDC_WALK_STOP;
    if (!type->size)
        return LDC_WALK_OVER;
    if (!ldc_type_is_scalar(type) && !is_row(type))
        return LDC_WALK_INTO;
    g_autoptr(GString) path = g_string_new(NULL);
    append_path(path, part);
    size_t size = is_row(type) ? type->count * type->element->size : type->size;
    json_object_array_add(fields->names, ldc_json_string(path->str));
    json_object_array_add(fields->formats, is_row(type) ? format_of(type->element, type->count)
                                                        : format_of(type, 0));
    json_object_array_add(fields->offsets, json_object_new_uint64(part->offset));
    g_array_append_vals(fields->ranges, &(LdcRange){part->offset, part->offset + size}, 1);
    return LDC_WALK_OVER;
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
    ldc_walk(type, 0, add_field, NULL, &fields);
    json_object *structure = json_object_new_object();
    ldc_json_add(structure, "names", fields.names);
    ldc_json_add(structure, "formats", fields.formats);
    ldc_json_add(structure, "offsets", fields.offsets);
    ldc_json_add(structure, "itemsize", json_object_new_uint64(type->size));
    bool is_known = fields.parts <= MAX_PARTS && fields.ranges->len;
    if (is_known) {
        uint64_t shape[] = {size / type->size, is_row(type) ? type->size / type->element->size : 0};
        add(argument,
            is_row(type)               ? format_of(type->element, 0)
            : ldc_type_is_scalar(type) ? format_of(type, 0)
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
