// Each queue's short list of transfers whose host memory is yet to be sampled.
#include "preload/opencl/sampling/host_samples.h"

#include "preload/core/peek.h"
#include "preload/opencl/calls/transfers.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_DEFERRED = 64 };

struct deferred {
    const char *memory;
    size_t size;
    uint32_t tid, seq;
    uint64_t position; // in its queue
    cl_event event;
    bool is_write;
    uint64_t written_hash;
    // The program holds an event of this or a later command. Another queue may wait for that event,
    // so the completion of another queue can imply that of this transfer.
    bool exposed;
    uint64_t other_completions; // the queue's, when `exposed` was set
};

struct host_samples {
    size_t count;
    struct deferred transfers[MAX_DEFERRED];
};

static unsigned slot; // of each queue's `struct host_samples`, which the queue's lock guards

static uint64_t hash(struct trace_bytes bytes)
{
    return XXH3_64bits(bytes.words, WORDS_FOR(bytes.size) * sizeof *bytes.words);
}

static void defer(struct queue *queue, const struct call *call,
                  const struct host_transfer *transfer)
{
    if (!queue->feature_state[slot])
        queue->feature_state[slot] = calloc(1, sizeof(struct host_samples));
    struct host_samples *list = queue->feature_state[slot];
    if (!list || list->count == MAX_DEFERRED)
        return;
    list->transfers[list->count++] = (struct deferred){
        .memory = transfer->memory,
        .size = peek_sample_size(transfer->size),
        .tid = recorder_thread()->writer.tid,
        .seq = call->seq,
        .position = ++queue->position,
        .event = transfer->event,
        .is_write = transfer->is_write,
        .written_hash = transfer->is_write ? hash(transfer->written) : 0,
    };
}

static void expose(struct queue *queue)
{
    struct host_samples *list = queue->feature_state[slot];
    // The exposed ones come first, so the walk stops at the newest of them.
    for (size_t i = list ? list->count : 0; i > 0 && !list->transfers[i - 1].exposed; i--) {
        list->transfers[i - 1].exposed = true;
        list->transfers[i - 1].other_completions = queue_other_completions(queue);
    }
}

static void note_command(const struct command *command, struct queue *queue)
{
    if (command->deferred)
        defer(queue, command->call, command->deferred);
    if (command->event && *command->event)
        expose(queue);
}

static void write_sample(const struct deferred *transfer)
{
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)];
    struct trace_bytes sample = peek_checked(words, transfer->memory, transfer->size);
    // A write's source is news only if it has changed.
    if (sample.size && !(transfer->is_write && hash(sample) == transfer->written_hash))
        EMIT(sample, .call_tid = transfer->tid, .call = transfer->seq,
             .moment = TRACE_moment_completion, .sample = sample);
}

// A later command will write these host bytes, so the transfers that use them get no sample.
static void overwrite(struct queue *queue, const void *memory, size_t size)
{
    struct host_samples *list = queue->feature_state[slot];
    for (size_t i = 0; list && i < list->count; i++) {
        struct deferred *transfer = &list->transfers[i];
        uintptr_t theirs = (uintptr_t)transfer->memory, ours = (uintptr_t)memory;
        if (theirs - ours >= size && ours - theirs >= transfer->size)
            continue;
        // This is the last chance to see that the program has changed the source.
        if (transfer->is_write)
            write_sample(transfer);
        transfer->size = 0;
    }
}

static void note_download(const struct transfer *transfer)
{
    const struct host_transfer *host = &transfer->host;
    struct queue *queue = host->memory ? queues_lock(transfer->command.queue) : NULL;
    if (!queue)
        return;
    // A rectangle ends somewhere after its first row.
    overwrite(queue, host->memory,
              transfer->region ? UINTPTR_MAX - WORD(host->memory) : host->size);
    registry_unlock(&queue->object);
}

static void write_completed(struct queue *queue, const struct completion *completion)
{
    struct host_samples *list = queue->feature_state[slot];
    if (!list)
        return;
    bool covers_earlier = completion->whole_queue || queue_is_in_order(queue);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct deferred *transfer = &list->transfers[i];
        bool covered = (covers_earlier && transfer->position <= completion->position) ||
                       (completion->event && transfer->event == completion->event);
        // The program may know of its completion by another way: through another queue, or through
        // a barrier or a wait list in this one. The memory may then be gone, so it gets no sample.
        bool may_be_known =
            (transfer->exposed && transfer->other_completions != queue_other_completions(queue)) ||
            (!covered && !covers_earlier);
        if (covered && !may_be_known)
            write_sample(transfer);
        else if (!may_be_known)
            list->transfers[kept++] = *transfer;
    }
    list->count = kept;
}

static void free_list(struct queue *queue)
{
    free(queue->feature_state[slot]);
}

void host_samples_attach(void)
{
    slot = queues_reserve_slot();
    HOOKS_ADD(command_enqueued, note_command);
    HOOKS_ADD(download_begins, note_download);
    HOOKS_ADD(queue_completed, write_completed);
    HOOKS_ADD(queue_released, free_list);
}
