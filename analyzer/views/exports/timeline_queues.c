// Commands as slices of their queues.
#include "analyzer/views/exports/timeline.h"

#include <inttypes.h>

// Past either, tracks are replaced by new ones of the same name, which Perfetto draws as the same.
enum { MAX_ROWS = 64, MAX_QUEUES = 1024 };

// Overlapping slices of one track would read as nested, so each goes to the first row that is free.
typedef struct {
    LdcTrack track;
    int64_t end;
} Row;

typedef struct {
    const LdcProcessTracks *owner;
    char *name;
    size_t row_count;
    Row rows[MAX_ROWS];

    // Of commands without device times.
    LdcTrack enqueued, in_flight;
    int64_t begin, end; // of the latest stretch in which some were in flight
    uint64_t commands;  // in that stretch
} Queue;

static LdcTrack add_track(const Queue *queue, const char *suffix)
{
    g_autofree char *name = g_strconcat(queue->name, suffix, NULL);
    return ldc_writer_track(queue->owner->writer, queue->owner->track, name);
}

static void draw_stretch(Queue *queue)
{
    if (!queue->commands)
        return;
    if (!queue->in_flight)
        queue->in_flight = add_track(queue, ": in flight, as the host saw it");
    ldc_writer_add_number(queue->owner->writer, "commands", queue->commands);
    ldc_writer_slice(queue->owner->writer, &(LdcTrackSlice){.track = queue->in_flight,
                                                            .category = "in flight",
                                                            .name = "in flight",
                                                            .begin = queue->begin,
                                                            .end = queue->end});
    queue->commands = 0;
}

static void extend_stretch(Queue *queue, const LdcCommand *command)
{
    if (command->call.time > queue->end)
        draw_stretch(queue);
    if (queue->commands++ == 0)
        queue->begin = command->call.time;
    queue->end = MAX(queue->end, command->call.process->last_time);
}

static void close_queue(void *data)
{
    Queue *queue = data;
    draw_stretch(queue);
    g_free(queue->name);
    g_free(queue);
}

GHashTable *ldc_queue_tracks_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, close_queue);
}

static Queue *queue_of(LdcProcessTracks *tracks, const LdcQueue *model)
{
    void *key = LDC_KEY(model ? model->number + 1 : 0);
    Queue *queue = g_hash_table_lookup(tracks->queues, key);
    if (queue)
        return queue;
    if (g_hash_table_size(tracks->queues) == MAX_QUEUES)
        g_hash_table_remove_all(tracks->queues);
    queue = g_new0(Queue, 1);
    queue->owner = tracks;
    queue->name =
        model ? g_strdup_printf("%s #%" PRIu64, ldc_object_noun(&model->object), model->number)
              : g_strdup("unknown queue");
    g_hash_table_insert(tracks->queues, key, queue);
    return queue;
}

static LdcTrack take_row(Queue *queue, int64_t begin, int64_t end)
{
    size_t row = 0;
    while (row < queue->row_count && queue->rows[row].end > begin)
        row++;
    if (row == queue->row_count) {
        row = MIN(row, MAX_ROWS - 1);
        queue->row_count = row + 1;
        queue->rows[row].track = add_track(queue, "");
    }
    queue->rows[row].end = end;
    return queue->rows[row].track;
}

void ldc_queue_tracks_draw(LdcProcessTracks *tracks, const LdcCommand *command)
{
    Queue *queue = queue_of(tracks, command->queue);
    LdcTrackSlice slice = {.category = command->kind == LDC_COMMAND_OTHER ? "command" : "transfer",
                           .name = command->call.function->name,
                           .flow_in = ldc_thread_tracks_flow(tracks, command)};
    if (command->kind == LDC_COMMAND_LAUNCH) {
        slice.category = "kernel";
        slice.name = command->launch.name ? ldc_launch_title(&command->launch) : "unknown kernel";
    }
    if (command->times.is_known) {
        slice.begin = command->times.start;
        slice.end = command->times.end;
        slice.track = take_row(queue, slice.begin, slice.end);
        ldc_writer_add_number(tracks->writer, "queued_ns",
                              (uint64_t)slice.begin - (uint64_t)command->times.queued);
    } else {
        if (!queue->enqueued)
            queue->enqueued = add_track(queue, ": enqueued, device times unknown");
        slice.begin = slice.end = command->call.time;
        slice.track = queue->enqueued;
        bool is_finished = ldc_command_is_finished(command);
        if (is_finished)
            extend_stretch(queue, command);
        ldc_writer_add_label(tracks->writer, "device_time",
                             is_finished ? "unknown" : "unknown: never seen to finish");
    }
    ldc_annotate_command(tracks->writer, &tracks->texts, command);
    ldc_writer_slice(tracks->writer, &slice);
}
