// The human trace. An entry waits until its samples, its completion and its type are known.
#include "analyzer/views/show/show.h"

#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"
#include "analyzer/views/filter.h"
#include "analyzer/views/post_mortem.h"
#include "analyzer/views/show/calls.h"

#include <inttypes.h>

// Entries that may wait behind an unfinished command, and behind bytes that no kernel has typed
// yet.
enum { MAX_WAITING = LDC_MAX_IN_FLIGHT, MAX_WAITING_FOR_TYPE = 4096 };

// How long an entry of a live trace waits for either.
enum { PATIENCE_NS = 400000000 };

typedef struct {
    const LdcShowFormat *format;
    LdcOutput *output;
    LdcShowTaker taker; // or zeroes
    LdcFilter *filter;  // or NULL
    char *filter_text;
    bool names_only, is_full, is_running;
    bool has_entries, has_launches, has_captures;
    LdcPostMortem *post_mortem;
    LdcCallLog *calls; // or NULL
    bool has_buffer;
    uint64_t buffer, last;     // `last` is 0 for all
    GQueue entries, kept;      // `kept` are the last ones so far
    const LdcProcess *process; // of the last printed entry
    int64_t overdue;           // entries from before this time wait no longer
} Show;

static void entry_free(void *data)
{
    LdcEntry *entry = data;
    if (entry->command && entry->command->kind == LDC_COMMAND_LAUNCH &&
        entry->command->launch.capture)
        ldc_capture_drop_kept(entry->command->launch.capture);
    ldc_command_drop(entry->command);
    ldc_object_drop(entry->memory);
    g_clear_pointer(&entry->contents, g_bytes_unref);
    if (entry->text) {
        g_string_free(entry->text, TRUE);
        g_string_free(entry->result, TRUE);
    }
    g_free(entry);
}

static bool is_process_over(const LdcEntry *entry)
{
    return entry->call.process->is_closed;
}

static bool awaits_completion(const LdcEntry *entry)
{
    const LdcCommand *command = entry->command;
    return command && command->stamp.lane && !is_process_over(entry) &&
           (ldc_command_is_awaited(command) ||
            (!ldc_stamp_is_complete(&command->stamp) &&
             (command->kind == LDC_COMMAND_LAUNCH || command->kind == LDC_COMMAND_READ ||
              command->kind == LDC_COMMAND_MAP)));
}

static bool awaits_type(const LdcEntry *entry)
{
    LdcValues values;
    return entry->memory && entry->memory->storage->views && !is_process_over(entry) &&
           ldc_entry_values(entry, &values) && !values.type;
}

static void print(Show *show, LdcEntry *entry)
{
    if ((show->process || entry->call.process->rank >= 0) && show->process != entry->call.process &&
        show->format->announce)
        show->format->announce(show->output, entry->call.process);
    show->process = entry->call.process;
    show->has_captures |= entry->command && entry->command->kind == LDC_COMMAND_LAUNCH &&
                          entry->command->launch.capture;
    entry->is_early |= show->is_running;
    show->format->print(show->output, entry, show->names_only);
    entry_free(entry);
}

static void print_or_keep(Show *show, LdcEntry *entry)
{
    if (show->calls)
        ldc_call_log_forget(show->calls, entry);
    if (show->taker.take) {
        show->taker.take(show->taker.data, entry);
        entry_free(entry);
        return;
    }
    if (!show->last) {
        print(show, entry);
        return;
    }
    // The last launches end where the device was.
    if (!show->calls && entry->command && entry->command->is_queued) {
        entry_free(entry);
        return;
    }
    g_queue_push_tail(&show->kept, entry);
    if (show->kept.length > show->last)
        entry_free(g_queue_pop_head(&show->kept));
}

static void print_ready(void *data)
{
    Show *show = data;
    for (LdcEntry *entry; (entry = g_queue_peek_head(&show->entries));) {
        entry->is_early = awaits_completion(entry) || entry->open_in;
        bool waits =
            entry->is_early || (show->taker.awaits && show->taker.awaits(show->taker.data, entry))
                ? show->entries.length <= MAX_WAITING
                : show->entries.length <= MAX_WAITING_FOR_TYPE && awaits_type(entry);
        if (waits && entry->time >= show->overdue)
            return;
        print_or_keep(show, g_queue_pop_head(&show->entries));
    }
}

static bool is_buffer(const LdcMemory *memory, uint64_t number)
{
    return memory && memory->storage->number == number;
}

static bool involves(const LdcEntry *entry, uint64_t number)
{
    const LdcCommand *command = entry->command;
    for (size_t i = 0; command && i < command->access_count; i++) {
        if (is_buffer(command->accesses[i].memory, number))
            return true;
    }
    for (size_t i = 0;
         command && command->kind == LDC_COMMAND_LAUNCH && i < command->launch.argument_count;
         i++) {
        if (is_buffer(command->launch.arguments[i].memory, number))
            return true;
    }
    return is_buffer(entry->memory, number);
}

static bool is_wanted(const Show *show, const LdcEntry *entry)
{
    const LdcCommand *command = entry->command;
    if (show->calls || (show->has_buffer && !involves(entry, show->buffer)))
        return false;
    if (entry->kind == LDC_ENTRY_GRAPH)
        return !show->filter;
    if (!command || command->kind != LDC_COMMAND_LAUNCH)
        return show->has_buffer || !(show->filter || show->names_only || show->last);
    const LdcLaunch *launch = &command->launch;
    return !show->filter ||
           ldc_filter_matches(show->filter, launch->name ? launch->name : "", launch->number) ||
           (launch->operator_name &&
            ldc_filter_matches(show->filter, launch->operator_name, launch->number));
}

static void add(Show *show, LdcEntry entry)
{
    if (!is_wanted(show, &entry))
        return;
    entry.call.record = NULL;
    if (entry.call.node_location)
        entry.call.location = entry.call.node_location;
    entry.time = entry.call.process->last_time;
    show->has_entries = true;
    show->has_launches |= entry.command && entry.command->kind == LDC_COMMAND_LAUNCH;
    entry.is_full = show->is_full;
    entry.has_addresses = show->has_buffer;
    ldc_command_hold(entry.command);
    ldc_object_hold(entry.memory);
    if (entry.contents)
        g_bytes_ref(entry.contents);
    g_queue_push_tail(&show->entries, g_memdup2(&entry, sizeof entry));
    print_ready(show);
}

static void take_call(void *data, LdcEntry *entry)
{
    Show *show = data;
    g_queue_push_tail(&show->entries, entry);
    print_ready(show);
}

static void on_memory_made(void *show, LdcProcess *process, LdcMemory *memory, GBytes *contents)
{
    add(show, (LdcEntry){.kind = LDC_ENTRY_CREATED,
                         .call = {.process = process, .location = memory->object.created},
                         .memory = memory,
                         .contents = contents});
}

static void on_object_released(void *show, const LdcCall *call, LdcObject *object)
{
    if (object->kind == LDC_OBJECT_MEMORY)
        add(show,
            (LdcEntry){.kind = LDC_ENTRY_RELEASED, .call = *call, .memory = (LdcMemory *)object});
}

static void on_enqueued(void *show, LdcCommand *command)
{
    size_t nodes = command->kind == LDC_COMMAND_OTHER ? command->node_count : 0;
    if (command->call.status == 0 && (command->is_graph || nodes))
        add(show, (LdcEntry){.kind = LDC_ENTRY_GRAPH, .call = command->call, .node_count = nodes});
    if (command->call.status != 0 || command->kind == LDC_COMMAND_OTHER)
        return;
    LdcEntry entry = {.kind = LDC_ENTRY_COMMAND, .call = command->call, .command = command};
    if (command->kind != LDC_COMMAND_LAUNCH)
        entry.memory = ldc_entry_access(&entry)->memory;
    add(show, entry);
}

static void on_captured(void *data, LdcCommand *command, size_t index, LdcMoment moment,
                        const void *bytes, size_t size)
{
    Show *show = data;
    if (!show->is_full || show->names_only || !is_wanted(show, &(LdcEntry){.command = command}))
        return;
    GString **kept = &command->launch.capture->arguments[index].contents[moment].kept;
    *kept = g_string_append_len(*kept ? *kept : g_string_new(NULL), bytes, (gssize)size);
}

static void on_called(void *show, const LdcCall *call)
{
    if (call->status != 0 && !ldc_function_is_query(call->function))
        add(show, (LdcEntry){.kind = LDC_ENTRY_FAILURE, .call = *call});
}

static void on_advanced(void *data, int64_t time)
{
    Show *show = data;
    show->overdue = time - PATIENCE_NS;
    print_ready(show);
}

static void on_process_ended(void *show, LdcProcess *process)
{
    (void)process;
    print_ready(show);
}

static const LdcObserver observer = {.memory_made = on_memory_made,
                                     .object_released = on_object_released,
                                     .enqueued = on_enqueued,
                                     .captured = on_captured,
                                     .called = on_called,
                                     .waited = print_ready,
                                     .settled = print_ready,
                                     .advanced = on_advanced,
                                     .process_ended = on_process_ended};

void *ldc_show_open_for(LdcModel *model, LdcShowTaker taker)
{
    Show *show = g_new(Show, 1);
    *show = (Show){.taker = taker, .overdue = INT64_MIN};
    ldc_model_subscribe(model, &observer, show);
    return show;
}

static void show_free(void *data)
{
    Show *show = data;
    g_clear_pointer(&show->calls, ldc_call_log_free);
    g_queue_clear_full(&show->entries, entry_free);
    g_queue_clear_full(&show->kept, entry_free);
    g_clear_pointer(&show->post_mortem, ldc_post_mortem_free);
    g_clear_pointer(&show->filter, ldc_filter_free);
    g_free(show->filter_text);
    g_free(show);
}

static bool choose_filter(Show *show, const char *text, GError **error)
{
    const char *variable = text ? NULL : g_getenv("LD_KERNEL_FILTER");
    if (!text && !(variable && *variable))
        return true;
    show->filter = ldc_filter_parse(text ? text : variable, error);
    show->filter_text =
        g_strdup_printf("%s'%s'", text ? "" : "LD_KERNEL_FILTER, ", text ? text : variable);
    if (!show->filter && variable)
        g_prefix_error(error, "LD_KERNEL_FILTER: ");
    return show->filter != NULL;
}

static void *show_open(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                       GError **error)
{
    static const char *const names[] = {"text", "json", NULL};
    static const LdcShowFormat *const formats[] = {&ldc_show_text, &ldc_show_json};
    int format = ldc_view_choose_format(options->format, names, error);
    if (format < 0)
        return NULL;
    if (options->calls && (options->kernel || options->buffer.is_given)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "'calls' prints every call, and takes no choice of kernel or buffer");
        return NULL;
    }
    Show *show = g_new(Show, 1);
    *show = (Show){.format = formats[format],
                   .is_running = ldc_model_is_running(model),
                   .output = output,
                   .overdue = INT64_MIN,
                   .names_only = options->names_only,
                   .is_full = options->full,
                   .has_buffer = options->buffer.is_given,
                   .buffer = options->buffer.value,
                   .last = options->last.value};
    if (!choose_filter(show, options->kernel, error)) {
        show_free(show);
        return NULL;
    }
    if (options->calls)
        show->calls = ldc_call_log_new(model, take_call, show);
    show->post_mortem = ldc_post_mortem_new(model);
    ldc_model_subscribe(model, &observer, show);
    return show;
}

// Where what was asked for is not in the trace, says so; else NULL.
static char *explain_silence(const Show *show)
{
    if (show->calls)
        return NULL;
    if (!show->has_entries && show->has_buffer)
        return g_strdup_printf("the trace holds no buffer #%" PRIu64, show->buffer);
    if (!show->has_launches && show->filter)
        return g_strdup_printf("no launch%s matches %s",
                               show->has_buffer ? " with that buffer" : "", show->filter_text);
    if (show->is_full && !show->has_captures)
        return g_strdup("none of these launches was captured; record with --capture FILTER");
    return NULL;
}

static uint64_t show_finish(void *data, const LdcTotals *totals)
{
    Show *show = data;
    for (LdcEntry *entry; (entry = g_queue_pop_head(&show->kept));)
        print(show, entry);
    g_autoptr(GPtrArray) gaps = ldc_view_describe_gaps(totals);
    ldc_post_mortem_describe(show->post_mortem, totals->recording.is_running, gaps);
    g_autofree char *silence = explain_silence(show);
    if (silence) {
        g_autoptr(GString) line = g_string_new("ldchecker: ");
        ldc_append_escaped(line, silence);
        fflush(show->output->stream);
        fprintf(stderr, "%s\n", line->str);
    }
    for (guint i = 0; i < gaps->len; i++)
        show->format->remark(show->output, gaps->pdata[i]);
    return 0;
}

const LdcViewClass ldc_show_view = {show_open, show_finish, show_free};
