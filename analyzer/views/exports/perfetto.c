// The Perfetto view: processes, their memory, and markers for findings and for what is unknown.
#include "analyzer/model/text.h"
#include "analyzer/views/check/ranks.h"
#include "analyzer/views/exports/caveats.h"
#include "analyzer/views/exports/timeline.h"
#include "analyzer/views/view.h"

#include <inttypes.h>

// Processes with the same pid are told apart by adding multiples of PID_STEP. No pid of Linux is
// that large, and PID_STEPS of them fit in Perfetto's 32 bits.
enum { PID_STEP = 1 << 22, PID_STEPS = 512 };

typedef struct {
    LdcTrackWriter *writer;
    LdcTaskGraph *tasks;
    LdcReport *report;
    LdcSuppressions *suppressions;
    GHashTable *processes; // an LdcProcess to its LdcProcessTracks
    GHashTable *pids;      // to the number of processes that had each
    LdcProcessTracks *latest;
    int64_t start;
    bool has_timing;
    uint64_t untimed; // commands
} Timeline;

static void name_process(LdcProcessTracks *tracks)
{
    const LdcProcess *process = tracks->process;
    g_autoptr(GString) name = g_string_new(NULL);
    if (process->rank >= 0)
        g_string_printf(name, "rank %d: ", process->rank);
    g_string_append(name, *process->program ? process->program : "unknown program");
    if ((uint64_t)tracks->pid != process->pid)
        g_string_append_printf(name, " (pid %" PRIu64 ")", process->pid);
    tracks->rank = process->rank;
    tracks->track = ldc_writer_process(tracks->writer, tracks->track, tracks->pid, name->str);
}

// Perfetto tells processes apart by pid, which an exec keeps and two hosts may share.
static int32_t choose_pid(Timeline *timeline, uint64_t pid)
{
    uint64_t earlier = GPOINTER_TO_SIZE(g_hash_table_lookup(timeline->pids, LDC_KEY(pid)));
    g_hash_table_insert(timeline->pids, LDC_KEY(pid), LDC_KEY(earlier + 1));
    return (int32_t)(pid % PID_STEP + earlier % PID_STEPS * PID_STEP);
}

static LdcProcessTracks *tracks_of(Timeline *timeline, const LdcProcess *process)
{
    if (timeline->latest && timeline->latest->process == process)
        return timeline->latest;
    LdcProcessTracks *tracks = g_hash_table_lookup(timeline->processes, process);
    if (!tracks) {
        tracks = g_new(LdcProcessTracks, 1);
        *tracks = (LdcProcessTracks){.writer = timeline->writer,
                                     .process = process,
                                     .pid = choose_pid(timeline, process->pid),
                                     .threads = ldc_thread_tracks_new(),
                                     .queues = ldc_queue_tracks_new(),
                                     .texts.text = g_string_new(NULL),
                                     .sizes = g_hash_table_new(NULL, NULL)};
        name_process(tracks);
        if (!timeline->latest || process->start_time < timeline->start)
            timeline->start = process->start_time;
        g_hash_table_insert(timeline->processes, (void *)process, tracks);
    }
    return timeline->latest = tracks;
}

static void close_tracks(LdcProcessTracks *tracks)
{
    g_clear_pointer(&tracks->threads, g_hash_table_unref);
    g_clear_pointer(&tracks->queues, g_hash_table_unref);
    g_clear_pointer(&tracks->sizes, g_hash_table_unref);
}

static void free_tracks(void *tracks)
{
    close_tracks(tracks);
    g_string_free(((LdcProcessTracks *)tracks)->texts.text, TRUE);
    g_free(tracks);
}

static void take_stretch(void *timeline, const LdcStretch *stretch)
{
    ldc_thread_tracks_task(tracks_of(timeline, stretch->process), stretch);
}

static void on_called(void *timeline, const LdcCall *call)
{
    if (!ldc_is_task_event(call->function))
        ldc_thread_tracks_call(tracks_of(timeline, call->process), call,
                               ldc_thread_call(call->process->thread)->command != NULL);
}

static void on_returned(void *timeline, LdcProcess *process, const LdcRecord *record)
{
    ldc_thread_tracks_return(tracks_of(timeline, process), record);
}

static void on_timed(void *data, LdcProcess *process, const LdcLastCall *call, int64_t begin,
                     int64_t duration)
{
    Timeline *timeline = data;
    timeline->has_timing = true;
    ldc_thread_tracks_time(tracks_of(timeline, process), call, begin, duration);
}

static void on_retired(void *data, LdcCommand *command)
{
    Timeline *timeline = data;
    timeline->untimed += !command->times.is_known;
    ldc_queue_tracks_draw(tracks_of(timeline, command->call.process), command);
}

// A storage counts once, however many sub-buffers and images share it.
static void count_memory(LdcProcessTracks *tracks, const LdcMemory *memory, bool is_live)
{
    void *number = LDC_KEY(memory->storage->number);
    uint64_t old = GPOINTER_TO_SIZE(g_hash_table_lookup(tracks->sizes, number));
    uint64_t size = is_live ? MAX(old, memory->range.end) : 0;
    if (size == old)
        return;
    if (size)
        g_hash_table_insert(tracks->sizes, number, LDC_KEY(size));
    else
        g_hash_table_remove(tracks->sizes, number);
    tracks->bytes += size - old;
    if (!tracks->memory)
        tracks->memory = ldc_writer_byte_counter(tracks->writer, tracks->track, "device memory");
    ldc_writer_count(tracks->writer, tracks->memory, tracks->process->last_time, tracks->bytes);
}

static void on_object_made(void *timeline, LdcProcess *process, const LdcObject *object)
{
    if (object->kind == LDC_OBJECT_MEMORY)
        count_memory(tracks_of(timeline, process), (const LdcMemory *)object, true);
}

static void on_object_released(void *timeline, const LdcCall *call, LdcObject *object)
{
    const LdcMemory *memory = (const LdcMemory *)object;
    if (object->kind == LDC_OBJECT_MEMORY && memory->storage->views == 1)
        count_memory(tracks_of(timeline, call->process), memory, false);
}

static void on_process_ended(void *timeline, LdcProcess *process)
{
    LdcProcessTracks *tracks = tracks_of(timeline, process);
    close_tracks(tracks);
    if (tracks->rank != process->rank)
        name_process(tracks);
}

static void *perfetto_open(LdcModel *model, const LdcViewOptions *options, LdcOutput *output,
                           GError **error)
{
    LdcSuppressions *suppressions = ldc_suppressions_load(options, error);
    if (!suppressions)
        return NULL;
    static const LdcObserver observer = {.called = on_called,
                                         .returned = on_returned,
                                         .timed = on_timed,
                                         .retired = on_retired,
                                         .object_made = on_object_made,
                                         .object_released = on_object_released,
                                         .process_ended = on_process_ended};
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){.writer = ldc_writer_new(output->stream),
                           .report = ldc_report_new(model),
                           .suppressions = suppressions,
                           .processes = g_hash_table_new_full(NULL, NULL, NULL, free_tracks),
                           .pids = g_hash_table_new(NULL, NULL)};
    // It subscribes first, since it draws its last tasks when a process ends.
    timeline->tasks = ldc_task_graph_new_for_stretches(model, take_stretch, timeline);
    ldc_model_subscribe(model, &observer, timeline);
    return timeline;
}

// Findings are drawn last, as lost events can withdraw them.
static void mark_finding(Timeline *timeline, const LdcFinding *finding)
{
    LdcTrackWriter *writer = timeline->writer;
    LdcProcessTracks *tracks = tracks_of(timeline, finding->process);
    bool is_note = finding->severity == LDC_NOTE;
    LdcTrack *track = is_note ? &tracks->notes : &tracks->findings;
    if (!*track)
        *track = ldc_writer_track(writer, tracks->track, is_note ? "notes" : "findings");
    g_autofree char *ranks = ldc_ranks_text(finding);
    const char *const texts[][2] = {
        {"message", finding->message}, {"source", ldc_location_label(finding->location)},
        {"first", finding->first},     {"kernel_source", finding->kernel_text},
        {"fix", finding->fix},         {"ranks", ranks}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (texts[i][1])
            ldc_writer_add_text(writer, texts[i][0], texts[i][1]);
    }
    ldc_writer_add_number(writer, "count", finding->count);
    ldc_writer_slice(writer, &(LdcTrackSlice){.track = *track,
                                              .category = ldc_severity_name(finding->severity),
                                              .name = finding->rule->name,
                                              .shape = LDC_SLICE_INSTANT,
                                              .begin = finding->time});
}

static void mark_caveats(Timeline *timeline, GPtrArray *caveats)
{
    if (timeline->untimed && timeline->has_timing)
        g_ptr_array_add(caveats,
                        g_strdup_printf("the device times of %" PRIu64 " command%s are unknown",
                                        timeline->untimed, ldc_plural(timeline->untimed)));
    else if (timeline->untimed)
        g_ptr_array_add(caveats, g_strdup("device times are unknown, so commands stand where they "
                                          "were enqueued; record with --timing to get them"));
    LdcTrack track = caveats->len ? ldc_writer_track(timeline->writer, 0, "what is unknown") : 0;
    ldc_say_caveats(caveats);
    for (guint i = 0; i < caveats->len; i++) {
        ldc_writer_slice(timeline->writer, &(LdcTrackSlice){.track = track,
                                                            .category = "caveat",
                                                            .name = caveats->pdata[i],
                                                            .shape = LDC_SLICE_INSTANT,
                                                            .begin = timeline->start});
    }
}

static uint64_t perfetto_finish(void *data, const LdcTotals *totals)
{
    Timeline *timeline = data;
    g_autoptr(GPtrArray) caveats = ldc_export_caveats(timeline->report, totals);
    g_autoptr(GPtrArray) findings =
        ldc_export_findings(timeline->report, timeline->suppressions, caveats);
    for (guint i = 0; i < findings->len; i++)
        mark_finding(timeline, findings->pdata[i]);
    ldc_task_graph_add_caveats(timeline->tasks, caveats);
    mark_caveats(timeline, caveats);
    ldc_writer_flush(timeline->writer);
    return 0;
}

static void perfetto_free(void *data)
{
    Timeline *timeline = data;
    g_hash_table_unref(timeline->processes);
    g_hash_table_unref(timeline->pids);
    ldc_suppressions_free(timeline->suppressions);
    ldc_task_graph_free(timeline->tasks);
    ldc_report_free(timeline->report);
    ldc_writer_free(timeline->writer);
    g_free(timeline);
}

const LdcViewClass ldc_perfetto_view = {perfetto_open, perfetto_finish, perfetto_free};
