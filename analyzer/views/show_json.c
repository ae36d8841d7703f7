// The human trace as JSON, one object a line.
#include "analyzer/text.h"
#include "analyzer/views/show.h"

static json_object *sizes_to_json(const uint64_t *sizes, unsigned count)
{
    json_object *array = json_object_new_array();
    for (unsigned i = 0; i < count; i++)
        json_object_array_add(array, json_object_new_uint64(sizes[i]));
    return array;
}

static void add_place(json_object *object, const char *buffer_key, const char *offset_key,
                      const LdcMemory *memory, uint64_t offset)
{
    ldc_json_add(object, buffer_key,
                 memory ? json_object_new_uint64(memory->storage->number) : NULL);
    if (memory)
        ldc_json_add(object, offset_key, json_object_new_uint64(offset));
}

static void add_memory_argument(json_object *object, const LdcLaunch *launch, size_t index)
{
    static const char *const keys[] = {[LDC_BEFORE] = "before", [LDC_AFTER] = "after"};
    const LdcLaunchArgument *argument = &launch->arguments[index];
    add_place(object, "buffer", "offset", argument->memory,
              argument->memory->range.begin + argument->binding->offset);
    for (LdcMoment moment = LDC_BEFORE; moment <= LDC_AFTER; moment++) {
        LdcValues values;
        bool is_sampled = ldc_argument_values(launch, index, moment, &values);
        ldc_json_add(object, keys[moment], is_sampled ? ldc_values_to_json(&values) : NULL);
    }
    ldc_json_add(object, "written", json_object_new_boolean(argument->may_write));
}

static json_object *value_to_json(const LdcValues *value)
{
    json_object *array = ldc_values_to_json(value);
    if (json_object_array_length(array) != 1)
        return array;
    json_object *only = json_object_get(json_object_array_get_idx(array, 0));
    json_object_put(array);
    return only;
}

static json_object *argument_to_json(const LdcLaunch *launch, size_t index)
{
    static const char *const states[] = {[LDC_SHOWN_UNSET] = "unset",
                                         [LDC_SHOWN_UNKNOWN] = "unknown",
                                         [LDC_SHOWN_NULL] = "NULL",
                                         [LDC_SHOWN_VALUE] = NULL};
    const LdcLaunchArgument *argument = &launch->arguments[index];
    const LdcParameter *parameter = launch->parameters ? &launch->parameters[index] : NULL;
    json_object *object = json_object_new_object();
    ldc_json_add(object, "name", ldc_json_string(parameter ? parameter->name : NULL));
    ldc_json_add(object, "type", ldc_json_string(parameter ? ldc_type_text(parameter) : NULL));
    if (parameter && !g_str_equal(ldc_type_text(parameter), parameter->spelling))
        ldc_json_add(object, "declared", ldc_json_string(parameter->spelling));

    LdcValues value;
    LdcShown shown = ldc_argument_shown(launch, index, &value);
    if (shown == LDC_SHOWN_MEMORY)
        add_memory_argument(object, launch, index);
    else if (shown == LDC_SHOWN_NULL)
        ldc_json_add(object, "buffer", NULL);
    else if (shown == LDC_SHOWN_LOCAL)
        ldc_json_add(object, "size", json_object_new_uint64(argument->binding->size));
    else
        ldc_json_add(object, "value", shown == LDC_SHOWN_VALUE ? value_to_json(&value) : NULL);
    const char *state = argument->is_released    ? "released"
                        : argument->has_no_value ? "no value"
                                                 : states[shown];
    if (state)
        ldc_json_add(object, "state", json_object_new_string(state));
    return object;
}

static void add_launch(json_object *object, const LdcEntry *entry, bool names_only)
{
    const LdcLaunch *launch = &entry->command->launch;
    const LdcGrid *grid = &launch->invocation.grid;
    ldc_json_add(object, "kernel", ldc_json_string(launch->name));
    ldc_json_add(object, "number", json_object_new_uint64(launch->number));
    ldc_json_add(object, "local",
                 grid->local[0] ? sizes_to_json(grid->local, grid->dimensions) : NULL);
    ldc_json_add(object, "global", sizes_to_json(grid->global, grid->dimensions));
    ldc_json_add(object, "offset", sizes_to_json(grid->offset, grid->dimensions));
    bool is_finished = ldc_command_is_finished(entry->command);
    ldc_json_add(object, "finished",
                 is_finished || !entry->is_early ? json_object_new_boolean(is_finished) : NULL);
    if (!launch->is_sure)
        ldc_json_add(object, "stale", json_object_new_boolean(true));
    if (names_only)
        return;
    json_object *arguments = json_object_new_array();
    for (size_t i = 0; i < launch->argument_count; i++)
        json_object_array_add(arguments, argument_to_json(launch, i));
    ldc_json_add(object, "args", arguments);
}

static void add_transfer(json_object *object, const LdcEntry *entry)
{
    const LdcAccess *access = ldc_entry_access(entry), *source = &entry->command->accesses[0];
    add_place(object, "buffer", "offset", access->memory, access->region.bounds.begin);
    ldc_json_add(object, "size", json_object_new_uint64(ldc_region_size(&access->region)));
    if (entry->command->kind == LDC_COMMAND_COPY)
        add_place(object, "source", "source_offset", source->memory, source->region.bounds.begin);
}

static void add_memory(json_object *object, const LdcMemory *memory)
{
    g_autoptr(GString) flags = g_string_new(NULL);
    ldc_append_memory_flags(flags, memory->flags);
    add_place(object, "buffer", "offset", memory, memory->range.begin);
    ldc_json_add(object, "size", json_object_new_uint64(ldc_memory_size(memory)));
    ldc_json_add(object, "flags", json_object_new_string(flags->str));
    if (memory->kind == LDC_MEMORY_IMAGE)
        ldc_json_add(object, "image", sizes_to_json(memory->image.size, 3));
}

static void add_call(json_object *object, const LdcEntry *entry)
{
    ldc_json_add(object, "function", ldc_json_string(entry->call.function->name));
    ldc_json_add(object, "text", ldc_json_string(entry->text->str));
    ldc_json_add(object, "result",
                 ldc_json_string(entry->result->len    ? entry->result->str
                                 : entry->has_returned ? "0"
                                                       : NULL));
    ldc_json_add(object, "tid", json_object_new_uint64(entry->call.tid));
}

static void print(LdcOutput *output, const LdcEntry *entry, bool names_only)
{
    static const char *const entry_types[] = {[LDC_ENTRY_CREATED] = "create",
                                              [LDC_ENTRY_RELEASED] = "release",
                                              [LDC_ENTRY_FAILURE] = "failure",
                                              [LDC_ENTRY_CALL] = "call"};
    static const char *const command_types[] = {
        [LDC_COMMAND_READ] = "read",    [LDC_COMMAND_WRITE] = "write",
        [LDC_COMMAND_COPY] = "copy",    [LDC_COMMAND_FILL] = "fill",
        [LDC_COMMAND_MAP] = "map",      [LDC_COMMAND_UNMAP] = "unmap",
        [LDC_COMMAND_LAUNCH] = "launch"};
    const LdcCommand *command = entry->command;
    json_object *object = json_object_new_object();
    ldc_json_add(
        object, "type",
        json_object_new_string(command ? command_types[command->kind] : entry_types[entry->kind]));
    if (command && command->kind == LDC_COMMAND_LAUNCH) {
        add_launch(object, entry, names_only);
    } else if (command) {
        add_transfer(object, entry);
    } else if (entry->memory) {
        add_memory(object, entry->memory);
    } else if (entry->kind == LDC_ENTRY_CALL) {
        add_call(object, entry);
    } else {
        ldc_json_add(object, "function", ldc_json_string(entry->call.function->name));
        ldc_json_add(object, "status", json_object_new_string(ldc_status_text(&entry->call)));
    }
    LdcValues values;
    if (ldc_entry_values(entry, &values))
        ldc_json_add(object, "values", ldc_values_to_json(&values));
    if (ldc_entry_address(entry))
        ldc_json_add(object, "address", json_object_new_uint64(ldc_entry_address(entry)));
    ldc_json_add(object, "pid", json_object_new_uint64(entry->call.process->pid));
    if (entry->call.process->rank >= 0)
        ldc_json_add(object, "rank", json_object_new_int(entry->call.process->rank));
    ldc_json_add(object, "host", ldc_location_to_json(entry->call.location));
    ldc_output_json(output, object, false);
}

static void remark(LdcOutput *output, const char *text)
{
    json_object *object = json_object_new_object();
    ldc_json_add(object, "type", json_object_new_string("remark"));
    ldc_json_add(object, "message", ldc_json_string(text));
    ldc_output_json(output, object, false);
}

const LdcShowFormat ldc_show_json = {print, NULL, remark};
