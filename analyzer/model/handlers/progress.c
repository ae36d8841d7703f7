// Compares each command with one other of each lane: the latest finished or begun, or the first
// watched.
#include "analyzer/model/handlers/progress.h"

// Further lanes tell nothing of the others.
enum { MAX_LANES = 64 };

typedef struct {
    const LdcStamp *stamps[MAX_LANES];
    size_t count;
} Frontier;

static void widen(Frontier *frontier, const LdcStamp *stamp, bool keeps_latest)
{
    size_t i = 0;
    while (i < frontier->count && frontier->stamps[i]->lane != stamp->lane)
        i++;
    if (i == frontier->count && i < MAX_LANES)
        frontier->stamps[frontier->count++] = stamp;
    else if (i < frontier->count &&
             (stamp->position > frontier->stamps[i]->position) == keeps_latest)
        frontier->stamps[i] = stamp;
}

static GPtrArray *list_in_flight(const LdcProcess *process)
{
    GPtrArray *commands = g_ptr_array_new();
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, process->threads);
    for (void *value; g_hash_table_iter_next(&threads, NULL, &value);) {
        const LdcThread *thread = value;
        for (guint i = thread->first_in_flight; i < thread->in_flight->len; i++) {
            LdcCommand *command = thread->in_flight->pdata[i];
            if (command->is_ordered && command->stamp.lane)
                g_ptr_array_add(commands, command);
        }
    }
    return commands;
}

void ldc_progress_infer(LdcProcess *process)
{
    if (process->has_end || process->is_coarse)
        return;
    g_autoptr(GPtrArray) commands = list_in_flight(process);
    Frontier finished = {0}, begun = {0}, watched = {0};
    for (guint i = 0; i < commands->len; i++) {
        const LdcCommand *command = commands->pdata[i];
        if (ldc_command_is_finished(command) || command->times.is_known)
            widen(&finished, &command->stamp, true);
        else if (command->is_seen_begun)
            widen(&begun, &command->stamp, true);
    }
    for (guint i = 0; i < commands->len; i++) {
        LdcCommand *command = commands->pdata[i];
        for (size_t j = 0; j < finished.count; j++)
            command->is_seen_done |= ldc_stamp_precedes(&command->stamp, finished.stamps[j]);
        for (size_t j = 0; j < begun.count; j++)
            command->is_seen_done |= begun.stamps[j] != &command->stamp &&
                                     ldc_stamp_precedes(&command->stamp, begun.stamps[j]);
        // A lost event may have told of its end.
        if (command->is_watched && !ldc_command_is_finished(command) && !process->has_gaps)
            widen(&watched, &command->stamp, false);
    }
    for (guint i = 0; i < commands->len; i++) {
        LdcCommand *command = commands->pdata[i];
        for (size_t j = 0; j < watched.count; j++)
            command->is_queued |= watched.stamps[j] != &command->stamp &&
                                  ldc_stamp_precedes(watched.stamps[j], &command->stamp);
    }
}
