// Takes a summary of a process as it is closed.
#include "analyzer/views/post_mortem.h"

#include "analyzer/model/text.h"

#include <inttypes.h>

// Of more unfinished commands than twice this, the oldest and the newest are named.
enum { NAMED_AT_EACH_END = 4, MAX_PROCESSES = 64, MAX_THREADS = 64 };

typedef struct {
    char *name;
    const LdcLocation *location;
} Unfinished;

typedef struct {
    const LdcProcess *process;
    GArray *calls;      // of LdcLastCall, the latest first
    GArray *unfinished; // of Unfinished, the oldest first
    uint64_t unfinished_count, queued_count;
    bool is_exact; // the only unfinished command is known to be the one that ran
    uint64_t unwatched_launches;
} Summary;

struct LdcPostMortem {
    GPtrArray *summaries;
    GPtrArray *commands; // unfinished ones of the process that is being closed
    uint64_t queued;     // and how many more could not have begun
    bool has_open_work;
};

static void summary_free(void *data)
{
    Summary *summary = data;
    for (guint i = 0; i < summary->unfinished->len; i++)
        g_free(g_array_index(summary->unfinished, Unfinished, i).name);
    g_array_unref(summary->calls);
    g_array_unref(summary->unfinished);
    g_free(summary);
}

static void on_retired(void *data, LdcCommand *command)
{
    LdcPostMortem *post_mortem = data;
    const LdcProcess *process = command->call.process;
    if (!process->is_closed || process->has_end || ldc_command_is_finished(command))
        return;
    if (command->is_queued)
        post_mortem->queued++;
    else
        g_ptr_array_add(post_mortem->commands, ldc_command_hold(command));
}

static int compare_calls(const void *left, const void *right)
{
    int64_t a = ((const LdcLastCall *)left)->time, b = ((const LdcLastCall *)right)->time;
    return (a < b) - (a > b);
}

static GArray *list_last_calls(const LdcProcess *process)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(LdcLastCall));
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, process->threads);
    for (void *thread; g_hash_table_iter_next(&threads, NULL, &thread);) {
        if (((const LdcThread *)thread)->last.function)
            g_array_append_val(calls, ((const LdcThread *)thread)->last);
    }
    g_array_sort(calls, compare_calls);
    return g_array_set_size(calls, MIN(calls->len, MAX_THREADS));
}

static bool is_in_a_call(const LdcProcess *process)
{
    g_autoptr(GArray) calls = list_last_calls(process);
    for (guint i = 0; i < calls->len; i++) {
        const LdcLastCall *call = &g_array_index(calls, LdcLastCall, i);
        if (call->can_block && !call->has_returned)
            return true;
    }
    return false;
}

// Of the only unfinished command. One that waits for a user event has not begun.
static bool is_surely_running(const LdcCommand *command)
{
    return command->is_watched && !ldc_stamp_shut_gate(&command->stamp);
}

static void on_process_ended(void *data, LdcProcess *process)
{
    LdcPostMortem *post_mortem = data;
    GPtrArray *commands = post_mortem->commands;
    post_mortem->has_open_work |= commands->len > 0 || (!process->has_end && is_in_a_call(process));
    if (!process->has_end && !process->is_interrupted &&
        post_mortem->summaries->len < MAX_PROCESSES) {
        Summary summary = {process,
                           list_last_calls(process),
                           g_array_new(FALSE, FALSE, sizeof(Unfinished)),
                           commands->len,
                           post_mortem->queued,
                           commands->len == 1 && is_surely_running(commands->pdata[0]) &&
                               !process->has_gaps,
                           0};
        g_ptr_array_sort(commands, ldc_command_compare_times);
        for (guint i = 0; i < commands->len; i++) {
            const LdcCommand *command = commands->pdata[i];
            summary.unwatched_launches += command->kind == LDC_COMMAND_LAUNCH &&
                                          !command->is_watched && !command->call.is_node;
            if (i >= NAMED_AT_EACH_END && i + NAMED_AT_EACH_END < commands->len)
                continue;
            Unfinished unfinished = {g_strdup(ldc_command_text(command)), command->call.location};
            g_array_append_val(summary.unfinished, unfinished);
        }
        g_ptr_array_add(post_mortem->summaries, g_memdup2(&summary, sizeof summary));
    }
    g_ptr_array_set_size(commands, 0);
    post_mortem->queued = 0;
}

LdcPostMortem *ldc_post_mortem_new(LdcModel *model)
{
    static const LdcObserver observer = {.retired = on_retired, .process_ended = on_process_ended};
    LdcPostMortem *post_mortem = g_new(LdcPostMortem, 1);
    *post_mortem = (LdcPostMortem){g_ptr_array_new_with_free_func(summary_free),
                                   g_ptr_array_new_with_free_func(ldc_command_drop), 0, false};
    ldc_model_subscribe(model, &observer, post_mortem);
    return post_mortem;
}

bool ldc_post_mortem_has_open_work(const LdcPostMortem *post_mortem)
{
    return post_mortem->has_open_work;
}

void ldc_post_mortem_free(LdcPostMortem *post_mortem)
{
    g_ptr_array_unref(post_mortem->summaries);
    g_ptr_array_unref(post_mortem->commands);
    g_free(post_mortem);
}

static char *describe_call(const LdcLastCall *call, bool is_running)
{
    const char *outcome = call->has_returned ? ", which returned"
                          : !call->can_block ? ""
                          : is_running       ? ", which has not returned"
                                             : ", which had not returned";
    return g_strdup_printf("  thread %" PRIu32 ": its last call was %s at %s%s", call->tid,
                           call->function->name, ldc_location_label(call->location), outcome);
}

void ldc_post_mortem_describe(const LdcPostMortem *post_mortem, bool is_running, GPtrArray *lines)
{
    for (guint i = 0; i < post_mortem->summaries->len; i++) {
        const Summary *summary = post_mortem->summaries->pdata[i];
        const LdcProcess *process = summary->process;
        g_autofree char *rank =
            process->rank < 0 ? NULL : g_strdup_printf(", rank %d", process->rank);
        g_ptr_array_add(lines,
                        g_strdup_printf(is_running ? "where process %" PRIu64 " (%s%s) is now:"
                                                   : "where the trace of process %" PRIu64
                                                     " (%s%s) stops:",
                                        process->pid, process->program, rank ? rank : ""));
        for (guint j = 0; j < summary->calls->len; j++)
            g_ptr_array_add(
                lines, describe_call(&g_array_index(summary->calls, LdcLastCall, j), is_running));
        const char *state = summary->is_exact ? "running"
                            : is_running      ? "not seen to finish yet"
                                              : "never seen to finish";
        uint64_t unnamed = summary->unfinished_count - summary->unfinished->len;
        for (guint j = 0; j < summary->unfinished->len; j++) {
            const Unfinished *command = &g_array_index(summary->unfinished, Unfinished, j);
            if (j == NAMED_AT_EACH_END && unnamed)
                g_ptr_array_add(lines, g_strdup_printf("  %s: %" PRIu64 " more", state, unnamed));
            g_ptr_array_add(lines, g_strdup_printf("  %s: %s at %s", state, command->name,
                                                   ldc_location_label(command->location)));
        }
        if (summary->queued_count)
            g_ptr_array_add(
                lines, g_strdup_printf("  queued behind: %" PRIu64 " more", summary->queued_count));
        if (summary->unwatched_launches > 1)
            g_ptr_array_add(lines,
                            g_strdup("  a recording with --deep tells which one is running"));
    }
}

static json_object *call_to_json(const LdcLastCall *call)
{
    json_object *object = json_object_new_object();
    ldc_json_add(object, "tid", json_object_new_uint64(call->tid));
    ldc_json_add(object, "function", json_object_new_string(call->function->name));
    ldc_json_add(object, "host", ldc_location_to_json(call->location));
    ldc_json_add(object, "returned",
                 call->has_returned || call->can_block ? json_object_new_boolean(call->has_returned)
                                                       : NULL);
    return object;
}

static json_object *summary_to_json(const Summary *summary)
{
    json_object *calls = json_object_new_array(), *commands = json_object_new_array();
    for (guint i = 0; i < summary->calls->len; i++)
        json_object_array_add(calls, call_to_json(&g_array_index(summary->calls, LdcLastCall, i)));
    for (guint i = 0; i < summary->unfinished->len; i++) {
        const Unfinished *unfinished = &g_array_index(summary->unfinished, Unfinished, i);
        json_object *command = json_object_new_object();
        ldc_json_add(command, "command", ldc_json_string(unfinished->name));
        ldc_json_add(command, "host", ldc_location_to_json(unfinished->location));
        json_object_array_add(commands, command);
    }
    json_object *object = json_object_new_object();
    ldc_json_add(object, "pid", json_object_new_uint64(summary->process->pid));
    if (summary->process->rank >= 0)
        ldc_json_add(object, "rank", json_object_new_int(summary->process->rank));
    ldc_json_add(object, "program", ldc_json_string(summary->process->program));
    ldc_json_add(object, "threads", calls);
    ldc_json_add(object, "unfinished_count", json_object_new_uint64(summary->unfinished_count));
    ldc_json_add(object, "unfinished", commands);
    ldc_json_add(object, "running",
                 summary->is_exact ? json_object_get(json_object_array_get_idx(commands, 0))
                                   : NULL);
    ldc_json_add(object, "queued_count", json_object_new_uint64(summary->queued_count));
    return object;
}

json_object *ldc_post_mortem_to_json(const LdcPostMortem *post_mortem)
{
    json_object *array = json_object_new_array();
    for (guint i = 0; i < post_mortem->summaries->len; i++)
        json_object_array_add(array, summary_to_json(post_mortem->summaries->pdata[i]));
    return array;
}
