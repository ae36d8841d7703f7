// The human trace as text, in the shape that gpuTrace prints.
#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"
#include "analyzer/views/callers.h"
#include "analyzer/views/show/calls.h"
#include "analyzer/views/show/show.h"

#include <inttypes.h>

#define INDENT "     "

enum { SITE_COLUMN = 65 };

static void append_site(LdcOutput *output, const LdcEntry *entry)
{
    if (entry->call.location) {
        ldc_output_tab(output, SITE_COLUMN);
        ldc_output_styled(output, LDC_STYLE_FAINT, ldc_location_label(entry->call.location));
    }
}

static void append_sizes(GString *line, const uint64_t *sizes, unsigned dimensions)
{
    g_string_append_c(line, '<');
    for (unsigned i = 0; i < dimensions; i++)
        g_string_append_printf(line, "%s%" PRIu64, i ? "," : "", sizes[i]);
    g_string_append_c(line, '>');
}

void ldc_show_append_grid(LdcOutput *output, const LdcGrid *grid)
{
    if (grid->local[0])
        append_sizes(output->line, grid->local, grid->dimensions);
    else
        g_string_append(output->line, "<auto>");
    append_sizes(output->line, grid->global, grid->dimensions);
    if (grid->offset[0] || grid->offset[1] || grid->offset[2]) {
        g_string_append_c(output->line, '+');
        append_sizes(output->line, grid->offset, grid->dimensions);
    }
}

// "const float *in", "float weight", "param #2", "bf16[8,768] self".
void ldc_show_append_declaration(LdcOutput *output, const LdcLaunch *launch, size_t index)
{
    if (!launch->parameters) {
        g_string_append_printf(output->line, "param #%zu", index);
        return;
    }
    const LdcParameter *parameter = &launch->parameters[index];
    if (launch->operands) {
        const LdcOperand *operand = &launch->operands[index];
        if (operand->shape)
            g_string_append_printf(output->line, "%s[", parameter->type->name);
        for (size_t i = 0; operand->shape && i < operand->rank; i++)
            g_string_append_printf(output->line, "%s%" PRIu64, i ? "," : "", operand->shape[i]);
        g_string_append(output->line, operand->shape ? "] " : "");
        ldc_output_text(output, parameter->name);
        return;
    }
    const char *type = ldc_type_text(parameter);
    bool is_pointer = g_str_has_suffix(type, "*");
    ldc_output_text(output, type);
    g_string_insert_c(output->line, (gssize)output->line->len - is_pointer, ' ');
    ldc_output_text(output, parameter->name);
}

static void print_contents(LdcOutput *output, LdcValues rest)
{
    for (LdcValues some; ldc_values_take_some(&rest, &some);) {
        ldc_append_values(output->line, &some);
        g_string_append(output->line, rest.size ? ", " : "");
        fputs(output->line->str, output->stream);
        g_string_truncate(output->line, 0);
    }
}

static void append_memory(LdcOutput *output, const LdcLaunch *launch, size_t index,
                          LdcMoment moment)
{
    GString *line = output->line;
    const LdcLaunchArgument *argument = &launch->arguments[index];
    LdcValues values;
    if (ldc_argument_contents(launch, index, moment, &values)) {
        g_string_append(line, moment == LDC_BEFORE && argument->has_no_value ? "no value: " : "");
        print_contents(output, values);
        return;
    }
    if (argument->is_released)
        g_string_append(line, "released");
    else if (ldc_argument_values(launch, index, moment, &values))
        ldc_append_values(line, &values);
    else
        g_string_append(line, moment == LDC_BEFORE && argument->has_no_value ? "no value"
                                                                             : "not sampled");
}

void ldc_show_append_value(LdcOutput *output, const LdcCommand *command, size_t index,
                           LdcMoment moment)
{
    const LdcLaunch *launch = &command->launch;
    GString *line = output->line;
    const LdcLaunchArgument *argument = &launch->arguments[index];
    LdcValues value;
    switch (ldc_argument_shown(launch, index, &value)) {
    case LDC_SHOWN_UNSET:
        g_string_append_printf(line, "param #%zu unset", index);
        break;
    case LDC_SHOWN_UNKNOWN:
        g_string_append(line, "unknown");
        break;
    case LDC_SHOWN_NULL:
        g_string_append(line, "NULL");
        break;
    case LDC_SHOWN_LOCAL:
        g_string_append_printf(line, "%slocal, %s", launch->parameters ? "" : "NULL or ",
                               ldc_size_text(argument->binding->size));
        break;
    case LDC_SHOWN_MEMORY:
        append_memory(output, launch, index, moment);
        break;
    case LDC_SHOWN_HANDLE:
        g_string_append(line,
                        argument->is_released ? "released"
                        : argument->binding->object
                            ? ldc_object_kind_name(argument->binding->object->kind)
                        : ldc_command_api(command)->has_raw_pointers || !launch->invocation.kernel
                            ? "unknown memory"
                            : "unknown object");
        break;
    case LDC_SHOWN_VALUE:
        ldc_append_values(line, &value);
        break;
    }
}

static void print_aside(LdcOutput *output, LdcStyle style, const char *start, const char *text)
{
    if (!text)
        return;
    g_autofree char *whole = g_strconcat(start, text, NULL);
    g_string_append(output->line, INDENT "    ");
    ldc_output_styled(output, style, whole);
    ldc_output_end_line(output);
}

static void print_argument(LdcOutput *output, const LdcEntry *entry, size_t index, LdcMoment moment)
{
    const LdcLaunch *launch = &entry->command->launch;
    GString *line = output->line;
    const LdcLaunchArgument *argument = &launch->arguments[index];
    LdcValues value;
    g_string_append(line, moment == LDC_AFTER ? INDENT "<out> " : INDENT);
    ldc_show_append_declaration(output, launch, index);
    g_string_append(line, "=<");
    if (ldc_argument_shown(launch, index, &value) == LDC_SHOWN_MEMORY) {
        ldc_memory_append_name(line, argument->memory, argument->binding->offset);
        g_string_append_c(line, ' ');
    }
    ldc_show_append_value(output, entry->command, index, moment);
    g_string_append_c(line, '>');
    ldc_output_end_line(output);
    g_autofree char *digest = ldc_digest_text(launch, index, moment);
    print_aside(output, LDC_STYLE_FAINT, "", digest);
    print_aside(output, LDC_STYLE_MAGENTA,
                "not captured: ", ldc_entry_capture_gap(entry, index, moment));
}

void ldc_show_append_caveats(LdcOutput *output, const LdcEntry *entry)
{
    g_autofree char *caveat = ldc_entry_capture_caveat(entry);
    g_autofree char *bracketed = caveat ? g_strdup_printf(" [%s]", caveat) : NULL;
    if (bracketed)
        ldc_output_styled(output, LDC_STYLE_MAGENTA, bracketed);
    if (!entry->command->launch.is_sure)
        ldc_output_styled(output, LDC_STYLE_MAGENTA, " [events were lost: may be stale]");
    if (!ldc_command_is_finished(entry->command))
        ldc_output_styled(output, LDC_STYLE_MAGENTA,
                          entry->command->is_queued ? " [queued]"
                          : entry->is_early         ? " [not finished yet]"
                                                    : " [never seen to finish]");
}

static void print_launch(LdcOutput *output, const LdcEntry *entry, bool names_only)
{
    const LdcLaunch *launch = &entry->command->launch;
    ldc_output_styled(output, LDC_STYLE_BOLD,
                      launch->operands ? launch->operator_name : ldc_command_text(entry->command));
    if (launch->operands)
        ldc_output_format(output, "  %" PRIu64 "@%s", launch->number, launch->name);
    uint64_t teams = launch->invocation.grid.global[0];
    if (!entry->call.function->api->launches_teams)
        ldc_show_append_grid(output, &launch->invocation.grid);
    else if (teams)
        g_string_append_printf(output->line, "<%" PRIu64 " team%s>", teams, ldc_plural(teams));
    else
        g_string_append(output->line, "<auto>");
    if (launch->shared)
        g_string_append_printf(output->line, "<%s shared>", ldc_size_text(launch->shared));
    if (names_only)
        ldc_show_append_caveats(output, entry);
    else
        g_string_append_c(output->line, '(');
    append_site(output, entry);
    if (launch->is_backward)
        ldc_output_styled(output, LDC_STYLE_FAINT, ", backward");
    if (launch->signature && !names_only && !launch->operands) {
        g_string_append(output->line, "  ");
        ldc_output_styled(output, LDC_STYLE_FAINT, launch->signature);
    }
    ldc_output_end_line(output);
    if (names_only)
        return;

    // A place in a library tells a user little, so a kernel's first launch has its callers too.
    const LdcStackFrame *shown = ldc_location_shown(entry->call.location);
    if (launch->number == 1 && shown && shown->library && !shown->is_own)
        ldc_print_callers(output, entry->call.location, INDENT);
    for (size_t i = 0; i < launch->argument_count; i++) {
        if (!launch->operands || !launch->operands[i].is_output || !launch->arguments[i].may_write)
            print_argument(output, entry, i, LDC_BEFORE);
    }
    bool has_rule = false;
    bool is_captured =
        entry->is_full && launch->capture && launch->capture->state == LDC_CAPTURE_BEGUN;
    for (size_t i = 0; i < launch->argument_count; i++) {
        if (!launch->arguments[i].may_write && !(is_captured && launch->arguments[i].memory))
            continue;
        if (!has_rule) {
            g_string_append(output->line, INDENT "----");
            ldc_output_end_line(output);
        }
        has_rule = true;
        print_argument(output, entry, i, LDC_AFTER);
    }
    g_string_append(output->line, ");");
    ldc_show_append_caveats(output, entry);
    ldc_output_end_line(output);
}

static void append_creation(GString *line, const LdcMemory *memory)
{
    const uint64_t *size = memory->image.size;
    g_string_append_printf(line, "%s created, ", ldc_object_text(memory));
    if (memory->kind == LDC_MEMORY_IMAGE) {
        g_string_append_printf(line, "%" PRIu64 "x%" PRIu64, size[0], size[1]);
        if (size[2] > 1)
            g_string_append_printf(line, "x%" PRIu64, size[2]);
        g_string_append(line, ", ");
    }
    g_string_append_printf(line, "%s, %s", ldc_size_text(ldc_memory_size(memory)),
                           memory->kind == LDC_MEMORY_SVM &&
                                   !memory->object.api->has_raw_pointers && !memory->has_raw_address
                               ? "shared, "
                               : "");
    ldc_append_memory_flags(line, memory->flags);
    if (memory->storage->variable) {
        g_string_append(line, " '");
        ldc_append_escaped(line, memory->storage->variable);
        g_string_append_c(line, '\'');
    }
}

static const char *name_of_end(const LdcAccess *access)
{
    return access->memory     ? ldc_object_text(access->memory)
           : access->is_valid ? "host memory"
                              : "unknown memory";
}

static void append_transfer(GString *line, const LdcEntry *entry)
{
    static const char *const verbs[] = {
        [LDC_COMMAND_READ] = "read",   [LDC_COMMAND_WRITE] = "written",
        [LDC_COMMAND_COPY] = "copied", [LDC_COMMAND_FILL] = "filled",
        [LDC_COMMAND_MAP] = "mapped",  [LDC_COMMAND_UNMAP] = "unmapped"};
    const LdcCommand *command = entry->command;
    const LdcAccess *access = ldc_entry_access(entry);
    g_string_append_printf(line, "%s %s", name_of_end(access), verbs[command->kind]);
    if (command->kind == LDC_COMMAND_COPY)
        g_string_append_printf(line, " from %s", name_of_end(&command->accesses[0]));
    else if (command->kind == LDC_COMMAND_MAP)
        g_string_append(line, access->direction == LDC_WRITE ? " for writing" : " for reading");
    if (access->memory && !ldc_range_is_empty(access->region.bounds))
        g_string_append_printf(line, ", %s%s at +%" PRIu64,
                               ldc_size_text(ldc_region_size(&access->region)),
                               access->region.row_size ? " in rows" : "",
                               access->region.bounds.begin - access->memory->range.begin);
}

void ldc_show_append_sentence(LdcOutput *output, const LdcEntry *entry)
{
    if (entry->kind == LDC_ENTRY_CREATED) {
        append_creation(output->line, entry->memory);
    } else if (entry->kind == LDC_ENTRY_RELEASED) {
        g_string_append_printf(output->line, "%s released", ldc_object_text(entry->memory));
    } else if (entry->kind == LDC_ENTRY_CALL) {
        const char *result = ldc_entry_result(entry);
        ldc_output_format(output, "[%" PRIu32 "] %s%s", entry->call.tid, entry->text->str,
                          result ? " = " : "");
        if (entry->call.status != 0)
            ldc_output_styled(output, LDC_STYLE_RED, entry->result->str);
        else if (result)
            ldc_output_text(output, result);
    } else if (entry->node_count) {
        g_string_append_printf(output->line, "%s launched, %zu node%s",
                               LDC_WORDING(entry->call.function->api, list), entry->node_count,
                               ldc_plural(entry->node_count));
    } else if (entry->kind == LDC_ENTRY_GRAPH && entry->call.is_node) {
        g_string_append(output->line, "a node that is not followed");
    } else if (entry->kind == LDC_ENTRY_GRAPH) {
        g_string_append_printf(output->line, "%s launched; its nodes are not recorded",
                               LDC_WORDING(entry->call.function->api, list));
    } else if (entry->command) {
        append_transfer(output->line, entry);
    } else {
        ldc_output_format(output, "%s failed: ", entry->call.function->name);
        ldc_output_styled(output, LDC_STYLE_RED, ldc_status_text(&entry->call));
    }
}

static void print(LdcOutput *output, const LdcEntry *entry, bool names_only)
{
    if (entry->command && entry->command->kind == LDC_COMMAND_LAUNCH) {
        print_launch(output, entry, names_only);
        return;
    }
    ldc_show_append_sentence(output, entry);
    if (entry->has_addresses && ldc_entry_address(entry))
        g_string_append_printf(output->line, ", host 0x%" PRIx64, ldc_entry_address(entry));
    LdcValues values;
    if (ldc_entry_values(entry, &values)) {
        g_string_append(output->line, ": ");
        ldc_append_values(output->line, &values);
    }
    append_site(output, entry);
    ldc_output_end_line(output);
}

static void announce(LdcOutput *output, const LdcProcess *process)
{
    g_autofree char *rank = process->rank < 0 ? NULL : g_strdup_printf("rank %d, ", process->rank);
    g_autofree char *text = g_strdup_printf("%sprocess %" PRIu64 " %s", rank ? rank : "",
                                            process->pid, process->program);
    ldc_output_styled(output, LDC_STYLE_CYAN, text);
    ldc_output_end_line(output);
}

static void remark(LdcOutput *output, const char *text)
{
    ldc_output_format(output, "ldchecker: %s", text);
    ldc_output_end_line(output);
}

const LdcShowFormat ldc_show_text = {print, announce, remark};
