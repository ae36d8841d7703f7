// The human trace as JSON, one object a line.
#include "analyzer/model/text.h"
#include "analyzer/views/show/show.h"

#include <string.h>

static void add_place(json_object *object, const char *buffer_key, const char *offset_key,
                      const LdcMemory *memory, uint64_t offset)
{
    ldc_json_add(object, buffer_key,
                 memory ? json_object_new_uint64(memory->storage->number) : NULL);
    if (memory)
        ldc_json_add(object, offset_key, json_object_new_uint64(offset));
}

static const struct {
    const char *values, *digest, *gap;
} keys[] = {[LDC_BEFORE] = {"before", "digest_before", "missing_before"},
            [LDC_AFTER] = {"after", "digest_after", "missing_after"}};

// Captured bytes are left out, to be streamed.
static void add_memory_argument(json_object *object, const LdcEntry *entry, size_t index)
{
    const LdcLaunch *launch = &entry->command->launch;
    const LdcLaunchArgument *argument = &launch->arguments[index];
    add_place(object, "buffer", "offset", argument->memory,
              argument->memory->range.begin + argument->binding->offset);
    for (LdcMoment moment = LDC_BEFORE; moment <= LDC_AFTER; moment++) {
        LdcValues values;
        if (!ldc_argument_contents(launch, index, moment, &values)) {
            bool is_sampled = ldc_argument_values(launch, index, moment, &values);
            ldc_json_add(object, keys[moment].values,
                         is_sampled ? ldc_values_to_json(&values) : NULL);
        }
        json_object *digest = ldc_digest_to_json(launch, index, moment);
        if (digest)
            ldc_json_add(object, keys[moment].digest, digest);
        const char *gap = ldc_entry_capture_gap(entry, index, moment);
        if (gap)
            ldc_json_add(object, keys[moment].gap, json_object_new_string(gap));
    }
    ldc_json_add(object, "written", json_object_new_boolean(argument->may_write));
}

static json_object *argument_to_json(const LdcEntry *entry, size_t index)
{
    const LdcLaunch *launch = &entry->command->launch;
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
        add_memory_argument(object, entry, index);
    else if (shown == LDC_SHOWN_NULL)
        ldc_json_add(object, "buffer", NULL);
    else if (shown == LDC_SHOWN_LOCAL)
        ldc_json_add(object, "size", json_object_new_uint64(argument->binding->size));
    else
        ldc_json_add(object, "value", shown == LDC_SHOWN_VALUE ? ldc_value_to_json(&value) : NULL);
    const char *state = argument->is_released    ? "released"
                        : argument->has_no_value ? "no value"
                                                 : states[shown];
    if (state)
        ldc_json_add(object, "state", json_object_new_string(state));
    return object;
}

static json_object *tensors_to_json(const LdcEntry *entry)
{
    const LdcLaunch *launch = &entry->command->launch;
    json_object *tensors = json_object_new_array();
    for (size_t i = 0; i < launch->argument_count; i++) {
        const LdcOperand *operand = &launch->operands[i];
        if (!operand->shape)
            continue;
        json_object *object = json_object_new_object();
        ldc_json_add(object, "name", ldc_json_string(launch->parameters[i].name));
        ldc_json_add(object, "dtype", ldc_json_string(launch->parameters[i].type->name));
        ldc_json_add(object, "shape", ldc_json_numbers(operand->shape, operand->rank));
        if (launch->arguments[i].memory)
            add_memory_argument(object, entry, i);
        else
            ldc_json_add(object, "buffer", NULL);
        json_object_array_add(tensors, object);
    }
    return tensors;
}

static bool is_streamed(const LdcEntry *entry, bool names_only)
{
    const LdcCommand *command = entry->command;
    return entry->is_full && !names_only && command && command->kind == LDC_COMMAND_LAUNCH &&
           command->launch.capture && command->launch.capture->state == LDC_CAPTURE_BEGUN;
}

// Writes an object or array without its closing bracket, from character `start` on, and frees it.
static void print_open(FILE *stream, json_object *value, size_t start)
{
    size_t length;
    const char *text = json_object_to_json_string_length(
        value, JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE, &length);
    fwrite(text + start, 1, length - start - strlen(" }"), stream);
    json_object_put(value);
}

// As a tree of objects, a large buffer would take twenty times its size.
static void stream_launch(LdcOutput *output, json_object *object, const LdcEntry *entry)
{
    const LdcLaunch *launch = &entry->command->launch;
    FILE *stream = output->stream;
    print_open(stream, object, 0);
    fputs(", \"args\": [", stream);
    for (size_t i = 0; i < launch->argument_count; i++) {
        fputs(i ? ", " : " ", stream);
        print_open(stream, argument_to_json(entry, i), 0);
        for (LdcMoment moment = LDC_BEFORE; moment <= LDC_AFTER; moment++) {
            LdcValues rest, some;
            if (!ldc_argument_contents(launch, i, moment, &rest))
                continue;
            fprintf(stream, ", \"%s\": [", keys[moment].values);
            while (ldc_values_take_some(&rest, &some)) {
                print_open(stream, ldc_values_to_json(&some), 1);
                fputs(rest.size ? "," : " ]", stream);
            }
        }
        fputs(" }", stream);
    }
    fputs(" ] }\n", stream);
}

static void add_launch(json_object *object, const LdcEntry *entry, bool names_only)
{
    const LdcLaunch *launch = &entry->command->launch;
    const LdcGrid *grid = &launch->invocation.grid;
    ldc_json_add(object, "kernel", ldc_json_string(launch->name));
    ldc_json_add(object, "number", json_object_new_uint64(launch->number));
    ldc_json_add(object, "local",
                 grid->local[0] ? ldc_json_numbers(grid->local, grid->dimensions) : NULL);
    ldc_json_add(object, "global", ldc_json_numbers(grid->global, grid->dimensions));
    ldc_json_add(object, "offset", ldc_json_numbers(grid->offset, grid->dimensions));
    if (entry->call.function->api->has_signatures) {
        ldc_json_add(object, "signature", ldc_json_string(launch->signature));
        ldc_json_add(object, "shared", json_object_new_uint64(launch->shared));
    }
    if (entry->call.function->api->launches_teams)
        ldc_json_add(object, "teams",
                     grid->global[0] ? json_object_new_uint64(grid->global[0]) : NULL);
    bool is_finished = ldc_command_is_finished(entry->command);
    ldc_json_add(object, "finished",
                 is_finished || !entry->is_early ? json_object_new_boolean(is_finished) : NULL);
    if (!launch->is_sure)
        ldc_json_add(object, "stale", json_object_new_boolean(true));
    g_autofree char *caveat = ldc_entry_capture_caveat(entry);
    if (entry->is_full)
        ldc_json_add(object, "captured", json_object_new_boolean(is_streamed(entry, false)));
    if (caveat)
        ldc_json_add(object, "caveat", json_object_new_string(caveat));
    if (launch->operands)
        ldc_json_add(object, "operator", ldc_json_string(launch->operator_name));
    if (launch->is_backward)
        ldc_json_add(object, "backward", json_object_new_boolean(true));
    if (names_only || is_streamed(entry, names_only))
        return;
    if (launch->operands)
        ldc_json_add(object, "tensors", tensors_to_json(entry));
    json_object *arguments = json_object_new_array();
    for (size_t i = 0; i < launch->argument_count; i++)
        json_object_array_add(arguments, argument_to_json(entry, i));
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
        ldc_json_add(object, "image", ldc_json_numbers(memory->image.size, 3));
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
    const LdcCommand *command = entry->command;
    json_object *object = json_object_new_object();
    ldc_json_add(object, "type", json_object_new_string(ldc_entry_type(entry)));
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
        if (entry->kind == LDC_ENTRY_FAILURE)
            ldc_json_add(object, "status", json_object_new_string(ldc_status_text(&entry->call)));
    }
    if (entry->node_count)
        ldc_json_add(object, "nodes", json_object_new_uint64(entry->node_count));
    if (entry->call.is_node)
        ldc_json_add(object, "in_graph", json_object_new_boolean(true));
    LdcValues values;
    if (ldc_entry_values(entry, &values))
        ldc_json_add(object, "values", ldc_values_to_json(&values));
    if (ldc_entry_address(entry))
        ldc_json_add(object, "address", json_object_new_uint64(ldc_entry_address(entry)));
    ldc_json_add(object, "pid", json_object_new_uint64(entry->call.process->pid));
    if (entry->call.process->rank >= 0)
        ldc_json_add(object, "rank", json_object_new_int(entry->call.process->rank));
    ldc_json_add(object, "host", ldc_location_to_json(entry->call.location));
    if (entry->call.location && !ldc_location_line(entry->call.location))
        ldc_json_add(object, "site", ldc_json_string(ldc_location_label(entry->call.location)));
    if (is_streamed(entry, names_only))
        stream_launch(output, object, entry);
    else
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
