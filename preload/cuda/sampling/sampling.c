// Keeps the samples of launches from when they are planned until they are written.
#include "preload/cuda/sampling/sampling.h"

#include "preload/core/capture_limit.h"
#include "preload/core/isolation.h"
#include "preload/core/peek.h"
#include "preload/cuda/sampling/sampler.h"
#include "preload/cuda/streams.h"
#include "preload/process/own_thread.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

struct sampling {
    struct sampler *sampler;
    CUcontext context;
    CUstream stream;
    uint32_t tid, seq;
    uint64_t calls; // streams_activity() before the launch
    bool takes_samples, takes_inputs, has_guesses;
    bool is_disturbed; // another thread's command may have come between the launch and its samples
    bool has_failed;   // the launch was refused
    bool has_kernels[2]; // by moment
    bool spans_launches; // `seq` is that of an operator's last launch, which is not its first
    uint8_t told;        // the last of TRACE_SETTLED_WATCHED and _RUNNING that was written; or 0
    size_t launched;
    struct sampling *prev, *next;
    size_t count;
    struct target {
        struct memory_argument pointer;
        bool has_zones;        // it is padded, and no earlier argument leads into its allocation
        struct slot *slots[2]; // by moment; NULL once written
        char *input;           // all its bytes before the launch; or NULL
        bool is_gone;          // a guess whose memory was freed meanwhile
    } targets[];
};

static lock_t lock;
static struct sampling *samplings;
static atomic_size_t in_flight;
static atomic_size_t progress; // counts the times that the oldest was settled
static bool has_collector, is_exiting;

static void *collect_at_stalls(void *unused);

// The threads that are enqueueing kernels for guesses, by a hash of their context.
static atomic_uint *guessing_in(CUcontext context)
{
    static atomic_uint counts[61];
    return &counts[WORD(context) % LENGTH(counts)];
}

void sampling_await_guesses(CUcontext context)
{
    while (*guessing_in(context))
        sched_yield();
}

// Marks the guesses whose memory is gone, and keeps the rest from going until end_guessing().
static void begin_guessing(struct sampling *sampling)
{
    *guessing_in(sampling->context) += sampling->has_guesses;
    for (struct target *target = sampling->targets; target < sampling->targets + sampling->count;
         target++) {
        struct allocation now;
        target->is_gone |=
            target->pointer.is_guess && !(allocations_find(target->pointer.address, &now) &&
                                          now.number == target->pointer.allocation.number);
        target->has_zones &= !target->is_gone;
    }
}

static void end_guessing(const struct sampling *sampling)
{
    *guessing_in(sampling->context) -= sampling->has_guesses;
}

// A free of such memory does not wait for the shim's kernels.
static bool is_unsafe_guess(const struct memory_argument *pointer)
{
    return pointer->is_guess &&
           pointer->allocation.flags & (TRACE_MEMORY_STREAM_ORDERED | TRACE_MEMORY_VIRTUAL |
                                        TRACE_MEMORY_IMPORTED | TRACE_MEMORY_VARIABLE);
}

static void drop_slots(struct sampling *sampling, enum trace_moment_kind moment, size_t first)
{
    for (struct target *target = sampling->targets + first;
         target < sampling->targets + sampling->count; target++) {
        sampler_free_slot(sampling->sampler, target->slots[moment]);
        target->slots[moment] = NULL;
    }
}

static bool has_zones_first(const struct sampling *sampling, const struct memory_argument *pointer)
{
    for (size_t i = 0; pointer->allocation.has_zones && i < sampling->count; i++) {
        if (sampling->targets[i].pointer.allocation.number == pointer->allocation.number)
            return false;
    }
    return pointer->allocation.has_zones;
}

static struct sampling *make(const struct cuda_call *call, CUstream stream, size_t count)
{
    sampling_collect(false);
    struct sampler *sampler =
        streams_any_capture() || !call->is_current ? NULL : sampler_of(call->context);
    const struct stream *known = sampler ? streams_find(call->stream) : NULL;
    struct sampling *sampling = known && known->base.context == call->context
                                    ? malloc(sizeof *sampling + count * sizeof *sampling->targets)
                                    : NULL;
    if (sampling)
        *sampling = (struct sampling){sampler, call->context, stream,
                                      .calls = streams_activity(known), .takes_samples = true};
    return sampling;
}

// Adds all of them, or none where there is no room.
static bool add_targets(struct sampling *sampling, const struct memory_argument *pointers,
                        size_t count)
{
    size_t first = sampling->count;
    bool has_room = true;
    for (const struct memory_argument *pointer = pointers; pointer < pointers + count; pointer++) {
        bool has_zones = has_zones_first(sampling, pointer);
        // A number may look like a pointer to memory that this device cannot reach.
        if (pointer->allocation.base.context != sampling->context || is_unsafe_guess(pointer) ||
            !(sampling->takes_samples || sampling->takes_inputs || has_zones))
            continue;
        struct target *target = &sampling->targets[sampling->count++];
        *target = (struct target){*pointer, .has_zones = has_zones};
        sampling->has_guesses |= pointer->is_guess;
        for (size_t moment = 0; moment < LENGTH(target->slots); moment++) {
            if (!pointer->skips[moment])
                has_room &= (target->slots[moment] = sampler_take_slot(sampling->sampler)) != NULL;
        }
    }
    if (has_room)
        return true;
    drop_slots(sampling, TRACE_moment_before, first);
    drop_slots(sampling, TRACE_moment_after, first);
    sampling->count = first;
    return false;
}

struct sampling *sampling_plan(const struct cuda_call *call, CUstream stream,
                               const struct memory_argument *pointers, size_t count,
                               bool takes_samples, bool takes_inputs)
{
    struct sampling *sampling = make(call, stream, count);
    if (!sampling)
        return NULL;
    sampling->takes_samples = takes_samples;
    sampling->takes_inputs = takes_inputs;
    if (add_targets(sampling, pointers, count) && sampling->count)
        return sampling;
    free(sampling);
    return NULL;
}

struct sampling *sampling_plan_operator(const struct cuda_call *call, CUstream stream,
                                        const struct memory_argument *pointers, size_t count)
{
    struct sampling *sampling = make(call, stream, count);
    if (sampling)
        add_targets(sampling, pointers, count);
    return sampling;
}

struct sampling *sampling_extend(struct sampling *sampling, const struct memory_argument *pointers,
                                 size_t count)
{
    struct sampling *larger =
        realloc(sampling, sizeof *sampling + (sampling->count + count) * sizeof *sampling->targets);
    if (larger)
        add_targets(larger, pointers, count);
    return larger ? larger : sampling;
}

static uint32_t sample_size(const struct sampling *sampling, const struct target *target)
{
    return sampling->takes_samples && !target->is_gone
               ? (uint32_t)peek_sample_size(target->pointer.size)
               : 0;
}

static void enqueue(struct sampling *sampling, const struct cuda_call *call,
                    enum trace_moment_kind moment)
{
    struct request_batch batch;
    unsigned count = 0;
    for (size_t i = 0, first = 0; i < sampling->count; i++) {
        const struct target *target = &sampling->targets[i];
        const struct memory_argument *pointer = &target->pointer;
        const struct slot *slot = target->slots[moment];
        bool has_digest = !target->is_gone && !pointer->has_gaps;
        if (slot)
            batch.requests[count++] =
                (struct sample_request){pointer->address,
                                        sampler_address(sampling->sampler, slot),
                                        sample_size(sampling, target),
                                        target->has_zones,
                                        allocation_start(&pointer->allocation),
                                        pointer->allocation.size,
                                        has_digest ? pointer->size : 0,
                                        .format = pointer->format};
        if (!count || (count < BATCH_SIZE && i + 1 < sampling->count))
            continue;
        if (!sampler_enqueue(sampling->sampler, call, sampling->stream, &batch, count,
                             moment == TRACE_moment_after)) {
            drop_slots(sampling, moment, first);
            sampling->has_failed = true;
            return;
        }
        sampling->launched++;
        sampling->has_kernels[moment] = true;
        first = i + 1;
        count = 0;
    }
}

#define SAMPLE_FIELDS(sampling, when, index) \
    .call_tid = (sampling)->tid, .call = (sampling)->seq, .moment = (when), .argument = (index)

// A copy to pinned memory does not wait, unless it is from the host's own memory.
static void enqueue_inputs(struct sampling *sampling)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < sampling->count; i++)
        bytes += sampling->targets[i].pointer.size;
    if (!capture_limit_admits(sampling->seq, bytes))
        return;
    for (struct target *target = sampling->targets; target < sampling->targets + sampling->count;
         target++) {
        const struct memory_argument *pointer = &target->pointer;
        char *room = target->is_gone || pointer->allocation.flags & TRACE_MEMORY_PINNED
                         ? NULL
                         : sampler_take_room(sampling->sampler, pointer->size);
        if (room &&
            !cuda.cuMemcpyDtoHAsync(room, pointer->address, pointer->size, sampling->stream))
            target->input = room;
        else
            EMIT(capture, SAMPLE_FIELDS(sampling, TRACE_moment_before, pointer->argument),
                 .kind = TRACE_capture_refused, .prefix = "");
    }
}

void sampling_before(struct sampling *sampling, const struct cuda_call *call)
{
    if (settings.guards)
        EMIT(guard, .call_tid = recorder_thread()->writer.tid, .call = call->seq,
             .moment = TRACE_moment_before,
             .verdict = sampling ? TRACE_guard_intact : TRACE_guard_unchecked);
    if (sampling)
        sampling_begin(sampling, call);
}

void sampling_begin(struct sampling *sampling, const struct cuda_call *call)
{
    sampling->tid = recorder_thread()->writer.tid;
    sampling->seq = call->seq;
    begin_guessing(sampling);
    if (sampling->takes_inputs)
        enqueue_inputs(sampling);
    enqueue(sampling, call, TRACE_moment_before);
    end_guessing(sampling);
}

size_t sampling_after(struct sampling *sampling, const struct cuda_call *call)
{
    sampling->has_failed |= call->status != CUDA_SUCCESS;
    sampling->spans_launches = sampling->seq != call->seq;
    sampling->seq = call->seq;
    begin_guessing(sampling);
    if (sampling->has_failed)
        drop_slots(sampling, TRACE_moment_after, 0);
    else
        enqueue(sampling, call, TRACE_moment_after);
    end_guessing(sampling);
    const struct stream *stream = streams_find(call->stream);
    sampling->is_disturbed = !stream || streams_activity(stream) != sampling->calls;
    size_t launched = sampling->launched;
    lock_take(&lock);
    DL_APPEND(samplings, sampling);
    in_flight++;
    bool is_first = !has_collector;
    has_collector = true;
    lock_drop(&lock);
    if (is_first)
        own_thread_start(collect_at_stalls);
    return launched;
}

static void write_results(const struct sampling *sampling, const struct target *target,
                          enum trace_moment_kind moment)
{
    const struct slot *slot = target->slots[moment];
    const struct trace_digest_words *digest = &slot->digest;
    const uint32_t length = WORDS_FOR(sizeof digest->floats), argument = target->pointer.argument;
    if (sample_size(sampling, target) && !sampling->is_disturbed)
        EMIT(sample, SAMPLE_FIELDS(sampling, moment, argument),
             .sample = {(const uint64_t *)(slot + 1), sample_size(sampling, target)});
    if (digest->size && !sampling->is_disturbed)
        EMIT(digest, SAMPLE_FIELDS(sampling, moment, argument), .size = digest->size,
             .hash = digest->hash, .format = target->pointer.format,
             .floats = {&digest->floats, length}, .doubles = {&digest->doubles, length});
    uint64_t size = target->input && moment == TRACE_moment_before ? target->pointer.size : 0;
    if (size && sampling->is_disturbed)
        EMIT(capture, SAMPLE_FIELDS(sampling, moment, argument), .kind = TRACE_capture_disturbed,
             .prefix = "");
    for (uint64_t offset = 0; offset < size; offset += TRACE_BYTES_CHUNK)
        EMIT(contents, SAMPLE_FIELDS(sampling, moment, argument), .offset = offset, .size = size,
             .sample = trace_chunk_at(target->input, size, offset));
    if (!settings.guards || moment != TRACE_moment_after)
        return;
    bool is_hit = slot->first_hit <= slot->last_hit;
    uint64_t offset = target->pointer.address - WORD(target->pointer.allocation.base.object.handle);
    if (target->has_zones)
        EMIT(guard, SAMPLE_FIELDS(sampling, moment, argument),
             .verdict = is_hit ? TRACE_guard_overwritten : TRACE_guard_intact,
             .first = is_hit ? (uint64_t)slot->first_hit - offset : 0,
             .last = is_hit ? (uint64_t)slot->last_hit - offset : 0);
}

// Writes the results that have arrived, and returns whether that is all of them. Those from before
// a launch are thus written even if the launch never ends.
static bool collect(struct sampling *sampling)
{
    for (unsigned moment = TRACE_moment_before; moment <= TRACE_moment_after; moment++) {
        for (struct target *target = sampling->targets;
             target < sampling->targets + sampling->count; target++) {
            struct slot *slot = target->slots[moment];
            if (!slot)
                continue;
            if (!__atomic_load_n(&slot->is_filled, __ATOMIC_ACQUIRE))
                return false;
            write_results(sampling, target, moment);
            sampler_free_slot(sampling->sampler, slot);
            target->slots[moment] = NULL;
        }
    }
    return true;
}

// Writes the results that have arrived. Stops at the first unfinished launch, unless
// `looks_at_all`. Those of the destroyed context `ended` are settled as unfinished.
static void collect_locked(bool looks_at_all, CUcontext ended)
{
    for (struct sampling *sampling = samplings, *next; sampling; sampling = next) {
        next = sampling->next;
        bool is_over = collect(sampling);
        if (!is_over && !looks_at_all)
            break;
        if (!is_over && sampling->context != ended)
            continue;
        EMIT(settled, .call_tid = sampling->tid, .call = sampling->seq,
             .finished =
                 is_over && !sampling->has_failed && sampling->has_kernels[TRACE_moment_after]);
        progress += sampling == samplings;
        DL_DELETE(samplings, sampling);
        in_flight--;
        free(sampling);
    }
}

static void collect_all(bool looks_at_all, CUcontext ended)
{
    if (!atomic_load_explicit(&in_flight, memory_order_relaxed))
        return;
    lock_take(&lock);
    collect_locked(looks_at_all, ended);
    lock_drop(&lock);
}

// A slot is given back once it is written, so one that is still there has not been filled.
static uint8_t find_progress(const struct sampling *sampling)
{
    for (size_t i = 0; i < sampling->count; i++) {
        if (sampling->targets[i].slots[TRACE_moment_before])
            return TRACE_SETTLED_NOT_BEGUN;
    }
    return sampling->has_kernels[TRACE_moment_before] && !sampling->spans_launches
               ? TRACE_SETTLED_BEGUN
               : TRACE_SETTLED_UNKNOWN;
}

static void tell_of_unfinished(struct sampling *sampling)
{
    uint8_t state = find_progress(sampling) == TRACE_SETTLED_BEGUN ? TRACE_SETTLED_RUNNING
                                                                   : TRACE_SETTLED_WATCHED;
    if (sampling->told != state && !sampling->has_failed &&
        sampling->has_kernels[TRACE_moment_after])
        EMIT(settled, .call_tid = sampling->tid, .call = sampling->seq, .finished = state);
    sampling->told = state;
}

// A program that hangs makes no call at which to collect. This thread leaves the lock alone for as
// long as the program collects by itself.
static void *collect_at_stalls(void *unused)
{
    enum { NAP_MICROSECONDS = 50000 };
    isolation_set(true);
    for (size_t seen = progress;; seen = progress) {
        usleep(NAP_MICROSECONDS);
        if (!in_flight || progress != seen)
            continue;
        lock_take(&lock);
        if (is_exiting)
            break;
        collect_locked(true, NULL);
        for (struct sampling *sampling = samplings; sampling; sampling = sampling->next)
            tell_of_unfinished(sampling);
        lock_drop(&lock);
    }
    lock_drop(&lock);
    return unused;
}

void sampling_end_process(void)
{
    lock_take(&lock);
    is_exiting = true;
    collect_locked(true, NULL);
    lock_drop(&lock);
}

void sampling_collect(bool looks_at_all)
{
    collect_all(looks_at_all, NULL);
}

void sampling_end_at_fault(void)
{
    CUcontext context = NULL;
    cuda.cuCtxGetCurrent(&context);
    lock_take(&lock);
    collect_locked(true, NULL);
    for (const struct sampling *sampling = samplings; sampling; sampling = sampling->next) {
        if (sampling->context == context && !sampling->has_failed)
            EMIT(settled, .call_tid = sampling->tid, .call = sampling->seq,
                 .finished = find_progress(sampling));
    }
    lock_drop(&lock);
}

void sampling_end_context(CUcontext context)
{
    collect_all(true, context);
    sampler_retire(context);
}
