// A row is [shape, launch number, time of the call, start, duration, command's serial, part...].
#include "analyzer/views/html/rows.h"

#include "analyzer/model/text.h"
#include "analyzer/views/html/page.h"
#include "analyzer/views/html/stops.h"

#include <inttypes.h>

enum { MAX_ROWS = 250000, MAX_REFERENCES = 8000000, MAX_TABLE_BYTES = 64 << 20 };
enum { MAX_LATEST = 10000, MAX_LATEST_ARGUMENTS = 200000 };

static void free_copy(void *data)
{
    LdcEntry *entry = data;
    ldc_command_drop(entry->command);
    ldc_object_drop(entry->memory);
    g_clear_pointer(&entry->contents, g_bytes_unref);
    g_free(entry);
}

void ldc_rows_init(LdcRows *rows, LdcLanes *lanes, LdcSources *sources, FILE *stream)
{
    *rows = (LdcRows){.lanes = lanes, .sources = sources};
    ldc_table_init(&rows->shapes);
    ldc_table_init(&rows->parts);
    ldc_table_init(&rows->states);
    ldc_output_init(&rows->scratch, stream);
    rows->scratch.has_color = false;
}

void ldc_rows_clear(LdcRows *rows)
{
    g_queue_clear_full(&rows->latest, free_copy);
    ldc_table_clear(&rows->shapes);
    ldc_table_clear(&rows->parts);
    ldc_table_clear(&rows->states);
    ldc_output_clear(&rows->scratch);
}

// Moves the scratch line into the object, unless it is empty.
static void add_line(LdcRows *rows, json_object *object, const char *name)
{
    GString *line = rows->scratch.line;
    if (line->len)
        ldc_json_add(object, name, ldc_json_string(line->str));
    g_string_truncate(line, 0);
}

static void add_number(json_object *object, const char *name, uint64_t number)
{
    ldc_json_add(object, name, json_object_new_uint64(number));
}

static void add_memory(LdcRows *rows, json_object *part, const LdcMemory *memory, uint64_t offset,
                       bool is_written)
{
    add_number(part, "buffer", memory->storage->number);
    ldc_memory_append_name(rows->scratch.line, memory, offset);
    add_line(rows, part, "place");
    if (is_written)
        ldc_json_add(part, "written", json_object_new_boolean(true));
}

// Takes the values from the scratch line. `digest` may be NULL.
static void add_state(LdcRows *rows, json_object *part, const char *name, json_object *digest)
{
    json_object *state = json_object_new_object();
    add_line(rows, state, "values");
    if (digest)
        ldc_json_add(state, "digest", digest);
    add_number(part, name, ldc_table_add(&rows->states, state));
}

static void write_part(LdcRows *rows, json_object *part)
{
    fprintf(rows->scratch.stream, ",%u", ldc_table_add(&rows->parts, part));
    rows->references++;
}

static void write_argument(LdcRows *rows, const LdcCommand *command, size_t index)
{
    static const char *const keys[] = {[LDC_BEFORE] = "first", [LDC_AFTER] = "second"};
    const LdcLaunch *launch = &command->launch;
    const LdcLaunchArgument *argument = &launch->arguments[index];
    json_object *part = json_object_new_object();
    ldc_show_append_declaration(&rows->scratch, launch, index);
    add_line(rows, part, "name");
    LdcValues value;
    if (ldc_argument_shown(launch, index, &value) == LDC_SHOWN_MEMORY)
        add_memory(rows, part, argument->memory, argument->binding->offset, argument->may_write);
    for (LdcMoment moment = LDC_BEFORE; moment <= LDC_AFTER; moment++) {
        if (moment == LDC_AFTER && !argument->may_write)
            break;
        ldc_show_append_value(&rows->scratch, command, index, moment);
        add_state(rows, part, keys[moment], ldc_digest_to_json(launch, index, moment));
    }
    write_part(rows, part);
}

static void write_memory(LdcRows *rows, const LdcEntry *entry)
{
    const LdcCommand *command = entry->command;
    if (command && command->kind == LDC_COMMAND_COPY && command->accesses[0].memory) {
        json_object *source = json_object_new_object();
        add_memory(rows, source, command->accesses[0].memory, 0, false);
        write_part(rows, source);
    }
    if (!entry->memory)
        return;
    json_object *part = json_object_new_object();
    add_memory(rows, part, entry->memory, 0,
               command && ldc_entry_access(entry)->direction == LDC_WRITE);
    LdcValues values;
    if (ldc_entry_values(entry, &values))
        ldc_append_values(rows->scratch.line, &values);
    add_state(rows, part, "first", NULL);
    write_part(rows, part);
}

static bool is_launch(const LdcEntry *entry)
{
    return entry->command && entry->command->kind == LDC_COMMAND_LAUNCH;
}

static void describe_launch(LdcRows *rows, json_object *shape, const LdcEntry *entry)
{
    const LdcLaunch *launch = &entry->command->launch;
    ldc_output_text(&rows->scratch, launch->name ? launch->name : "?");
    add_line(rows, shape, "kernel");
    ldc_output_text(&rows->scratch, launch->operator_name ? launch->operator_name : "");
    add_line(rows, shape, "operator");
    add_number(shape, "source", ldc_sources_add(rows->sources, launch->build));
    ldc_show_append_caveats(&rows->scratch, entry);
    add_line(rows, shape, "caveats");
    if (ldc_launch_unknown(launch))
        ldc_json_add(shape, "unanalyzed", ldc_json_string(launch->unanalyzed));
    else if (launch->open_questions)
        ldc_json_add(shape, "undecided", json_object_new_boolean(true));
    ldc_show_append_grid(&rows->scratch, &launch->invocation.grid);
}

static guint add_shape(LdcRows *rows, const LdcEntry *entry)
{
    const LdcCall *call = &entry->call;
    json_object *shape = json_object_new_object();
    ldc_json_add(shape, "type", json_object_new_string(ldc_entry_type(entry)));
    add_number(shape, "process", ldc_lanes_process(rows->lanes, call->process));
    ldc_json_add(shape, "site", ldc_json_string(ldc_location_label(call->location)));
    if (call->function)
        add_number(shape, "thread", ldc_lanes_thread(rows->lanes, call->process, call->tid));
    if (entry->command)
        add_number(shape, "queue",
                   ldc_lanes_queue(rows->lanes, call->process, entry->command->queue));
    if (entry->command && ldc_command_is_cut_off(entry->command))
        ldc_json_add(shape, "state",
                     json_object_new_string(entry->command->is_queued ? "queued" : "unfinished"));
    if (call->scope.range) {
        ldc_output_text(&rows->scratch, g_quark_to_string(call->scope.range));
        add_line(rows, shape, "range");
    }
    if (call->function && call->is_node)
        ldc_json_add(shape, "node_of", ldc_json_string(LDC_WORDING(call->function->api, list)));
    if (is_launch(entry))
        describe_launch(rows, shape, entry);
    else
        ldc_show_append_sentence(&rows->scratch, entry);
    add_line(rows, shape, "text");
    return ldc_table_add(&rows->shapes, shape);
}

static void leave_out(LdcRows *rows, const LdcEntry *entry)
{
    const LdcCommand *command = entry->command;
    rows->left_out++;
    rows->launches_left_out += is_launch(entry);
    if (command)
        ldc_lanes_sum(rows->lanes,
                      ldc_lanes_queue(rows->lanes, entry->call.process, command->queue),
                      command->times.is_known ? command->times.start : command->call.time);
}

static void write_row(LdcRows *rows, const LdcEntry *entry)
{
    FILE *stream = rows->scratch.stream;
    const LdcCommand *command = entry->command;
    int64_t time = entry->call.function ? entry->call.time : entry->time;
    fprintf(stream, "%s[%u,%" PRIu64 ",%" PRId64, rows->written++ ? ",\n" : "",
            add_shape(rows, entry), is_launch(entry) ? command->launch.number : 0,
            ldc_lanes_time(rows->lanes, time));
    if (command && command->times.is_known)
        fprintf(stream, ",%" PRId64 ",%" PRIu64, ldc_lanes_time(rows->lanes, command->times.start),
                (uint64_t)command->times.end - (uint64_t)command->times.start);
    else
        fputs(",0,-1", stream);
    fprintf(stream, ",%" PRIu64, command ? command->serial : 0);
    for (size_t i = 0; is_launch(entry) && i < command->launch.argument_count; i++)
        write_argument(rows, command, i);
    if (!is_launch(entry))
        write_memory(rows, entry);
    fputc(']', stream);
}

static size_t count_arguments(const LdcEntry *entry)
{
    return is_launch(entry) ? entry->command->launch.argument_count : 0;
}

// After a crash, the end of the run is what matters most.
static void keep_latest(LdcRows *rows, const LdcEntry *entry)
{
    LdcEntry *copy = g_memdup2(entry, sizeof *entry);
    if (copy->command)
        ldc_command_hold(copy->command);
    if (copy->memory)
        ldc_object_hold(copy->memory);
    if (copy->contents)
        g_bytes_ref(copy->contents);
    g_queue_push_tail(&rows->latest, copy);
    rows->latest_arguments += count_arguments(copy);
    while (rows->latest.length > MAX_LATEST || rows->latest_arguments > MAX_LATEST_ARGUMENTS) {
        LdcEntry *oldest = g_queue_pop_head(&rows->latest);
        rows->latest_arguments -= count_arguments(oldest);
        leave_out(rows, oldest);
        free_copy(oldest);
    }
}

void ldc_rows_add(LdcRows *rows, const LdcEntry *entry)
{
    if (rows->written >= MAX_ROWS - MAX_LATEST || rows->references >= MAX_REFERENCES ||
        rows->shapes.bytes + rows->parts.bytes + rows->states.bytes >= MAX_TABLE_BYTES)
        keep_latest(rows, entry);
    else
        write_row(rows, entry);
}

void ldc_rows_finish(LdcRows *rows)
{
    for (const GList *link = rows->latest.head; link; link = link->next)
        write_row(rows, link->data);
}

void ldc_rows_write_tables(const LdcRows *rows)
{
    FILE *stream = rows->scratch.stream;
    ldc_table_write(&rows->shapes, stream, "shapes");
    ldc_table_write(&rows->parts, stream, "parts");
    ldc_table_write(&rows->states, stream, "states");
}

void ldc_rows_add_caveat(const LdcRows *rows, GPtrArray *caveats)
{
    if (!rows->left_out)
        return;
    g_ptr_array_add(
        caveats,
        g_strdup_printf("the report has the first %" PRIu64 " entries and the last %u: the %" PRIu64
                        " between them (%" PRIu64 " launch%s) are in no list or plot, and the "
                        "timeline only counts their commands, as grey bars; findings and "
                        "statistics cover the whole trace",
                        rows->written - rows->latest.length, rows->latest.length, rows->left_out,
                        rows->launches_left_out, rows->launches_left_out == 1 ? "" : "es"));
}
