// The observer behind `diff`.
#include "analyzer/views/diff/run.h"

#include "analyzer/views/diff/write_log.h"

// The most spans of time with lost events that are kept. Beyond it, the last span is extended.
enum { MAX_LOSS_SPANS = 4096 };

// The process and thread that launched a kernel last. Downloads that belong to no launch count as
// launches of a kernel without a name.
typedef struct {
    const char *kernel;
    int32_t rank;
    const LdcProcess *process;
    uint32_t tid, turn;
    bool is_shared;
    uint64_t count; // in this turn
} Launcher;

// A launch, until it retires.
typedef struct {
    LdcStanding standing;
    const Launcher *launcher;
    LdcExcerpt (*captures)[2]; // for each argument and moment; NULL before the first
    LdcHistory histories[];
} PendingLaunch;

// A read or a map, until it retires.
typedef struct {
    LdcDownload download;
    uint64_t downloads_before; // the process's count, with this one
} PendingDownload;

typedef struct {
    int64_t since, until;
} LossSpan;

struct LdcRun {
    GAsyncQueue *summaries;
    GHashTable *write_logs;       // by process
    GHashTable *pending_launches; // by launch
    GHashTable *downloads;        // of Awaited, by command
    GHashTable *launchers;        // a set, by kernel and rank
    LdcFillings *fillings;
    LdcSpill captures;
    GArray *loss_spans;
    uint64_t launches;
    LdcTotals totals;
};

static guint launcher_hash(const void *data)
{
    const Launcher *launcher = data;
    return g_direct_hash(launcher->kernel) + (guint)launcher->rank;
}

static gboolean launcher_equal(const void *left, const void *right)
{
    const Launcher *a = left, *b = right;
    return a->kernel == b->kernel && a->rank == b->rank;
}

static void pending_launch_free(void *pending)
{
    g_free(((PendingLaunch *)pending)->captures);
    g_free(pending);
}

static void pending_download_free(void *download_state)
{
    g_free(((PendingDownload *)download_state)->download.summary);
    g_free(download_state);
}

LdcRun *ldc_run_new(void)
{
    LdcRun *run = g_new(LdcRun, 1);
    *run = (LdcRun){
        .summaries = g_async_queue_new_full(g_free),
        .write_logs = g_hash_table_new_full(NULL, NULL, NULL, ldc_write_log_free),
        .pending_launches = g_hash_table_new_full(NULL, NULL, NULL, pending_launch_free),
        .downloads = g_hash_table_new_full(NULL, NULL, NULL, pending_download_free),
        .launchers = g_hash_table_new_full(launcher_hash, launcher_equal, g_free, NULL),
        .fillings = ldc_fillings_new(),
        .loss_spans = g_array_new(FALSE, FALSE, sizeof(LossSpan)),
    };
    return run;
}

void ldc_run_free(LdcRun *run)
{
    g_async_queue_unref(run->summaries);
    g_hash_table_unref(run->write_logs);
    g_hash_table_unref(run->pending_launches);
    g_hash_table_unref(run->downloads);
    ldc_spill_clear(&run->captures);
    g_hash_table_unref(run->launchers);
    ldc_fillings_free(run->fillings);
    g_array_unref(run->loss_spans);
    g_free(run);
}

static LdcWriteLog *write_log_of(LdcRun *run, LdcProcess *process)
{
    LdcWriteLog *writes = g_hash_table_lookup(run->write_logs, process);
    if (!writes) {
        writes = ldc_write_log_new(run->fillings, run->summaries);
        g_hash_table_insert(run->write_logs, process, writes);
    }
    return writes;
}

// Processes that run one after the other do so in the same order in each run, so they can be paired
// by their turn. Those that overlap in time cannot.
static const Launcher *note_launcher(LdcRun *run, const char *kernel, const LdcCommand *command)
{
    const LdcProcess *process = command->call.process;
    Launcher now = {kernel, process->rank, process, command->call.tid, 0, false, 0};
    Launcher *launcher = g_hash_table_lookup(run->launchers, &now);
    if (!launcher) {
        launcher = g_memdup2(&now, sizeof now);
        g_hash_table_add(run->launchers, launcher);
    }
    const LdcProcess *last = launcher->process;
    bool is_next = last != process && last->has_end && last->pid <= process->pid;
    now.is_shared =
        launcher->is_shared || (!is_next && (last != process || launcher->tid != now.tid));
    now.turn = launcher->turn + (is_next && !now.is_shared);
    now.count = (now.turn == launcher->turn ? launcher->count : 0) + 1;
    *launcher = now;
    return launcher;
}

static void expect_download(LdcRun *run, LdcWriteLog *writes, LdcCommand *command)
{
    LdcDownload download;
    if (!ldc_write_log_find_download(writes, command, &download))
        return;
    if (!download.summary) {
        const Launcher *launcher = note_launcher(run, NULL, command);
        download.summary = ldc_summary_of_download(
            command, launcher->count,
            (LdcStanding){run->launches, launcher->turn, launcher->is_shared});
    }
    PendingDownload download_state = {download, command->call.process->downloads.count};
    g_hash_table_insert(run->downloads, command, g_memdup2(&download_state, sizeof download_state));
}

static void on_ready(void *data, LdcCommand *command)
{
    LdcRun *run = data;
    LdcWriteLog *writes = write_log_of(run, command->call.process);
    PendingLaunch *pending = g_hash_table_lookup(run->pending_launches, command);
    expect_download(run, writes, command);
    ldc_write_log_follow(writes, command, pending ? pending->histories : NULL,
                         pending ? pending->standing : (LdcStanding){0});
}

static void on_enqueued(void *data, LdcCommand *command)
{
    LdcRun *run = data;
    if (command->call.status != 0)
        return;
    if (command->kind == LDC_COMMAND_LAUNCH) {
        PendingLaunch *pending =
            g_malloc0(sizeof *pending + command->launch.argument_count * sizeof(LdcHistory));
        pending->launcher = note_launcher(run, command->launch.name, command);
        pending->standing =
            (LdcStanding){run->launches++, pending->launcher->turn, pending->launcher->is_shared};
        g_hash_table_insert(run->pending_launches, command, pending);
    }
    if (!command->is_ordered)
        on_ready(run, command);
}

static void on_captured(void *data, LdcCommand *command, size_t index, LdcMoment moment,
                        const void *bytes, size_t size)
{
    LdcRun *run = data;
    const LdcLaunch *launch = &command->launch;
    PendingLaunch *pending = g_hash_table_lookup(run->pending_launches, command);
    if (!pending)
        return;
    if (!pending->captures)
        pending->captures = g_malloc0_n(launch->argument_count, sizeof *pending->captures);
    LdcExcerpt *capture = &pending->captures[index][moment];
    if (!capture->spill) {
        capture->spill = &run->captures;
        capture->position = ldc_spill_reserve(
            capture->spill, launch->capture->arguments[index].contents[moment].size);
    }
    ldc_spill_write(capture->spill, capture->position + capture->range.end, bytes, size);
    capture->range.end += size;
}

// The sample of a non-blocking read is taken later, when another read may have overwritten the
// host's memory.
static bool may_be_overwritten(const LdcCommand *command, const PendingDownload *download_state)
{
    return command->kind == LDC_COMMAND_READ && !command->is_blocking &&
           ldc_downloads_came_since(&command->call.process->downloads,
                                    download_state->downloads_before,
                                    command->accesses[1].region.bounds);
}

static void retire_download(LdcRun *run, LdcCommand *command, PendingDownload *download_state)
{
    LdcDownload *download = &download_state->download;
    size_t size = 0;
    const uint8_t *sample = command->sample ? g_bytes_get_data(command->sample, &size) : NULL;
    LdcRange range = download->range;
    range.end = MIN(range.end, range.begin + size - MIN(size, download->skipped));
    if (!ldc_range_is_empty(range) && !may_be_overwritten(command, download_state))
        g_async_queue_push(run->summaries,
                           ldc_summary_add_sample(g_steal_pointer(&download->summary), range,
                                                  sample + download->skipped));
    g_hash_table_remove(run->downloads, command);
}

static void on_retired(void *data, LdcCommand *command)
{
    LdcRun *run = data;
    PendingDownload *download_state = g_hash_table_lookup(run->downloads, command);
    if (download_state)
        retire_download(run, command, download_state);
    PendingLaunch *pending = g_hash_table_lookup(run->pending_launches, command);
    if (!pending)
        return;
    pending->standing.is_shared = pending->launcher->is_shared;
    g_async_queue_push(run->summaries, ldc_summary_new(command, pending->standing,
                                                       pending->histories, pending->captures));
    g_hash_table_remove(run->pending_launches, command);
}

static void on_memory_made(void *run, LdcProcess *process, LdcMemory *memory, GBytes *sample)
{
    ldc_write_log_add(write_log_of(run, process), process, memory, sample);
}

static void on_object_released(void *run, const LdcCall *call, LdcObject *object)
{
    if (object->kind == LDC_OBJECT_MEMORY)
        ldc_write_log_release(write_log_of(run, call->process), (LdcMemory *)object);
}

static void on_doubted(void *data, LdcProcess *process, int64_t since)
{
    GArray *loss_spans = ((LdcRun *)data)->loss_spans;
    LossSpan doubt = {since, process->last_time};
    if (loss_spans->len < MAX_LOSS_SPANS) {
        g_array_append_val(loss_spans, doubt);
        return;
    }
    LossSpan *last = &g_array_index(loss_spans, LossSpan, loss_spans->len - 1);
    *last = (LossSpan){MIN(last->since, doubt.since), MAX(last->until, doubt.until)};
}

static void on_process_ended(void *run, LdcProcess *process)
{
    g_hash_table_remove(((LdcRun *)run)->write_logs, process);
}

void ldc_run_watch(LdcRun *run, LdcModel *model)
{
    static const LdcObserver observer = {.enqueued = on_enqueued,
                                         .ready = on_ready,
                                         .captured = on_captured,
                                         .retired = on_retired,
                                         .memory_made = on_memory_made,
                                         .object_released = on_object_released,
                                         .doubted = on_doubted,
                                         .process_ended = on_process_ended};
    ldc_model_subscribe(model, &observer, run);
}

void ldc_run_finish(LdcRun *run, const LdcTotals *totals)
{
    run->totals = *totals;
}

LdcSummary *ldc_run_take(LdcRun *run)
{
    return g_async_queue_try_pop(run->summaries);
}

const LdcTotals *ldc_run_totals(const LdcRun *run)
{
    return &run->totals;
}

bool ldc_run_check(const LdcRun *run, GError **error)
{
    return ldc_spill_check(&run->captures, error);
}

bool ldc_run_doubts(const LdcRun *run, const LdcSummary *summary)
{
    for (guint i = 0; run->totals.has_losses && i < run->loss_spans->len; i++) {
        const LossSpan *doubt = &g_array_index(run->loss_spans, LossSpan, i);
        if (doubt->since <= summary->time && summary->time <= doubt->until)
            return true;
    }
    return false;
}
