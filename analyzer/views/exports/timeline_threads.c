// Calls and tasks as slices of their threads.
#include "analyzer/model/text.h"
#include "analyzer/views/exports/timeline.h"

typedef struct {
    LdcCall call; // has no function where none is held
    bool has_command, can_block, has_end;
    int64_t begin, end;
} Held;

typedef struct {
    const LdcProcessTracks *owner;
    LdcTrack track;
    Held held[LDC_MAX_CALL_DEPTH]; // by the depth of callbacks
} Thread;

static uint64_t flow_of(const Thread *thread, uint32_t seq)
{
    return thread->track << 32 | seq;
}

static void draw(Thread *thread, Held *held)
{
    const LdcCall *call = &held->call;
    if (!call->function)
        return;
    LdcTrackWriter *writer = thread->owner->writer;
    // Where events are missing, the call may well have returned.
    bool is_stuck = held->can_block && call->status == 0 && call->process->is_closed &&
                    !call->process->has_gaps;
    ldc_writer_add_label(writer, "source", ldc_location_label(call->location));
    if (call->status != 0)
        ldc_writer_add_label(writer, "failed", ldc_status_text(call));
    ldc_writer_slice(
        writer, &(LdcTrackSlice){.track = thread->track,
                                 .category = "call",
                                 .name = call->function->name,
                                 .shape = held->has_end ? LDC_SLICE_WHOLE
                                          : is_stuck    ? LDC_SLICE_ENDLESS
                                                        : LDC_SLICE_INSTANT,
                                 .begin = held->begin,
                                 .end = held->end,
                                 .flow_out = held->has_command ? flow_of(thread, call->seq) : 0});
    held->call.function = NULL;
}

static void close_thread(void *data)
{
    Thread *thread = data;
    for (size_t i = 0; i < LDC_MAX_CALL_DEPTH; i++)
        draw(thread, &thread->held[i]);
    g_free(thread);
}

GHashTable *ldc_thread_tracks_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, close_thread);
}

static Thread *thread_of(LdcProcessTracks *tracks, uint32_t tid)
{
    Thread *thread = g_hash_table_lookup(tracks->threads, LDC_KEY(tid));
    if (!thread) {
        bool is_main = tid == tracks->process->pid;
        thread = g_new0(Thread, 1);
        thread->owner = tracks;
        thread->track =
            ldc_writer_thread(tracks->writer, tracks->pid, is_main ? tracks->pid : (int64_t)tid,
                              is_main ? "main thread" : "thread");
        g_hash_table_insert(tracks->threads, LDC_KEY(tid), thread);
    }
    return thread;
}

static Held *find_held(Thread *thread, uint64_t seq)
{
    for (size_t i = 0; i < LDC_MAX_CALL_DEPTH; i++) {
        if (thread->held[i].call.function && thread->held[i].call.seq == seq)
            return &thread->held[i];
    }
    return NULL;
}

void ldc_thread_tracks_call(LdcProcessTracks *tracks, const LdcCall *call, bool has_command)
{
    Thread *thread = thread_of(tracks, call->tid);
    const LdcThread *current = call->process->thread;
    Held *held = &thread->held[MIN(current->depth, LDC_MAX_CALL_DEPTH - 1)];
    draw(thread, held);
    *held = (Held){.call = *call,
                   .has_command = has_command,
                   .can_block = current->last.can_block,
                   .begin = call->time};
    held->call.record = NULL;
}

// Without --timing, only a call that can block is known to have events on both sides.
void ldc_thread_tracks_return(LdcProcessTracks *tracks, const LdcRecord *record)
{
    Held *held = find_held(thread_of(tracks, (uint32_t)record->tid), record->as.outcome.call);
    if (held && held->can_block) {
        held->has_end = true;
        held->end = record->time;
    }
}

void ldc_thread_tracks_time(LdcProcessTracks *tracks, const LdcLastCall *call, int64_t begin,
                            int64_t duration)
{
    Thread *thread = thread_of(tracks, call->tid);
    Held *held = find_held(thread, call->seq);
    if (!held || duration < 0 || __builtin_add_overflow(begin, duration, &held->end))
        return;
    held->has_end = true;
    held->begin = begin;
    draw(thread, held);
}

void ldc_thread_tracks_task(LdcProcessTracks *tracks, const LdcStretch *stretch)
{
    LdcTrack track = thread_of(tracks, stretch->tid)->track;
    ldc_writer_add_label(tracks->writer, "source",
                         ldc_location_label(stretch->construct->location));
    ldc_writer_add_number(tracks->writer, "task", stretch->task);
    ldc_writer_slice(tracks->writer, &(LdcTrackSlice){.track = track,
                                                      .category = "task",
                                                      .name = stretch->construct->title,
                                                      .begin = stretch->begin,
                                                      .end = stretch->end});
}

uint64_t ldc_thread_tracks_flow(LdcProcessTracks *tracks, const LdcCommand *command)
{
    Thread *thread = thread_of(tracks, command->call.tid);
    // A command without device times is drawn at the time of its call. At equal times, the order in
    // the file decides.
    Held *held = command->times.is_known ? NULL : find_held(thread, command->call.seq);
    if (held)
        draw(thread, held);
    return flow_of(thread, command->call.seq);
}
