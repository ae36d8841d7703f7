// Keeps the probes of launches from when they are planned until their results are written.
#include "preload/cuda/sampling.h"

#include "preload/core/peek.h"
#include "preload/cuda/sampler.h"
#include "preload/cuda/streams.h"

#include <stdlib.h>
#include <utlist.h>

struct probing {
    struct prober *prober;
    CUcontext context;
    CUstream stream;
    uint32_t tid, seq;
    uint64_t calls; // by streams_check_alone()
    bool takes_samples;
    bool is_disturbed; // another thread's command may have come between the launch and its probes
    bool has_failed;   // the launch was refused
    size_t launched;
    struct probing *prev, *next;
    size_t count;
    struct target {
        struct bound bound;
        bool has_zones;        // and is the first argument that leads into its allocation
        struct slot *slots[2]; // by moment; NULL once written
    } targets[];
};

static lock_t lock;
static struct probing *probings;
static atomic_size_t in_flight;

static void drop_slots(struct probing *probing, enum trace_moment_kind moment, size_t first)
{
    for (struct target *target = probing->targets + first;
         target < probing->targets + probing->count; target++) {
        prober_give_slot(probing->prober, target->slots[moment]);
        target->slots[moment] = NULL;
    }
}

static bool has_zones_first(const struct probing *probing, const struct bound *bound)
{
    for (size_t i = 0; i < probing->count; i++) {
        if (probing->targets[i].bound.allocation.number == bound->allocation.number)
            return false;
    }
    return bound->allocation.has_zones;
}

struct probing *probes_plan(const struct cuda_call *call, CUstream stream,
                            const struct bound *bound, size_t count, bool takes_samples)
{
    probes_harvest(false);
    struct prober *prober = streams_any_capture() ? NULL : prober_of(call->context);
    const struct stream *known = prober ? streams_find(call->stream) : NULL;
    struct probing *probing = known && known->resident.context == call->context
                                  ? malloc(sizeof *probing + count * sizeof *probing->targets)
                                  : NULL;
    if (!probing)
        return NULL;
    *probing = (struct probing){prober, call->context, stream, .calls = streams_check_alone(known),
                                .takes_samples = takes_samples};
    bool has_room = true;
    for (const struct bound *end = bound + count; bound < end; bound++) {
        bool has_zones = has_zones_first(probing, bound);
        // A number may look like a pointer to memory that this device cannot reach.
        if (bound->allocation.resident.context != call->context || !(takes_samples || has_zones))
            continue;
        struct target *target = &probing->targets[probing->count++];
        *target = (struct target){
            *bound, has_zones, {prober_take_slot(prober), prober_take_slot(prober)}};
        has_room = has_room && target->slots[0] && target->slots[1];
    }
    if (has_room && probing->count)
        return probing;
    drop_slots(probing, TRACE_moment_before, 0);
    drop_slots(probing, TRACE_moment_after, 0);
    free(probing);
    return NULL;
}

static uint32_t sample_size(const struct probing *probing, const struct target *target)
{
    return probing->takes_samples ? (uint32_t)peek_sample_size(bound_size(&target->bound)) : 0;
}

static void enqueue(struct probing *probing, const struct cuda_call *call,
                    enum trace_moment_kind moment)
{
    struct probe_batch batch;
    unsigned count = 0;
    for (size_t i = 0; i < probing->count; i++) {
        const struct target *target = &probing->targets[i];
        const struct bound *bound = &target->bound;
        if (settings.sample == SAMPLE_FULL)
            prober_digest(probing->prober, call, probing->stream, bound->address, bound_size(bound),
                          target->slots[moment]);
        batch.probes[count++] =
            (struct probe){bound->address,
                           prober_address(probing->prober, target->slots[moment]),
                           sample_size(probing, target),
                           target->has_zones,
                           WORD(bound->allocation.resident.object.handle),
                           bound->allocation.size};
        if (count < PROBES_AT_ONCE && i + 1 < probing->count)
            continue;
        if (!prober_probe(probing->prober, probing->stream, &batch, count,
                          moment == TRACE_moment_after)) {
            drop_slots(probing, moment, i + 1 - count);
            probing->has_failed = true;
            return;
        }
        probing->launched++;
        count = 0;
    }
}

#define PROBE_FIELDS(probing, when, index) \
    .call_tid = (probing)->tid, .call = (probing)->seq, .moment = (when), .argument = (index)

void probes_before(struct probing *probing, const struct cuda_call *call)
{
    if (settings.guards)
        EMIT(guard, .call_tid = recorder_thread()->writer.tid, .call = call->seq,
             .moment = TRACE_moment_before,
             .verdict = probing ? TRACE_guard_intact : TRACE_guard_unchecked);
    if (!probing)
        return;
    probing->tid = recorder_thread()->writer.tid;
    probing->seq = call->seq;
    enqueue(probing, call, TRACE_moment_before);
}

size_t probes_after(struct probing *probing, const struct cuda_call *call)
{
    probing->has_failed |= call->status != CUDA_SUCCESS;
    if (probing->has_failed)
        drop_slots(probing, TRACE_moment_after, 0);
    else
        enqueue(probing, call, TRACE_moment_after);
    const struct stream *stream = streams_find(call->stream);
    probing->is_disturbed = !stream || streams_check_alone(stream) != probing->calls;
    size_t launched = probing->launched;
    lock_take(&lock);
    DL_APPEND(probings, probing);
    in_flight++;
    lock_drop(&lock);
    return launched;
}

static void write_results(const struct probing *probing, const struct target *target,
                          enum trace_moment_kind moment)
{
    const struct slot *slot = target->slots[moment];
    const struct trace_digest_words *digest = &slot->digest;
    const uint32_t length = WORDS_FOR(sizeof digest->floats), argument = target->bound.argument;
    if (probing->takes_samples && !probing->is_disturbed)
        EMIT(sample, PROBE_FIELDS(probing, moment, argument),
             .sample = {(const uint64_t *)(slot + 1), sample_size(probing, target)});
    if (digest->size && !probing->is_disturbed)
        EMIT(digest, PROBE_FIELDS(probing, moment, argument), .size = digest->size,
             .hash = digest->hash, .floats = {&digest->floats, length},
             .doubles = {&digest->doubles, length});
    if (!settings.guards || moment != TRACE_moment_after)
        return;
    bool is_hit = slot->first_hit <= slot->last_hit;
    uint64_t offset = target->bound.address - WORD(target->bound.allocation.resident.object.handle);
    if (target->has_zones)
        EMIT(guard, PROBE_FIELDS(probing, moment, argument),
             .verdict = is_hit ? TRACE_guard_overwritten : TRACE_guard_intact,
             .first = is_hit ? (uint64_t)slot->first_hit - offset : 0,
             .last = is_hit ? (uint64_t)slot->last_hit - offset : 0);
}

// Returns whether all results are written. Those from before a launch are, even if it never ends.
static bool collect(struct probing *probing)
{
    for (unsigned moment = TRACE_moment_before; moment <= TRACE_moment_after; moment++) {
        for (struct target *target = probing->targets; target < probing->targets + probing->count;
             target++) {
            struct slot *slot = target->slots[moment];
            if (!slot)
                continue;
            if (!__atomic_load_n(&slot->is_filled, __ATOMIC_ACQUIRE))
                return false;
            write_results(probing, target, moment);
            prober_give_slot(probing->prober, slot);
            target->slots[moment] = NULL;
        }
    }
    return true;
}

// The launches of the context `ended` are given up.
static void harvest(bool is_thorough, CUcontext ended)
{
    if (!atomic_load_explicit(&in_flight, memory_order_relaxed))
        return;
    lock_take(&lock);
    for (struct probing *probing = probings, *next; probing; probing = next) {
        next = probing->next;
        bool is_over = collect(probing);
        if (!is_over && !is_thorough)
            break;
        if (!is_over && probing->context != ended)
            continue;
        EMIT(settled, .call_tid = probing->tid, .call = probing->seq,
             .finished = is_over && !probing->has_failed);
        DL_DELETE(probings, probing);
        in_flight--;
        free(probing);
    }
    lock_drop(&lock);
}

void probes_harvest(bool is_thorough)
{
    harvest(is_thorough, NULL);
}

void probes_end_context(CUcontext context)
{
    harvest(true, context);
    prober_retire(context);
}
