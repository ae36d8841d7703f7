// The observer behind `diff`.
#include "analyzer/views/diff/run.h"

#include "analyzer/views/diff/write_log.h"

// Past this many, the last span of doubt grows instead.
enum { MAX_DOUBTS = 4096 };

// Who launched a kernel last. Lone downloads count as the launches of a kernel without a name.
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
} Flight;

// A read or a map, until it retires.
typedef struct {
    LdcDownload download;
    uint64_t downloads_before; // the process's count, with this one
} Awaited;

typedef struct {
    int64_t since, until;
} Doubt;

struct LdcRun {
    GAsyncQueue *summaries;
    GHashTable *write_logs; // by process
    GHashTable *flights;    // by launch
    GHashTable *downloads;  // of Awaited, by command
    GHashTable *launchers;  // a set, by kernel and rank
    LdcFillings *fillings;
    LdcSpill captures;
    GArray *doubts;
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

static void flight_free(void *flight)
{
    g_free(((Flight *)flight)->captures);
    g_free(flight);
}

static void awaited_free(void *awaited)
{
    g_free(((Awaited *)awaited)->download.summary);
    g_free(awaited);
}

LdcRun *ldc_run_new(void)
{
    LdcRun *run = g_new(LdcRun, 1);
    *run = (LdcRun){
        .summaries = g_async_queue_new_full(g_free),
        .write_logs = g_hash_table_new_full(NULL, NULL, NULL, ldc_write_log_free),
        .flights = g_hash_table_new_full(NULL, NULL, NULL, flight_free),
        .downloads = g_hash_table_new_full(NULL, NULL, NULL, awaited_free),
        .launchers = g_hash_table_new_full(launcher_hash, launcher_equal, g_free, NULL),
        .fillings = ldc_fillings_new(),
        .doubts = g_array_new(FALSE, FALSE, sizeof(Doubt)),
    };
    return run;
}

void ldc_run_free(LdcRun *run)
{
    g_async_queue_unref(run->summaries);
    g_hash_table_unref(run->write_logs);
    g_hash_table_unref(run->flights);
    g_hash_table_unref(run->downloads);
    ldc_spill_clear(&run->captures);
    g_hash_table_unref(run->launchers);
    ldc_fillings_free(run->fillings);
    g_array_unref(run->doubts);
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

// Processes that run one after the other keep their turns from run to run. No others do.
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
    Awaited awaited = {download, command->call.process->downloads.count};
    g_hash_table_insert(run->downloads, command, g_memdup2(&awaited, sizeof awaited));
}

static void on_ready(void *data, LdcCommand *command)
{
    LdcRun *run = data;
    LdcWriteLog *writes = write_log_of(run, command->call.process);
    Flight *flight = g_hash_table_lookup(run->flights, command);
    expect_download(run, writes, command);
    ldc_write_log_follow(writes, command, flight ? flight->histories : NULL,
                         flight ? flight->standing : (LdcStanding){0});
}

static void on_enqueued(void *data, LdcCommand *command)
{
    LdcRun *run = data;
    if (command->call.status != 0)
        return;
    if (command->kind == LDC_COMMAND_LAUNCH) {
        Flight *flight =
            g_malloc0(sizeof *flight + command->launch.argument_count * sizeof(LdcHistory));
        flight->launcher = note_launcher(run, command->launch.name, command);
        flight->standing =
            (LdcStanding){run->launches++, flight->launcher->turn, flight->launcher->is_shared};
        g_hash_table_insert(run->flights, command, flight);
    }
    if (!command->is_ordered)
        on_ready(run, command);
}

static void on_captured(void *data, LdcCommand *command, size_t index, LdcMoment moment,
                        const void *bytes, size_t size)
{
    LdcRun *run = data;
    const LdcLaunch *launch = &command->launch;
    Flight *flight = g_hash_table_lookup(run->flights, command);
    if (!flight)
        return;
    if (!flight->captures)
        flight->captures = g_malloc0_n(launch->argument_count, sizeof *flight->captures);
    LdcExcerpt *capture = &flight->captures[index][moment];
    if (!capture->spill) {
        capture->spill = &run->captures;
        capture->position = ldc_spill_reserve(
            capture->spill, launch->capture->arguments[index].contents[moment].size);
    }
    ldc_spill_write(capture->spill, capture->position + capture->range.end, bytes, size);
    capture->range.end += size;
}

// The sample of a read that does not block may show what a later one has put in its place.
static bool is_overtaken(const LdcCommand *command, const Awaited *awaited)
{
    return command->kind == LDC_COMMAND_READ && !command->is_blocking &&
           ldc_downloads_came_since(&command->call.process->downloads, awaited->downloads_before,
                                    command->accesses[1].region.bounds);
}

static void retire_download(LdcRun *run, LdcCommand *command, Awaited *awaited)
{
    LdcDownload *download = &awaited->download;
    size_t size = 0;
    const uint8_t *sample = command->sample ? g_bytes_get_data(command->sample, &size) : NULL;
    LdcRange range = download->range;
    range.end = MIN(range.end, range.begin + size - MIN(size, download->skipped));
    if (!ldc_range_is_empty(range) && !is_overtaken(command, awaited))
        g_async_queue_push(run->summaries,
                           ldc_summary_add_sample(g_steal_pointer(&download->summary), range,
                                                  sample + download->skipped));
    g_hash_table_remove(run->downloads, command);
}

static void on_retired(void *data, LdcCommand *command)
{
    LdcRun *run = data;
    Awaited *awaited = g_hash_table_lookup(run->downloads, command);
    if (awaited)
        retire_download(run, command, awaited);
    Flight *flight = g_hash_table_lookup(run->flights, command);
    if (!flight)
        return;
    flight->standing.is_shared = flight->launcher->is_shared;
    g_async_queue_push(run->summaries, ldc_summary_new(command, flight->standing, flight->histories,
                                                       flight->captures));
    g_hash_table_remove(run->flights, command);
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
    GArray *doubts = ((LdcRun *)data)->doubts;
    Doubt doubt = {since, process->last_time};
    if (doubts->len < MAX_DOUBTS) {
        g_array_append_val(doubts, doubt);
        return;
    }
    Doubt *last = &g_array_index(doubts, Doubt, doubts->len - 1);
    *last = (Doubt){MIN(last->since, doubt.since), MAX(last->until, doubt.until)};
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
    for (guint i = 0; run->totals.has_losses && i < run->doubts->len; i++) {
        const Doubt *doubt = &g_array_index(run->doubts, Doubt, i);
        if (doubt->since <= summary->time && summary->time <= doubt->until)
            return true;
    }
    return false;
}
