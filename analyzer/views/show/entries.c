// What an entry of the human trace holds, whatever the format.
#include "analyzer/model/elements.h"
#include "analyzer/model/text.h"
#include "analyzer/views/show/show.h"

const char *ldc_entry_type(const LdcEntry *entry)
{
    static const char *const entry_types[] = {[LDC_ENTRY_CREATED] = "create",
                                              [LDC_ENTRY_RELEASED] = "release",
                                              [LDC_ENTRY_FAILURE] = "failure",
                                              [LDC_ENTRY_CALL] = "call",
                                              [LDC_ENTRY_GRAPH] = "graph"};
    static const char *const command_types[] = {
        [LDC_COMMAND_READ] = "read",    [LDC_COMMAND_WRITE] = "write",
        [LDC_COMMAND_COPY] = "copy",    [LDC_COMMAND_FILL] = "fill",
        [LDC_COMMAND_MAP] = "map",      [LDC_COMMAND_UNMAP] = "unmap",
        [LDC_COMMAND_LAUNCH] = "launch"};
    return entry->command ? command_types[entry->command->kind] : entry_types[entry->kind];
}

const LdcAccess *ldc_entry_access(const LdcEntry *entry)
{
    const LdcCommand *command = entry->command;
    return &command->accesses[command->kind == LDC_COMMAND_READ ? 0 : command->access_count - 1];
}

uint64_t ldc_entry_address(const LdcEntry *entry)
{
    const LdcCommand *command = entry->command;
    if (!command)
        return entry->kind == LDC_ENTRY_CREATED ? entry->memory->host : 0;
    if (command->kind == LDC_COMMAND_MAP || command->kind == LDC_COMMAND_UNMAP)
        return command->mapping.pointer;
    if (command->kind != LDC_COMMAND_READ && command->kind != LDC_COMMAND_WRITE)
        return 0;
    return command->accesses[command->kind == LDC_COMMAND_READ].region.bounds.begin;
}

static bool read_sample(LdcValues *values, GBytes *sample, const LdcType *type, uint64_t whole)
{
    if (!sample)
        return false;
    values->type = type;
    values->bytes = g_bytes_get_data(sample, &values->size);
    values->is_cut = values->size < whole;
    return true;
}

bool ldc_entry_values(const LdcEntry *entry, LdcValues *values)
{
    const LdcMemory *memory = entry->memory;
    if (!memory)
        return false;
    const LdcType *type = memory->kind == LDC_MEMORY_IMAGE ? ldc_image_channel_type(&memory->image)
                                                           : memory->storage->element;
    if (!entry->command)
        return read_sample(values, entry->contents, type, ldc_memory_size(memory));
    const LdcRegion *region = &ldc_entry_access(entry)->region;
    // Bytes that begin within an element would read as nonsense.
    if (type && type->size && (region->bounds.begin - memory->range.begin) % type->size)
        type = NULL;
    bool is_pattern = entry->command->kind == LDC_COMMAND_FILL;
    return read_sample(values, entry->command->sample, type,
                       is_pattern ? 0 : ldc_region_size(region));
}

bool ldc_argument_values(const LdcLaunch *launch, size_t index, LdcMoment moment, LdcValues *values)
{
    const LdcLaunchArgument *argument = &launch->arguments[index];
    if (moment == LDC_BEFORE ? argument->has_no_value : !argument->may_write)
        return false;
    return read_sample(values, argument->samples[moment], ldc_argument_element(launch, index),
                       launch->operands
                           ? launch->operands[index].size
                           : ldc_memory_size(argument->memory) - argument->binding->offset);
}

bool ldc_argument_contents(const LdcLaunch *launch, size_t index, LdcMoment moment,
                           LdcValues *values)
{
    const LdcContents *contents =
        launch->capture ? &launch->capture->arguments[index].contents[moment] : NULL;
    if (!contents || !contents->kept || contents->kept->len != contents->size)
        return false;
    *values = (LdcValues){ldc_argument_element(launch, index), (const uint8_t *)contents->kept->str,
                          contents->kept->len, false};
    return true;
}

bool ldc_values_take_some(LdcValues *rest, LdcValues *some)
{
    enum { SOME_BYTES = 16384 };
    size_t element = rest->type && rest->type->size ? rest->type->size : 1;
    size_t step = MAX(SOME_BYTES / element, 1) * element;
    *some = *rest;
    if (rest->size / 2 >= step)
        some->size = step;
    rest->bytes += some->size;
    rest->size -= some->size;
    return some->size > 0;
}

const char *ldc_entry_capture_gap(const LdcEntry *entry, size_t index, LdcMoment moment)
{
    const LdcLaunch *launch = &entry->command->launch;
    return entry->is_full && launch->capture && launch->capture->state == LDC_CAPTURE_BEGUN &&
                   launch->arguments[index].memory
               ? ldc_capture_explain_gap(entry->command, index, moment)
               : NULL;
}

char *ldc_entry_capture_caveat(const LdcEntry *entry)
{
    const LdcCapture *capture = entry->is_full ? entry->command->launch.capture : NULL;
    if (capture && capture->is_disturbed)
        return g_strdup("another thread's command may have changed what was captured");
    g_autofree char *absence = capture ? ldc_capture_explain_absence(capture) : NULL;
    return absence ? g_strconcat("not captured: ", absence, NULL) : NULL;
}

LdcShown ldc_argument_shown(const LdcLaunch *launch, size_t index, LdcValues *value)
{
    const LdcLaunchArgument *argument = &launch->arguments[index];
    const LdcParameter *parameter = launch->parameters ? &launch->parameters[index] : NULL;
    const LdcBinding *binding = argument->binding;
    if (!binding)
        return launch->is_sure ? LDC_SHOWN_UNSET : LDC_SHOWN_UNKNOWN;
    if (binding->kind == LDC_ARGUMENT_UNKNOWN)
        return LDC_SHOWN_UNKNOWN;
    if (argument->memory)
        return LDC_SHOWN_MEMORY;
    if (launch->invocation.arguments[index].is_null)
        return LDC_SHOWN_NULL;
    if (binding->kind == LDC_ARGUMENT_NULL)
        return LDC_SHOWN_LOCAL;
    if (parameter && parameter->kind != LDC_PARAMETER_VALUE)
        return LDC_SHOWN_HANDLE;
    bool fits = parameter && parameter->type->size == binding->size;
    *value = (LdcValues){fits ? parameter->type : NULL, binding->bytes, binding->size, false};
    return LDC_SHOWN_VALUE;
}
