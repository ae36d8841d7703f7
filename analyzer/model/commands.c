// The memory and the names of commands.
#include "analyzer/model/commands.h"

#include "analyzer/model/process.h"
#include "tracepoints/format.h"
#include "tracepoints/operators.h"

#include <inttypes.h>
#include <stdlib.h>

LdcCommand *ldc_command_new(LdcCommandKind kind, const LdcCall *call, size_t max_accesses,
                            size_t extra)
{
    LdcCommand *command = g_malloc0(sizeof *command + max_accesses * sizeof(LdcAccess) + extra);
    command->holds = 1;
    command->kind = kind;
    command->serial = ++call->process->commands_made;
    command->call = *call;
    command->is_blocking = call->record->blocking;
    command->is_staged = call->record->is_staged;
    command->accesses = (LdcAccess *)(command + 1);
    return command;
}

LdcCommand *ldc_command_hold(LdcCommand *command)
{
    if (command)
        command->holds++;
    return command;
}

static void clear_launch(LdcLaunch *launch)
{
    for (size_t i = 0; i < launch->argument_count; i++) {
        LdcLaunchArgument *argument = &launch->arguments[i];
        ldc_binding_drop(argument->binding);
        g_clear_pointer(&argument->samples[LDC_BEFORE], g_bytes_unref);
        g_clear_pointer(&argument->samples[LDC_AFTER], g_bytes_unref);
        g_free(argument->digests[LDC_BEFORE]);
        g_free(argument->digests[LDC_AFTER]);
    }
    g_clear_pointer(&launch->capture, ldc_capture_free);
    ldc_build_unref(launch->build);
}

void ldc_command_drop(void *data)
{
    LdcCommand *command = data;
    if (!command || --command->holds)
        return;
    for (size_t i = 0; i < command->access_count; i++)
        ldc_object_drop(command->accesses[i].memory);
    if (command->kind == LDC_COMMAND_LAUNCH)
        clear_launch(&command->launch);
    else if (command->kind == LDC_COMMAND_UNMAP)
        ldc_command_drop(command->mapping.map);
    g_clear_pointer(&command->sample, g_bytes_unref);
    g_clear_pointer(&command->discards, g_array_unref);
    ldc_stamp_clear(&command->stamp);
    ldc_object_drop(command->queue);
    g_free(command);
}

LdcAccess *ldc_command_add_access(LdcCommand *command, LdcMemory *memory, LdcDirection direction)
{
    LdcAccess *access = &command->accesses[command->access_count++];
    access->command = command;
    access->memory = ldc_object_hold(memory);
    access->direction = direction;
    return access;
}

bool ldc_command_is_finished(const LdcCommand *command)
{
    if (command->is_seen_done || (command->stamp.lane && ldc_stamp_is_complete(&command->stamp)))
        return true;
    if (command->kind == LDC_COMMAND_LAUNCH && command->launch.capture &&
        command->launch.capture->has_output)
        return true;
    // A sample can show it before any wait of the program's does.
    for (size_t i = 0; command->kind == LDC_COMMAND_LAUNCH && i < command->launch.argument_count;
         i++) {
        if (command->launch.arguments[i].samples[LDC_AFTER] ||
            command->launch.arguments[i].digests[LDC_AFTER])
            return true;
    }
    return false;
}

static int compare_place(const void *place, const void *operand)
{
    uint64_t a = *(const uint64_t *)place,
             b = TRACE_OPERAND_PLACE(((const LdcOperand *)operand)->position);
    return (a > b) - (a < b);
}

size_t ldc_launch_find_argument(const LdcLaunch *launch, uint64_t place)
{
    if (launch->operands) {
        const LdcOperand *found =
            bsearch(&place, launch->operands, launch->argument_count, sizeof *found, compare_place);
        return found ? (size_t)(found - launch->operands) : SIZE_MAX;
    }
    size_t declared = launch->argument_count - launch->member_count;
    // A struct of one pointer is sampled as that pointer.
    bool is_holder = place < declared && !launch->arguments[place].memory;
    for (size_t i = declared; launch->parameters && i < launch->argument_count; i++) {
        if (launch->parameters[i].place &&
            launch->parameters[i].place == (is_holder ? TRACE_MEMBER_PLACE(place, 0) : place))
            return i;
    }
    return place < declared ? place : SIZE_MAX;
}

bool ldc_command_is_awaited(const LdcCommand *command)
{
    const LdcApi *api = ldc_command_api(command);
    return api->awaits_results && api->awaits_results(command);
}

static void clear_mappings(void *mappings)
{
    g_queue_clear_full(mappings, ldc_command_drop);
}

static const LdcStateClass mappings_class = {sizeof(GQueue), clear_mappings};

const GQueue *ldc_storage_mappings(const LdcStorage *storage)
{
    static const GQueue none = G_QUEUE_INIT;
    const GQueue *mappings = ldc_states_find(&storage->states, &mappings_class);
    return mappings ? mappings : &none;
}

void ldc_mapping_add(LdcCommand *map)
{
    LdcStorage *storage = map->accesses[0].memory->storage;
    g_queue_push_tail(ldc_states_get(&storage->states, &mappings_class), ldc_command_hold(map));
}

void ldc_mapping_remove(LdcCommand *map)
{
    GQueue *mappings = ldc_states_find(&map->accesses[0].memory->storage->states, &mappings_class);
    if (mappings && g_queue_remove(mappings, map))
        ldc_command_drop(map);
}

void ldc_command_append_name(GString *text, const LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    if (command->kind != LDC_COMMAND_LAUNCH) {
        g_string_append(text, command->call.function->name);
        return;
    }
    if (launch->operator_name)
        g_string_append_printf(text, "%s (", launch->operator_name);
    g_string_append_printf(text, "%" PRIu64 "@%s%s", launch->number,
                           launch->name ? launch->name : "?", launch->operator_name ? ")" : "");
}

int ldc_command_compare_times(const void *left, const void *right)
{
    int64_t a = (*(LdcCommand *const *)left)->call.time,
            b = (*(LdcCommand *const *)right)->call.time;
    return (a > b) - (a < b);
}

uint64_t ldc_access_base(const LdcAccess *access)
{
    return access->memory->range.begin +
           access->command->launch.arguments[access->parameter].binding->offset;
}

LdcRange ldc_access_addresses(const LdcAccess *access)
{
    uint64_t base = access->memory ? access->memory->object.handle : 0;
    return (LdcRange){base + access->region.bounds.begin, base + access->region.bounds.end};
}

GBytes *ldc_record_copy_sample(const LdcRecord *record)
{
    size_t size = MIN(record->sample_size, 8 * record->sample.count);
    return size ? g_bytes_new(record->sample.items, size) : NULL;
}
