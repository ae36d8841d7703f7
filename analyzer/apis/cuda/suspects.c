// Samples tell how far each stream had come.
#include "analyzer/apis/cuda/suspects.h"

#include "tracepoints/format.h"

enum { MAX_STREAMS = 64, LATEST_LAUNCHES = 64 };

static bool is_earlier(const LdcCommand *command, const LdcRecord *settled)
{
    return command->call.tid == settled->as.sample.call_tid &&
           command->call.seq == settled->as.sample.call;
}

// The shim collects its samples within a failing wait, so those records are still queued behind it.
static bool is_over(const LdcCommand *command, const LdcRecord *call)
{
    for (const LdcRecord *record = call;
         command->awaits_samples && record && record != call->failure; record = record->next) {
        if (record->kind == LDC_RECORD_SETTLED &&
            record->as.sample.finished == TRACE_SETTLED_FINISHED && is_earlier(command, record))
            return true;
    }
    return ldc_command_is_finished(command);
}

// The driver checks no address of a graph's copy when the graph runs.
static bool may_fault(const LdcCommand *command)
{
    for (size_t i = 0; command->call.is_node && i < command->access_count; i++) {
        if (!command->accesses[i].is_valid)
            return true;
    }
    return command->kind == LDC_COMMAND_LAUNCH || command->is_graph;
}

// Drops those that follow a launch which never began, and that launch.
static void drop_unbegun(GPtrArray *suspects)
{
    g_autoptr(GPtrArray) unbegun = g_ptr_array_new();
    guint kept = 0;
    for (guint i = 0; i < suspects->len; i++) {
        LdcCommand *command = suspects->pdata[i];
        bool is_behind = false;
        for (guint j = 0; j < unbegun->len && !is_behind; j++)
            is_behind =
                ldc_stamp_precedes(&((LdcCommand *)unbegun->pdata[j])->stamp, &command->stamp);
        if (!is_behind && command->is_seen_unbegun && command->is_ordered &&
            unbegun->len < MAX_STREAMS)
            g_ptr_array_add(unbegun, command);
        else if (!is_behind)
            suspects->pdata[kept++] = command;
    }
    g_ptr_array_set_size(suspects, (int)kept);
}

GPtrArray *ldc_cuda_list_unfinished(const LdcProcess *process, const LdcRecord *call)
{
    GPtrArray *suspects = g_ptr_array_new();
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, process->threads);
    for (void *data; g_hash_table_iter_next(&threads, NULL, &data);) {
        const LdcThread *thread = data;
        // A stream has finished all that lies before a command that has begun.
        g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
        for (guint i = thread->in_flight->len; i-- > thread->first_in_flight;) {
            LdcCommand *command = thread->in_flight->pdata[i];
            if (g_hash_table_contains(passed, command->queue))
                continue;
            bool is_done = is_over(command, call);
            if (!command->call.is_node && (is_done || command->is_seen_begun))
                g_hash_table_add(passed, command->queue);
            if (!is_done && may_fault(command))
                g_ptr_array_add(suspects, command);
        }
    }
    // The nodes of a graph have one time, and the sort keeps their order.
    for (guint i = 0; i < suspects->len / 2; i++) {
        void *first = suspects->pdata[i];
        suspects->pdata[i] = suspects->pdata[suspects->len - 1 - i];
        suspects->pdata[suspects->len - 1 - i] = first;
    }
    g_ptr_array_sort(suspects, ldc_command_compare_times);
    drop_unbegun(suspects);
    return suspects;
}

typedef struct {
    LdcCommand *launches[LATEST_LAUNCHES];
    uint64_t count;
} Latest;

static void clear_latest(void *state)
{
    Latest *latest = state;
    for (size_t i = 0; i < LATEST_LAUNCHES; i++)
        g_clear_pointer(&latest->launches[i], ldc_command_drop);
    latest->count = 0;
}

static const LdcStateClass latest_class = {sizeof(Latest), clear_latest};

void ldc_cuda_keep_launch(LdcCommand *command)
{
    Latest *latest = ldc_states_get(&command->call.process->states, &latest_class);
    LdcCommand **place = &latest->launches[latest->count++ % LATEST_LAUNCHES];
    ldc_command_drop(*place);
    *place = ldc_command_hold(command);
}

bool ldc_cuda_list_latest(LdcProcess *process, GPtrArray *suspects)
{
    const Latest *latest = ldc_states_get(&process->states, &latest_class);
    g_ptr_array_set_size(suspects, 0);
    for (uint64_t i = latest->count - MIN(latest->count, LATEST_LAUNCHES); i < latest->count; i++)
        g_ptr_array_add(suspects, latest->launches[i % LATEST_LAUNCHES]);
    return latest->count <= LATEST_LAUNCHES;
}

void ldc_cuda_forget_latest(LdcProcess *process)
{
    clear_latest(ldc_states_get(&process->states, &latest_class));
}
