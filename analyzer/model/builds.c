// Puts a build's texts together from their chunks, and has them analyzed.
#include "analyzer/model/builds.h"

#include <string.h>

struct LdcBuild {
    LdcCompiler *compiler;
    const LdcLocation *location;
    LdcDevice *device;
    LdcOrigin origin;
    uint64_t number;
    GArray *texts;
    uint64_t texts_expected, texts_whole, bytes;
    uint64_t binaries; // they come in the order of their units

    LdcParameter *parameters;
    GBytes *image;
    LdcCode *code;
    const char *failure;
};

LdcDevice *ldc_device_new(const LdcRecord *record)
{
    LdcDevice *device = g_rc_box_new(LdcDevice);
    *device = (LdcDevice){
        .name = g_strdup(record->as.device.name),
        .version = g_strdup(record->as.device.version),
        .extensions = g_strdup(record->as.device.extensions),
        .address_bits = record->as.device.address_bits,
        .max_allocation = record->as.device.max_allocation,
        .local_memory = record->as.device.local_memory,
        .base_alignment = record->as.device.base_alignment,
        .max_group = record->as.device.max_group,
        .images = record->as.device.images,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(device->max_items); i++)
        device->max_items[i] = ldc_word(record->as.device.max_items, i);
    return device;
}

LdcDevice *ldc_device_ref(LdcDevice *device)
{
    return device ? g_rc_box_acquire(device) : NULL;
}

static void device_clear(void *data)
{
    LdcDevice *device = data;
    g_free(device->name);
    g_free(device->version);
    g_free(device->extensions);
}

void ldc_device_unref(void *device)
{
    if (device)
        g_rc_box_release_full(device, device_clear);
}

static void text_clear(void *data)
{
    LdcText *text = data;
    g_free(text->name);
    g_string_free(text->contents, TRUE);
}

LdcBuild *ldc_build_new(const LdcRecord *record, const LdcLocation *location, LdcDevice *device,
                        LdcCompiler *compiler)
{
    LdcBuild *build = g_rc_box_new(LdcBuild);
    *build = (LdcBuild){.compiler = compiler,
                        .location = location,
                        .device = ldc_device_ref(device),
                        .number = record->as.build.number,
                        .origin = (LdcOrigin)record->as.build.origin,
                        .texts = g_array_new(FALSE, FALSE, sizeof(LdcText)),
                        .texts_expected = record->as.build.texts};
    g_array_set_clear_func(build->texts, text_clear);
    return build;
}

LdcBuild *ldc_build_ref(LdcBuild *build)
{
    return build ? g_rc_box_acquire(build) : NULL;
}

static void build_clear(void *data)
{
    LdcBuild *build = data;
    ldc_device_unref(build->device);
    g_array_unref(build->texts);
    g_free(build->parameters);
    g_clear_pointer(&build->image, g_bytes_unref);
    if (build->code)
        ldc_code_unref(build->code);
}

void ldc_build_unref(void *build)
{
    if (build)
        g_rc_box_release_full(build, build_clear);
}

LdcParameter *ldc_build_make_parameters(LdcBuild *build, size_t count)
{
    return build->parameters = g_new0(LdcParameter, count);
}

LdcParameter *ldc_build_parameters(LdcBuild *build)
{
    return build ? build->parameters : NULL;
}

void ldc_build_add_text(LdcBuild *build, const LdcRecord *record)
{
    bool is_binary = record->kind == LDC_RECORD_BINARY;
    LdcTextRole role = is_binary ? LDC_TEXT_BINARY : (LdcTextRole)record->as.text.role;
    const char *name = is_binary ? "" : record->as.text.name;
    const char *chunk = is_binary ? (const char *)record->sample.items : record->as.text.chunk;
    size_t length = is_binary ? MIN(record->sample_size, 8 * record->sample.count) : strlen(chunk);
    build->bytes += length + sizeof(LdcText);
    if (build->bytes > LDC_MAX_BUILD_BYTES ||
        MAX(record->as.text.unit, build->binaries) >= LDC_MAX_UNITS) {
        build->failure = "the program is larger than the limit of 64 MiB in 1024 parts";
        return;
    }
    if (record->as.text.offset == 0) {
        LdcText text = {is_binary ? build->binaries++ : record->as.text.unit, record->as.text.size,
                        role, g_strdup(name), g_string_new(NULL)};
        g_array_append_val(build->texts, text);
    }
    LdcText *text =
        build->texts->len ? &g_array_index(build->texts, LdcText, build->texts->len - 1) : NULL;
    if (!text || text->contents->len != record->as.text.offset ||
        text->size != record->as.text.size || text->role != role || strcmp(text->name, name) != 0)
        return;
    g_string_append_len(text->contents, chunk, (gssize)length);
    build->texts_whole += text->contents->len == text->size && text->role != LDC_TEXT_LOG;
}

uint64_t ldc_build_number(const LdcBuild *build)
{
    return build->number;
}

const LdcDevice *ldc_build_device(const LdcBuild *build)
{
    return build->device;
}

LdcOrigin ldc_build_origin(const LdcBuild *build)
{
    return build->origin;
}

const GArray *ldc_build_texts(const LdcBuild *build)
{
    return build->texts;
}

bool ldc_build_is_whole(const LdcBuild *build)
{
    return build->texts_whole == build->texts_expected;
}

const LdcLocation *ldc_build_location(const LdcBuild *build)
{
    return build->location;
}

const char *ldc_build_text(const LdcBuild *build, LdcTextRole role)
{
    for (guint i = 0; i < build->texts->len; i++) {
        const LdcText *text = &g_array_index(build->texts, LdcText, i);
        if (text->role == role)
            return text->contents->str;
    }
    return "";
}

GBytes *ldc_build_image(LdcBuild *build)
{
    if (!build || build->failure || !ldc_build_is_whole(build))
        return NULL;
    for (guint i = 0; !build->image && i < build->texts->len; i++) {
        const LdcText *text = &g_array_index(build->texts, LdcText, i);
        if (text->role == LDC_TEXT_BINARY)
            build->image = g_bytes_new(text->contents->str, text->contents->len);
    }
    return build->image;
}

static void add_hint(LdcBuild *build, const char *path)
{
    const char *directory = ldc_build_text(build, LDC_TEXT_DIRECTORY);
    g_autofree char *absolute = g_canonicalize_filename(path, *directory == '/' ? directory : "/");
    ldc_code_add_hint(build->code, absolute);
}

// Kernels lie in the host's own files, beside those, or anywhere in the same package.
static void add_host_hints(LdcBuild *build, const LdcLocation *location)
{
    size_t count;
    const LdcStackFrame *frames = ldc_location_frames(location, &count);
    for (const LdcStackFrame *frame = frames; frame < frames + count; frame++) {
        bool is_in_package = frame->library && g_strcmp0(frame->frame.file, frame->module) == 0;
        if (frame->is_own || is_in_package)
            add_hint(build, frame->frame.file);
        g_autofree char *folder =
            g_path_get_dirname(frame->is_own ? frame->frame.file : frame->module);
        if (is_in_package || !frame->library || frame->is_own)
            add_hint(build, is_in_package ? frame->library : folder);
    }
}

static void add_own_hints(LdcBuild *build)
{
    add_hint(build, ".");
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(ldc_build_text(build, LDC_TEXT_OPTIONS), NULL, &words, NULL);
    for (char **word = words; word && *word; word++) {
        if (g_str_has_prefix(*word, "-I") && ((*word)[2] || word[1]))
            add_hint(build, (*word)[2] ? *word + 2 : word[1]);
    }
    add_host_hints(build, build->location);
}

void ldc_build_note_launch(LdcBuild *build, const LdcLocation *location)
{
    if (build && build->code && build->origin == LDC_ORIGIN_SOURCE)
        add_host_hints(build, location);
}

static int compare_units(const void *left, const void *right)
{
    uint64_t a = ((const LdcText *)left)->unit, b = ((const LdcText *)right)->unit;
    return (a > b) - (a < b);
}

static void analyze(LdcBuild *build)
{
    g_array_sort(build->texts, compare_units);
    const LdcText *texts = (const LdcText *)build->texts->data;
    g_autofree LdcHeader *headers = g_new(LdcHeader, build->texts->len);
    g_autofree LdcUnit *units = g_new(LdcUnit, build->texts->len);
    size_t unit_count = 0, header_count = 0;
    for (guint i = 0; i < build->texts->len; i++) {
        if (i == 0 || texts[i].unit != texts[i - 1].unit)
            units[unit_count++] = (LdcUnit){"", "", "/", .headers = headers + header_count};
        LdcUnit *unit = &units[unit_count - 1];
        const char **members[] = {[LDC_TEXT_SOURCE] = &unit->source,
                                  [LDC_TEXT_OPTIONS] = &unit->options,
                                  [LDC_TEXT_DIRECTORY] = &unit->directory};
        if (texts[i].role < G_N_ELEMENTS(members)) {
            *members[texts[i].role] = texts[i].contents->str;
        } else if (texts[i].role == LDC_TEXT_HEADER) {
            headers[header_count++] = (LdcHeader){texts[i].name, texts[i].contents->str};
            unit->header_count++;
        } else if (texts[i].role == LDC_TEXT_BINARY) {
            unit->spirv = texts[i].contents->str;
            unit->spirv_size = texts[i].contents->len;
        } else if (texts[i].role == LDC_TEXT_CONSTANTS) {
            unit->constants = texts[i].contents->str;
        }
    }
    for (size_t i = 0; build->origin == LDC_ORIGIN_IL && i < unit_count; i++) {
        if (!units[i].spirv || !units[i].constants) {
            build->failure =
                "the trace lacks its SPIR-V or its specialization constants; record it again";
            return;
        }
    }
    const LdcDevice *device = build->device;
    LdcTarget target = {device->version, device->extensions, (unsigned)device->address_bits,
                        device->images};
    g_autoptr(GError) error = NULL;
    build->code = ldc_compiler_analyze(build->compiler, units, unit_count, &target, &error);
    if (!build->code)
        build->failure = g_intern_string(error->message);
    else if (build->origin == LDC_ORIGIN_SOURCE)
        add_own_hints(build);
}

const char *ldc_build_failure(const LdcBuild *build)
{
    return build ? build->failure : NULL;
}

LdcCode *ldc_build_compile(LdcBuild *build, const char **reason)
{
    if (!build || !build->device || !build->texts->len || !ldc_build_is_whole(build)) {
        *reason = LDC_NO_BUILD;
        return NULL;
    }
    if (!build->code && !build->failure)
        analyze(build);
    *reason = build->failure;
    return build->code;
}
