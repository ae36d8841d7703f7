// The latest copies whose host memory is yet to be looked at.
#include "preload/cuda/host_copies.h"

#include "preload/core/lock.h"
#include "preload/core/peek.h"
#include "preload/watch/watch.h"

#include <string.h>

enum { MAX_COPIES = 64, COMPARED_BYTES = 32 };

struct copy {
    const void *stream, *context, *memory;
    uint64_t count;
    uint32_t tid, seq;
    size_t size;
    bool is_write;
    uint64_t written[WORDS_FOR(COMPARED_BYTES)];
};

static lock_t lock;
static struct copy copies[MAX_COPIES];
static atomic_size_t copy_count;
static _Atomic uint64_t deferred;

// The device reaches pinned memory at any time, so it is never settled.
static void begin_watch(const struct cuda_call *call, const struct copy *copy)
{
    if (!watch_is_due(call->site))
        return;
    uint64_t began = budget_now();
    watch_begin(&(struct watch){.kind = copy->is_write ? TRACE_watch_upload : TRACE_watch_download,
                                .site = call->site,
                                .tid = copy->tid,
                                .seq = copy->seq,
                                .start = copy->memory,
                                .size = copy->size,
                                .owner = copy->stream,
                                .event = copy->context,
                                .position = copy->count});
    watch_spend(call->site, budget_now() - began);
}

// A wait for another stream may imply the copy's end too. The reader knows that, and passes over
// the access.
static enum watch_verdict drop_if_complete(struct watch *watch, const void *data)
{
    const struct copy_position *position = data;
    return position->place &&
                   (watch->owner == position->place || watch->event == position->place) &&
                   watch->position <= position->count
               ? WATCH_DROP
               : WATCH_KEEP;
}

void host_copies_defer(const struct cuda_call *call, const void *memory, size_t size,
                       const struct trace_bytes *written)
{
    struct copy copy = {
        call->stream, call->context, memory,          0,  recorder_thread()->writer.tid,
        call->seq,    size,          written != NULL, {0}};
    if (written)
        memcpy(copy.written, written->words,
               written->size < COMPARED_BYTES ? written->size : COMPARED_BYTES);
    lock_take(&lock);
    copy.count = ++deferred;
    if (copy_count == MAX_COPIES)
        memmove(copies, copies + 1, --copy_count * sizeof *copies);
    copies[copy_count++] = copy;
    lock_drop(&lock);
    if (settings.is_deep)
        begin_watch(call, &copy);
}

static void write_sample(const struct copy *copy)
{
    uint64_t words[WORDS_FOR(TRACE_MAX_SAMPLE_BYTES)];
    struct trace_bytes now = peek_checked(words, copy->memory, peek_sample_size(copy->size));
    size_t compared = now.size < COMPARED_BYTES ? now.size : COMPARED_BYTES;
    if (now.size && (!copy->is_write || memcmp(words, copy->written, compared) != 0))
        EMIT(sample, .call_tid = copy->tid, .call = copy->seq, .moment = TRACE_moment_completion,
             .sample = now);
}

// Drops the copies that `position` covers, and those that overlap the bytes.
static void drop(struct copy_position position, const void *memory, size_t size)
{
    if (!atomic_load_explicit(&copy_count, memory_order_relaxed))
        return;
    size_t kept = 0;
    lock_take(&lock);
    for (const struct copy *copy = copies; copy < copies + copy_count; copy++) {
        bool is_complete = (copy->stream == position.place || copy->context == position.place) &&
                           copy->count <= position.count;
        bool is_overwritten = WORD(copy->memory) < WORD(memory) + size &&
                              WORD(memory) < WORD(copy->memory) + peek_sample_size(copy->size);
        if (is_complete || (is_overwritten && copy->is_write))
            write_sample(copy);
        else if (!is_overwritten)
            copies[kept++] = *copy;
    }
    copy_count = kept;
    lock_drop(&lock);
}

void host_copies_overwrite(const void *memory, size_t size)
{
    drop((struct copy_position){0}, memory, size);
}

struct copy_position host_copies_position(const void *place)
{
    return (struct copy_position){place, deferred};
}

void host_copies_complete(struct copy_position position)
{
    watches_review(drop_if_complete, &position);
    drop(position, NULL, 0);
}
