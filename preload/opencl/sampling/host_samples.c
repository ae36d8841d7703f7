// Each queue's short list of transfers whose host memory is yet to be sampled.
#include "preload/opencl/sampling/host_samples.h"

#include "preload/core/peek.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_DEFERRED = 64 };

struct deferred {
    const char *memory;
    size_t size;
    uint32_t tid, seq;
    uint64_t position; // in the queue's count of transfers
    cl_event event;
    bool is_write;
    uint64_t written_hash;
    bool exposed;
    uint64_t foreign_proofs; // when it was exposed
};

struct host_samples {
    size_t count;
    struct deferred transfers[MAX_DEFERRED];
};

static uint64_t hash(struct trace_bytes bytes)
{
    return XXH3_64bits(bytes.words, WORDS_FOR(bytes.size) * sizeof *bytes.words);
}

void host_samples_defer(struct queue *queue, const struct call *call,
                        const struct host_transfer *transfer)
{
    if (!queue->host_samples)
        queue->host_samples = calloc(1, sizeof *queue->host_samples);
    struct host_samples *list = queue->host_samples;
    if (!list || list->count == MAX_DEFERRED)
        return;
    list->transfers[list->count++] = (struct deferred){
        .memory = transfer->memory,
        .size = peek_sample_size(transfer->size),
        .tid = recorder_thread()->writer.tid,
        .seq = call->seq,
        .position = ++queue->transfers,
        .event = transfer->event,
        .is_write = transfer->is_write,
        .written_hash = transfer->is_write ? hash(transfer->written) : 0,
    };
}

void host_samples_expose(struct queue *queue)
{
    struct host_samples *list = queue->host_samples;
    // The exposed ones come first, so the walk stops at the newest of them.
    for (size_t i = list ? list->count : 0; i > 0 && !list->transfers[i - 1].exposed; i--) {
        list->transfers[i - 1].exposed = true;
        list->transfers[i - 1].foreign_proofs = queue_foreign_proofs(queue);
    }
}

static void write_sample(const struct deferred *transfer)
{
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)];
    struct trace_bytes sample = peek_late(words, transfer->memory, transfer->size);
    // A write's source is news only if it has changed.
    if (sample.size && !(transfer->is_write && hash(sample) == transfer->written_hash))
        EMIT(sample, .call_tid = transfer->tid, .call = transfer->seq,
             .moment = TRACE_moment_completion, .sample = sample);
}

void host_samples_overwrite(struct queue *queue, const void *memory, size_t size)
{
    struct host_samples *list = queue->host_samples;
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

void host_samples_settle(struct queue *queue, const struct proof *proof)
{
    struct host_samples *list = queue->host_samples;
    if (!list)
        return;
    bool covers_earlier = proof->whole_queue || queue_is_in_order(queue);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct deferred *transfer = &list->transfers[i];
        bool covered = (covers_earlier && transfer->position <= proof->transfers) ||
                       (proof->event && transfer->event == proof->event);
        // Through another queue, or a barrier or wait list in this one, it may be proven already.
        bool maybe_proven =
            (transfer->exposed && transfer->foreign_proofs != queue_foreign_proofs(queue)) ||
            (!covered && !covers_earlier);
        if (covered && !maybe_proven)
            write_sample(transfer);
        else if (!maybe_proven)
            list->transfers[kept++] = *transfer;
    }
    list->count = kept;
}
