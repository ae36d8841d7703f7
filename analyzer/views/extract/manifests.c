// Describes a captured launch.
#include "analyzer/views/extract/manifests.h"

#include "analyzer/model/api.h"
#include "analyzer/model/text.h"
#include "analyzer/views/extract/dtypes.h"
#include "analyzer/views/extract/programs.h"
#include "analyzer/views/extract/reproducer.h"
#include "analyzer/views/show/show.h"
#include "tracepoints/format.h"

#include <inttypes.h>

typedef struct {
    LdcDraft *draft;
    const LdcCommand *command;
    char *const *stems;
    const LdcStray *strays;
    GPtrArray *missing;
} Writing;

static char *name_of(const LdcLaunch *launch, size_t index)
{
    const char *name = launch->parameters ? launch->parameters[index].name : NULL;
    return name && *name ? g_strdup(name) : g_strdup_printf("arg%zu", index);
}

GStrv ldc_capture_file_stems(const LdcLaunch *launch)
{
    GStrv stems = g_new0(char *, launch->argument_count + 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < launch->argument_count; i++) {
        g_autofree char *name = name_of(launch, i);
        g_autofree char *stem = ldc_file_name(name);
        stems[i] = g_hash_table_contains(taken, stem) ? g_strdup_printf("%s~%zu", stem, i)
                                                      : g_steal_pointer(&stem);
        g_hash_table_add(taken, stems[i]);
    }
    return stems;
}

char *ldc_capture_file_name(const char *stem, LdcMoment moment)
{
    return g_strconcat(stem, moment == LDC_BEFORE ? ".in" : ".out", NULL);
}

static void add_number(json_object *object, const char *name, uint64_t number)
{
    ldc_json_add(object, name, json_object_new_uint64(number));
}

static void add_kind(json_object *object, const char *kind, uint64_t size)
{
    ldc_json_add(object, "kind", json_object_new_string(kind));
    add_number(object, "size", size);
    ldc_json_add(object, "in", NULL);
    ldc_json_add(object, "out", NULL);
}

static void add_unknown(const Writing *writing, json_object *object, size_t index)
{
    add_kind(object, "unknown", 0);
    g_ptr_array_add(writing->missing,
                    g_strdup_printf("the argument '%s': the trace does not say what it is",
                                    writing->stems[index]));
}

static void add_contents(const Writing *writing, json_object *object, size_t index,
                         LdcMoment moment)
{
    g_autofree char *file = ldc_capture_file_name(writing->stems[index], moment);
    const char *gap = ldc_capture_explain_gap(writing->command, index, moment);
    if (gap) {
        ldc_draft_remove(writing->draft, file);
        g_ptr_array_add(writing->missing, g_strdup_printf("%s: %s", file, gap));
    } else {
        json_object_object_add(object, moment == LDC_BEFORE ? "in" : "out",
                               json_object_new_string(file));
    }
}

static json_object *image_to_json(const LdcImage *image, uint64_t type)
{
    json_object *object = json_object_new_object();
    add_number(object, "type", type);
    add_number(object, "width", image->size[0]);
    add_number(object, "height", image->size[1]);
    add_number(object, "depth", image->size[2]);
    add_number(object, "channel_order", image->channel_order);
    add_number(object, "channel_type", image->channel_type);
    add_number(object, "element_size", image->element_size);
    return object;
}

static void add_memory(const Writing *writing, json_object *object, size_t index)
{
    const LdcLaunch *launch = &writing->command->launch;
    const LdcLaunchArgument *argument = &launch->arguments[index];
    const LdcCapturedArgument *captured = &launch->capture->arguments[index];
    const LdcMemory *memory = argument->memory;
    bool is_image = memory->kind == LDC_MEMORY_IMAGE;
    uint64_t size = captured->contents[LDC_BEFORE].size
                        ? captured->contents[LDC_BEFORE].size
                        : ldc_memory_size(memory) - argument->binding->offset;
    if (memory->kind == LDC_MEMORY_PIPE || (is_image && !captured->is_described)) {
        add_unknown(writing, object, index);
        return;
    }
    bool is_svm =
        memory->kind == LDC_MEMORY_SVM && !ldc_command_api(writing->command)->has_raw_pointers;
    add_kind(object, is_image ? "image" : is_svm ? "svm" : "buffer", size);
    add_contents(writing, object, index, LDC_BEFORE);
    add_contents(writing, object, index, LDC_AFTER);
    if (is_image) {
        ldc_dtype_add_image(object, &memory->image);
        ldc_json_add(object, "image", image_to_json(&memory->image, captured->numbers[0]));
    } else {
        ldc_dtype_add_array(object, launch->parameters ? launch->parameters[index].type : NULL,
                            size);
    }
    add_number(object, "storage", memory->storage->number);
    add_number(object, "origin", memory->range.begin + argument->binding->offset);
    add_number(object, "flags", memory->flags);
}

static void add_sampler(json_object *object, const uint64_t *numbers)
{
    json_object *sampler = json_object_new_object();
    ldc_json_add(sampler, "normalized", json_object_new_boolean(numbers[0] != 0));
    add_number(sampler, "addressing", numbers[1]);
    add_number(sampler, "filter", numbers[2]);
    add_kind(object, "sampler", 0);
    ldc_json_add(object, "sampler", sampler);
}

static void add_value(const Writing *writing, json_object *object, size_t index,
                      const LdcValues *value)
{
    g_autofree char *file = ldc_capture_file_name(writing->stems[index], LDC_BEFORE);
    ldc_draft_append(writing->draft, file, value->bytes, value->size);
    add_kind(object, "value", value->size);
    json_object_object_add(object, "in", json_object_new_string(file));
    ldc_dtype_add_value(object, value->type, value->size);
}

// The address is kept as a value, for people to read.
static void add_stray(const Writing *writing, json_object *object, size_t index)
{
    const LdcStray *stray = &writing->strays[index];
    const LdcBinding *binding = writing->command->launch.arguments[index].binding;
    add_value(writing, object, index, &(LdcValues){.bytes = binding->bytes, .size = binding->size});
    json_object *description = json_object_new_object();
    add_number(description, "offset", stray->offset);
    ldc_json_add(description, "sure", json_object_new_boolean(stray->is_sure));
    ldc_json_add(object, "stray", description);
    g_ptr_array_add(writing->missing,
                    g_strdup_printf("the memory that '%s' %s to at its byte %zu: such a pointer "
                                    "cannot be relocated",
                                    writing->stems[index], stray->is_sure ? "points" : "may point",
                                    stray->offset));
}

static void add_end(const LdcLaunch *launch, json_object *object, size_t index)
{
    add_kind(object, "end", 0);
    add_number(object, "of", ldc_find_range_start(launch, index));
}

static json_object *write_argument(const Writing *writing, size_t index)
{
    const LdcLaunch *launch = &writing->command->launch;
    const LdcParameter *parameter = launch->parameters ? &launch->parameters[index] : NULL;
    const LdcCapturedArgument *captured = &launch->capture->arguments[index];
    const LdcBinding *binding = launch->arguments[index].binding;
    g_autofree char *name = name_of(launch, index);
    json_object *object = json_object_new_object();
    ldc_json_add(object, "name", ldc_json_string(name));
    ldc_json_add(object, "type", ldc_json_string(parameter ? ldc_type_text(parameter) : NULL));
    LdcValues value;
    LdcShown shown = ldc_argument_shown(launch, index, &value);
    if (writing->strays && writing->strays[index].is_found)
        add_stray(writing, object, index);
    else if (ldc_command_api(writing->command)->has_raw_pointers &&
             ldc_is_end_pointer(launch, index))
        add_end(launch, object, index);
    else if (shown == LDC_SHOWN_MEMORY)
        add_memory(writing, object, index);
    else if (shown == LDC_SHOWN_NULL)
        add_kind(object, "null", 0);
    else if (shown == LDC_SHOWN_LOCAL)
        add_kind(object, "local", binding->size);
    else if (captured->is_described && (!parameter || parameter->kind == LDC_PARAMETER_SAMPLER))
        add_sampler(object, captured->numbers);
    else if (shown == LDC_SHOWN_VALUE && binding->kind == LDC_ARGUMENT_BYTES)
        add_value(writing, object, index, &value);
    else
        add_unknown(writing, object, index);
    if (parameter && parameter->place) {
        json_object *member = json_object_new_object();
        add_number(member, "of", TRACE_PLACE_INDEX(parameter->place));
        add_number(member, "offset", TRACE_PLACE_OFFSET(parameter->place));
        ldc_json_add(object, "member", member);
    }
    return object;
}

static void write_problem_size(LdcDraft *draft, const LdcGrid *grid)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const uint64_t *const lists[] = {grid->local, grid->global};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        g_string_append_c(text, '<');
        for (unsigned i = 0; i < grid->dimensions; i++)
            g_string_append_printf(text, "%s%" PRIu64, i ? "," : "", lists[list][i]);
        g_string_append_c(text, '>');
    }
    ldc_draft_append(draft, "problem_size", text->str, text->len);
}

static json_object *device_to_json(const LdcQueue *queue)
{
    if (!queue || !queue->device)
        return NULL;
    json_object *object = json_object_new_object();
    ldc_json_add(object, "name", ldc_json_string(queue->device->name));
    ldc_json_add(object, "version", ldc_json_string(queue->device->version));
    return object;
}

static void note_doubts(const LdcLaunch *launch, bool has_program, GPtrArray *missing)
{
    const LdcKernelCode *code = launch->invocation.kernel;
    const char *const doubts[] = {
        has_program ? NULL : "the program: the trace does not hold its source or binary",
        launch->is_sure ? NULL : "events before the launch: the scalars may be stale",
        launch->capture->is_disturbed
            ? "a quiet queue: another thread's command may have changed the memory"
            : NULL,
        code && ldc_kernel_code_follows_stored_pointers(code)
            ? "the memory that the kernel reaches through stored pointers"
            : NULL,
        code && ldc_kernel_code_reads_variables(code)
            ? "the values of the variables at program scope"
            : NULL,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(doubts); i++) {
        if (doubts[i])
            g_ptr_array_add(missing, g_strdup(doubts[i]));
    }
}

void ldc_capture_complete(LdcDraft *draft, const LdcCommand *command, char *const *stems,
                          const LdcStray *strays, GPtrArray *missing)
{
    const LdcLaunch *launch = &command->launch;
    const LdcGrid *grid = &launch->invocation.grid;
    json_object *arguments = json_object_new_array(), *sentences = json_object_new_array();
    const LdcApi *api = ldc_command_api(command);
    // Where a pointer in a struct is found by its value alone, it is a stray.
    size_t members = api->has_raw_pointers ? 0 : launch->member_count;
    for (size_t i = 0; i < launch->argument_count - launch->member_count + members; i++)
        json_object_array_add(
            arguments, write_argument(&(Writing){draft, command, stems, strays, missing}, i));
    json_object *program = ldc_program_write(draft, launch->build);
    note_doubts(launch, program != NULL, missing);
    for (guint i = 0; i < missing->len; i++)
        json_object_array_add(sentences, ldc_json_string(missing->pdata[i]));

    json_object *manifest = json_object_new_object();
    add_number(manifest, "version",
               members || (program && ldc_build_origin(launch->build) == LDC_ORIGIN_IL) ? 2 : 1);
    ldc_json_add(manifest, "interface", json_object_new_string(LDC_WORDING(api, capture)));
    ldc_json_add(manifest, "kernel", ldc_json_string(launch->name));
    ldc_json_add(manifest, "symbol", ldc_json_string(launch->symbol));
    if (api->has_signatures)
        add_number(manifest, "shared", launch->shared);
    add_number(manifest, "number", launch->number);
    ldc_json_add(manifest, "global", ldc_json_numbers(grid->global, grid->dimensions));
    ldc_json_add(manifest, "local",
                 grid->local[0] ? ldc_json_numbers(grid->local, grid->dimensions) : NULL);
    ldc_json_add(manifest, "offset", ldc_json_numbers(grid->offset, grid->dimensions));
    ldc_json_add(manifest, "device", device_to_json(command->queue));
    ldc_json_add(manifest, "host", ldc_location_to_json(command->call.location));
    ldc_json_add(manifest, "complete", json_object_new_boolean(missing->len == 0));
    ldc_json_add(manifest, "missing", sentences);
    ldc_json_add(manifest, "program", program);
    ldc_json_add(manifest, "args", arguments);
    write_problem_size(draft, grid);
    ldc_draft_write_json(draft, "manifest.json", manifest);
    ldc_reproducer_write(draft, manifest, LDC_WORDING(api, reproducer));
    json_object_put(manifest);
}
