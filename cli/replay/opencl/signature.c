// Matches parameters with captured arguments, by name.
#include "cli/replay/opencl/signature.h"

#include "analyzer/kernels/json.h"
#include "analyzer/views/extract/dtypes.h"
#include "cli/common/errors.h"
#include "cli/replay/capture.h"
#include "cli/replay/folder.h"
#include "tracepoints/format.h"

LdcCode *ldc_signature_analyze(LdcCompiler *compiler, const LdcStagedProgram *program,
                               GError **error)
{
    static const LdcTarget target = {.version = "OpenCL 3.0", .address_bits = 64, .images = true};
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    g_autofree LdcHeader *headers = g_new(LdcHeader, program->files->len);
    g_autofree LdcUnit *units = g_new0(LdcUnit, program->files->len + program->modules->len);
    size_t count = 0;
    // Each unit is followed by its headers. The folder is not real, so equal programs look equal.
    for (guint i = 0; i < program->files->len; i++) {
        const LdcStagedFile *file = program->files->pdata[i];
        if (file->is_header) {
            g_ptr_array_add(strings, g_strconcat("/replay/", file->copy, NULL));
            headers[i] = (LdcHeader){strings->pdata[strings->len - 1], file->body};
            units[count - 1].header_count++;
            continue;
        }
        g_ptr_array_add(strings, g_strconcat("-I/replay ", file->options, NULL));
        units[count++] = (LdcUnit){.source = file->body,
                                   .options = strings->pdata[strings->len - 1],
                                   .directory = "/replay",
                                   .headers = headers + i + 1};
    }
    for (guint i = 0; i < program->modules->len; i++, count++) {
        const LdcStagedModule *module = &g_array_index(program->modules, LdcStagedModule, i);
        units[count].spirv = g_bytes_get_data(module->spirv, &units[count].spirv_size);
        units[count].constants = module->constants;
    }
    if (count == 0) {
        ldc_fail(error, "the program has no source");
        return NULL;
    }
    return ldc_compiler_analyze(compiler, units, count, &target, error);
}

static const LdcType *scalar_of(const LdcType *type)
{
    while (ldc_type_has_elements(type))
        type = type->element;
    return type;
}

static bool has_same_kind(json_object *argument, const LdcParameter *parameter)
{
    int kind = ldc_replay_kind(argument);
    switch (parameter->kind) {
    case LDC_PARAMETER_VALUE:
        return kind == LDC_REPLAY_VALUE && ldc_json_size(argument, "size") == parameter->type->size;
    case LDC_PARAMETER_GLOBAL:
        // Without types, a NULL buffer was captured as local memory.
        if (kind == LDC_REPLAY_LOCAL && !ldc_json_string(argument, "type")) {
            ldc_json_set_string(argument, "kind", "null");
            return true;
        }
        return kind == LDC_REPLAY_BUFFER || kind == LDC_REPLAY_SVM || kind == LDC_REPLAY_NULL;
    case LDC_PARAMETER_LOCAL:
        return kind == LDC_REPLAY_LOCAL;
    case LDC_PARAMETER_IMAGE:
        return kind == LDC_REPLAY_IMAGE;
    default:
        return parameter->kind == LDC_PARAMETER_SAMPLER && kind == LDC_REPLAY_SAMPLER;
    }
}

// A float* may become a float4*, and an int a uint; a float cannot become an int or a double.
static bool has_same_numbers(json_object *argument, const LdcParameter *parameter)
{
    g_auto(LdcElement) element = {0};
    if (parameter->kind > LDC_PARAMETER_GLOBAL || !ldc_json_string(argument, "type") ||
        !json_object_object_get(argument, "dtype") || !ldc_element_read(&element, argument, NULL))
        return true;
    const LdcElementRow *row = &g_array_index(element.rows, LdcElementRow, 0);
    const LdcType *scalar = scalar_of(parameter->type);
    if (scalar->kind == LDC_TYPE_OPAQUE || scalar->kind > LDC_TYPE_FLOAT)
        return !row->name || scalar->size == 0 || scalar->size == element.size;
    return row->name || (row->size == scalar->size &&
                         (row->kind == LDC_TYPE_FLOAT) == (scalar->kind == LDC_TYPE_FLOAT));
}

static bool is_named(json_object *argument, const char *name)
{
    return g_strcmp0(ldc_json_string(argument, "name"), name) == 0;
}

// A parameter with a new name takes the argument at its place, unless another has that one's name.
static json_object *find_argument(json_object *arguments, const LdcParameter *parameters,
                                  size_t count, size_t index)
{
    json_object *at_place = json_object_array_get_idx(arguments, index);
    bool is_claimed = false;
    for (size_t i = 0; i < count; i++) {
        if (is_named(json_object_array_get_idx(arguments, i), parameters[index].name))
            return json_object_array_get_idx(arguments, i);
        is_claimed |= is_named(at_place, parameters[i].name);
    }
    return is_claimed ? NULL : at_place;
}

// The new kernel may have a pointer elsewhere in its struct, or in none.
static void place_member(json_object *argument, const LdcParameter *parameter)
{
    json_object_object_del(argument, "member");
    if (!parameter->place)
        return;
    json_object *member = json_object_new_object();
    ldc_json_set_size(member, "of", TRACE_PLACE_INDEX(parameter->place));
    ldc_json_set_size(member, "offset", TRACE_PLACE_OFFSET(parameter->place));
    json_object_object_add(argument, "member", member);
    if (ldc_replay_kind(argument) == LDC_REPLAY_BUFFER)
        ldc_json_set_string(argument, "kind", "svm");
}

#define MISFIT "the new kernel does not fit '%s': "

bool ldc_signature_fit(json_object *manifest, const LdcKernelCode *kernel, const char *folder,
                       GError **error)
{
    size_t count, captured;
    const LdcParameter *parameters = ldc_kernel_code_parameters(kernel, &count);
    json_object *arguments = ldc_json_array(manifest, "args", &captured);
    if (count != captured)
        return ldc_fail(error, MISFIT "it has %zu parameters, and the capture %zu", folder, count,
                        captured);
    g_autoptr(json_object) ordered = json_object_new_array();
    for (size_t i = 0; i < count; i++) {
        const LdcParameter *parameter = &parameters[i];
        json_object *argument = find_argument(arguments, parameters, count, i);
        if (!argument)
            return ldc_fail(error, MISFIT "'%s' was not captured", folder, parameter->name);
        const char *type = ldc_json_string(argument, "type");
        if (!has_same_kind(argument, parameter) || !has_same_numbers(argument, parameter))
            return ldc_fail(error, MISFIT "'%s' is now %s, and was captured as %s", folder,
                            parameter->name, parameter->spelling, type ? type : "something else");
        if (!type && parameter->kind == LDC_PARAMETER_GLOBAL)
            ldc_dtype_add_array(argument, parameter->type, ldc_json_size(argument, "size"));
        place_member(argument, parameter);
        json_object_array_add(ordered, json_object_get(argument));
    }
    json_object_object_add(manifest, "args", g_steal_pointer(&ordered));
    return true;
}

static bool infer_argument(json_object *argument, const LdcParameter *parameter, const char *folder,
                           GError **error)
{
    if (parameter->kind > LDC_PARAMETER_LOCAL)
        return ldc_fail(error, "'%s/" LDC_CAPTURE_MANIFEST "' is missing, and '%s' (%s) needs it",
                        folder, parameter->name, parameter->spelling);
    g_autofree char *in = g_strconcat(parameter->name, ".in", NULL);
    g_autofree char *out = g_strconcat(parameter->name, ".out", NULL);
    g_autoptr(GBytes) bytes = ldc_capture_map(folder, in, error);
    if (!bytes) {
        if (parameter->kind == LDC_PARAMETER_LOCAL)
            g_prefix_error(error, "with no manifest, local memory is as large as its file: ");
        return false;
    }
    size_t size = g_bytes_get_size(bytes);
    ldc_json_set_string(argument, "name", parameter->name);
    ldc_json_set_string(argument, "in", in);
    if (parameter->kind == LDC_PARAMETER_VALUE) {
        ldc_json_set_string(argument, "kind", "value");
        ldc_json_set_size(argument, "size", parameter->type->size);
        ldc_json_set_flag(argument, "may_be_widened", true);
        return true;
    }
    bool is_local = parameter->kind == LDC_PARAMETER_LOCAL, has_out = ldc_capture_has(folder, out);
    if (size == 0 && (is_local || has_out))
        return ldc_fail(error, "'%s/%s' is empty", folder, in);
    ldc_json_set_string(argument, "kind", is_local ? "local" : size ? "buffer" : "null");
    ldc_json_set_size(argument, "size", size);
    ldc_json_set_string(argument, "out", has_out ? out : NULL);
    ldc_dtype_add_array(argument, parameter->type, size);
    place_member(argument, parameter);
    return true;
}

bool ldc_signature_infer(json_object *manifest, const LdcKernelCode *kernel, const char *folder,
                         GError **error)
{
    size_t count;
    const LdcParameter *parameters = ldc_kernel_code_parameters(kernel, &count);
    json_object *arguments = ldc_json_add_array(manifest, "args");
    for (size_t i = 0; i < count; i++)
        if (!infer_argument(ldc_json_append_object(arguments), &parameters[i], folder, error))
            return false;
    return true;
}
