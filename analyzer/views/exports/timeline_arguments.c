// What a command's slice tells when it is clicked.
#include "analyzer/model/text.h"
#include "analyzer/views/exports/timeline.h"
#include "analyzer/views/show/show.h"

static void add_sizes(LdcTrackWriter *writer, const char *name, const uint64_t sizes[3],
                      unsigned dimensions)
{
    if (dimensions == 1)
        ldc_writer_add_number(writer, name, sizes[0]);
    else
        ldc_writer_add_text(writer, name, ldc_item_text(sizes, dimensions));
}

static void append_name(LdcArgumentTexts *texts, const LdcMemory *memory, uint64_t offset)
{
    uint64_t serial = memory->object.serial;
    LdcMemoryName *known = &texts->memories[serial % G_N_ELEMENTS(texts->memories)];
    if (*known->name && known->serial == serial && known->offset == offset) {
        g_string_append(texts->text, known->name);
        return;
    }
    ldc_memory_append_name(texts->text, memory, offset);
    known->serial = serial;
    known->offset = offset;
    g_strlcpy(known->name, texts->text->str, sizeof known->name);
}

static const char *describe_memory(LdcArgumentTexts *texts, const LdcLaunch *launch, size_t index,
                                   LdcMoment moment)
{
    const LdcLaunchArgument *argument = &launch->arguments[index];
    LdcValues values;
    GString *text = texts->text;
    append_name(texts, argument->memory, argument->binding->offset);
    g_string_append(text, ": ");
    if (argument->is_released)
        g_string_append(text, "released");
    else if (ldc_argument_values(launch, index, moment, &values))
        ldc_append_values(text, &values);
    else if (moment == LDC_BEFORE && argument->has_no_value)
        g_string_append(text, "no value");
    else
        g_string_append(text, "not sampled");
    g_autofree char *digest = ldc_digest_text(launch, index, moment);
    if (digest)
        g_string_append_printf(text, "; %s", digest);
    return text->str;
}

static const char *describe_argument(LdcArgumentTexts *texts, const LdcLaunch *launch, size_t index,
                                     LdcMoment moment)
{
    const LdcLaunchArgument *argument = &launch->arguments[index];
    GString *text = g_string_truncate(texts->text, 0);
    LdcValues value;
    switch (ldc_argument_shown(launch, index, &value)) {
    case LDC_SHOWN_MEMORY:
        return describe_memory(texts, launch, index, moment);
    case LDC_SHOWN_VALUE:
        ldc_append_values(text, &value);
        return text->str;
    case LDC_SHOWN_LOCAL:
        g_string_append(text, launch->parameters ? "local, " : "NULL or local, ");
        ldc_append_size(text, argument->binding->size);
        return text->str;
    case LDC_SHOWN_HANDLE:
        return argument->binding->object ? ldc_object_kind_name(argument->binding->object->kind)
                                         : "unknown object";
    case LDC_SHOWN_NULL:
        return "NULL";
    case LDC_SHOWN_UNSET:
        return "unset";
    default:
        return "unknown";
    }
}

static void add_arguments(LdcTrackWriter *writer, LdcArgumentTexts *texts, const LdcLaunch *launch,
                          LdcMoment moment)
{
    ldc_writer_begin_group(writer, moment == LDC_BEFORE ? "arguments" : "results");
    for (size_t i = 0; i < launch->argument_count; i++) {
        const LdcLaunchArgument *argument = &launch->arguments[i];
        bool is_seen = argument->samples[moment] || argument->digests[moment];
        if (moment == LDC_AFTER && !(argument->may_write && is_seen))
            continue;
        const char *name = launch->parameters && *launch->parameters[i].name
                               ? launch->parameters[i].name
                               : ldc_parameter_text(NULL, i);
        const char *value = describe_argument(texts, launch, i, moment);
        if (argument->memory && !is_seen)
            ldc_writer_add_label(writer, name, value);
        else
            ldc_writer_add_text(writer, name, value);
    }
}

static void annotate_launch(LdcTrackWriter *writer, LdcArgumentTexts *texts,
                            const LdcLaunch *launch)
{
    const LdcGrid *grid = &launch->invocation.grid;
    ldc_writer_add_number(writer, "launch", launch->number);
    if (launch->operator_name && launch->name)
        ldc_writer_add_label(writer, "kernel", launch->name);
    add_sizes(writer, "global", grid->global, grid->dimensions);
    if (grid->local[0])
        add_sizes(writer, "local", grid->local, grid->dimensions);
    if (grid->offset[0] || grid->offset[1] || grid->offset[2])
        add_sizes(writer, "offset", grid->offset, grid->dimensions);
    if (!launch->is_sure)
        ldc_writer_add_label(writer, "caveat", "events were lost: the arguments may be stale");
    add_arguments(writer, texts, launch, LDC_BEFORE);
    add_arguments(writer, texts, launch, LDC_AFTER);
}

static void annotate_transfer(LdcTrackWriter *writer, GString *text, const LdcCommand *command)
{
    LdcEntry entry = {.command = (LdcCommand *)command};
    const LdcAccess *access = ldc_entry_access(&entry);
    entry.memory = access->memory;
    if (command->kind == LDC_COMMAND_COPY && command->accesses[0].memory)
        ldc_writer_add_label(writer, "from", ldc_object_text(command->accesses[0].memory));
    if (access->memory)
        ldc_writer_add_label(writer, "memory", ldc_object_text(access->memory));
    if (access->is_valid)
        ldc_writer_add_number(writer, "bytes", ldc_region_size(&access->region));
    if (access->is_valid && access->memory)
        ldc_writer_add_number(writer, "offset",
                              access->region.bounds.begin - access->memory->range.begin);
    LdcValues values;
    if (ldc_entry_values(&entry, &values)) {
        ldc_append_values(text, &values);
        ldc_writer_add_text(writer, "values", text->str);
    }
}

void ldc_annotate_command(LdcTrackWriter *writer, LdcArgumentTexts *texts,
                          const LdcCommand *command)
{
    ldc_writer_add_label(writer, "source", ldc_location_label(command->call.location));
    if (command->call.scope.range)
        ldc_writer_add_label(writer, "range", g_quark_to_string(command->call.scope.range));
    if (command->kind == LDC_COMMAND_LAUNCH)
        annotate_launch(writer, texts, &command->launch);
    else if (command->kind != LDC_COMMAND_OTHER && command->access_count)
        annotate_transfer(writer, g_string_truncate(texts->text, 0), command);
}
