// Each queue's samples in flight, and its memory of the latest sample of each buffer.
#include "preload/opencl/sampling/sampler.h"

#include "preload/core/peek.h"
#include "preload/core/settings.h"
#include "preload/opencl/sampling/digester.h"

#include <stdlib.h>
#include <utlist.h>

enum { REMEMBERED = 16 };

// An event costs a GPU as much as a read, so launches in quick succession share one.
enum { MAX_OPEN = 15, STORM_NANOSECONDS = 100000 };

struct latest {
    const void *handle;
    uint64_t serial, number;
    slot_t slot;
};

struct sampler {
    lock_t lock;
    cl_command_queue queue;
    struct sample_pool *pool;
    struct digester *digester; // may be NULL
    struct sampling *oldest, *newest;
    uint64_t commands, foreign_proofs, submitted, planned_at;
    _Atomic uint64_t proven_position;
    atomic_uint open; // samplings that no event covers yet
    // Nothing is remembered or being planned, so other commands are of no interest.
    atomic_bool is_idle;
    unsigned plans;
    size_t latest_count;
    struct latest latest[REMEMBERED];
    struct sampler *prev, *next;
};

// Taken before any sampler's own lock.
static lock_t list_lock;
static struct sampler *samplers;
static atomic_size_t in_flight;

struct sampler *sampler_open(cl_context context, cl_device_id device, cl_command_queue queue)
{
    struct sampler *sampler = calloc(1, sizeof *sampler);
    bool has_digests = settings.sample == SAMPLE_FULL;
    if (!sampler || !(sampler->pool = sample_pool_open(
                          context, queue, has_digests ? sizeof(struct trace_digest_words) : 0))) {
        free(sampler);
        return NULL;
    }
    sampler->digester = has_digests ? digester_open(context, device) : NULL;
    sampler->queue = queue;
    lock_take(&list_lock);
    DL_APPEND(samplers, sampler);
    lock_drop(&list_lock);
    return sampler;
}

// With no lock held: releasing an event may run a destructor callback of the program's.
static void free_samplings(struct sampling *list)
{
    for (struct sampling *sampling = list, *next; sampling; sampling = next) {
        next = sampling->next;
        for (struct cargo *cargo = sampling->cargo, *rest; cargo; cargo = rest) {
            rest = cargo->next;
            cargo->free(cargo);
        }
        if (sampling->last)
            DRIVER.clReleaseEvent(sampling->last);
        free(sampling);
        in_flight--;
    }
}

// Samples still in flight are given up: holding their events would keep the context alive.
void sampler_close(struct sampler *sampler)
{
    sampler_harvest();
    lock_take(&list_lock);
    DL_DELETE(samplers, sampler);
    lock_drop(&list_lock);
    call_is_own = true;
    sample_pool_close(sampler->pool, sampler->queue);
    if (sampler->digester)
        digester_close(sampler->digester);
    call_is_own = false;
    free_samplings(sampler->oldest);
    free(sampler);
}

static void forget_locked(struct sampler *sampler, uint64_t written)
{
    for (size_t i = sampler->latest_count; i-- > 0;) {
        if (written == WRITES_ANYTHING || sampler->latest[i].number == written) {
            sample_pool_unref(sampler->pool, sampler->latest[i].slot);
            sampler->latest[i] = sampler->latest[--sampler->latest_count];
        }
    }
}

void sampler_forget(struct sampler *sampler, uint64_t written)
{
    if (sampler->is_idle)
        return;
    lock_take(&sampler->lock);
    sampler->commands++;
    forget_locked(sampler, written);
    sampler->is_idle = !sampler->plans && !sampler->latest_count;
    lock_drop(&sampler->lock);
}

static slot_t recall(struct sampler *sampler, const struct probe *probe)
{
    for (size_t i = 0; i < sampler->latest_count; i++) {
        const struct latest *latest = &sampler->latest[i];
        if (latest->handle == probe->handle && latest->serial == probe->serial)
            return sample_pool_ref(sampler->pool, latest->slot);
    }
    return NO_SLOT;
}

static void remember(struct sampler *sampler, const struct probe *probe)
{
    slot_t slot = probe->slots[TRACE_moment_after];
    if (!probe->is_stable || slot == NO_SLOT)
        return;
    if (sampler->latest_count == REMEMBERED)
        forget_locked(sampler, sampler->latest[0].number);
    sampler->latest[sampler->latest_count++] = (struct latest){
        probe->handle, probe->serial, probe->number, sample_pool_ref(sampler->pool, slot)};
}

static void drop_slot(struct sampler *sampler, struct probe *probe, enum trace_moment_kind moment)
{
    sample_pool_unref(sampler->pool, probe->slots[moment]);
    probe->slots[moment] = NO_SLOT;
}

static void drop_slots(struct sampler *sampler, struct sampling *sampling)
{
    for (size_t i = 0; i < sampling->count; i++) {
        drop_slot(sampler, &sampling->probes[i], TRACE_moment_before);
        drop_slot(sampler, &sampling->probes[i], TRACE_moment_after);
        sample_pool_unref(sampler->pool, sampling->probes[i].same_digest);
    }
}

// A slot's digest follows its sample.
static struct trace_digest_words *digest_in(const struct sampler *sampler, slot_t slot)
{
    return (void *)(sample_pool_words(sampler->pool, slot) + WORDS_FOR(settings.sample_bytes));
}

#define PROBE_FIELDS \
    .call_tid = sampling->tid, .call = sampling->seq, .moment = moment, .argument = probe->argument

static void write_sample(struct sampler *sampler, const struct sampling *sampling,
                         struct probe *probe, enum trace_moment_kind moment)
{
    slot_t slot = probe->slots[moment];
    if (slot == NO_SLOT)
        return;
    uint64_t *words = sample_pool_words(sampler->pool, slot);
    for (size_t padding = probe->bytes; padding % 8; padding++)
        ((char *)words)[padding] = 0;
    *sample_pool_is_ready(sampler->pool, slot) = true;
    if (probe->bytes && !(probe->is_assumed && moment == TRACE_moment_after))
        EMIT(sample, PROBE_FIELDS, .sample = {words, (uint32_t)probe->bytes});
    struct trace_digest_words *digest = sampler->digester ? digest_in(sampler, slot) : NULL;
    bool is_assumed = digest && moment == TRACE_moment_after && probe->same_digest;
    if (is_assumed)
        *digest = *digest_in(sampler, probe->same_digest);
    const uint32_t length = is_assumed ? 0 : WORDS_FOR(sizeof digest->floats);
    if (digest && digest->size)
        EMIT(digest, PROBE_FIELDS, .size = digest->size, .hash = digest->hash,
             .floats = {&digest->floats, length},
             .doubles = {&digest->doubles, digest->has_doubles ? length : 0});
    drop_slot(sampler, probe, moment);
}

void sampler_plan(struct sampler *sampler, struct sampling *sampling, uint64_t foreign_proofs)
{
    bool has_room = true;
    lock_take(&sampler->lock);
    if (sampler->foreign_proofs != foreign_proofs)
        forget_locked(sampler, WRITES_ANYTHING);
    sampler->foreign_proofs = foreign_proofs;
    sampling->commands = sampler->commands;
    sampling->follows = sampler->submitted;
    uint64_t now = budget_now();
    sampling->is_open &= sampler->open < MAX_OPEN && now - sampler->planned_at < STORM_NANOSECONDS;
    sampler->planned_at = now;
    for (size_t i = 0; i < sampling->count; i++) {
        struct probe *probe = &sampling->probes[i];
        slot_t known = recall(sampler, probe);
        probe->needs_read[TRACE_moment_before] = known == NO_SLOT;
        probe->is_assumed = known && probe->is_constant && sampling->is_open && !sampler->digester;
        probe->needs_read[TRACE_moment_after] = !probe->is_assumed;
        probe->slots[TRACE_moment_before] = known ? known : sample_pool_take(sampler->pool);
        probe->slots[TRACE_moment_after] = probe->is_assumed ? sample_pool_ref(sampler->pool, known)
                                                             : sample_pool_take(sampler->pool);
        has_room =
            has_room && probe->slots[TRACE_moment_before] && probe->slots[TRACE_moment_after];
        if (has_room && probe->is_constant && sampler->digester)
            probe->same_digest = sample_pool_ref(sampler->pool, probe->slots[TRACE_moment_before]);
        // What is known already is written now, so that it is in the trace if the launch crashes.
        if (known && sampling->command->counted != COUNTED_AS_OTHER &&
            *sample_pool_is_ready(sampler->pool, known))
            write_sample(sampler, sampling, probe, TRACE_moment_before);
        // The reader must hear of this before the next launch repeats the old sample.
        enum trace_moment_kind moment = TRACE_moment_after;
        if (probe->is_assumed)
            EMIT(sample, PROBE_FIELDS);
    }
    if (!has_room) {
        drop_slots(sampler, sampling);
        sampling->count = 0;
    }
    if (sampling_has_work(sampling)) {
        sampler->plans++;
        atomic_store_explicit(&sampler->is_idle, false, memory_order_relaxed);
    }
    // A command of another thread is either seen here, or finds the sampler awake.
    atomic_thread_fence(memory_order_seq_cst);
    sampler->commands += command_has_rival(sampling->command, sampling->writers);
    lock_drop(&sampler->lock);
}

static cl_int enqueue_read(const struct chain *chain, const struct probe *probe, void *to)
{
    cl_command_queue queue = chain->command->queue;
    cl_mem memory = (cl_mem)probe->handle;
    if (probe->bound->memory.kind == TRACE_memory_svm)
        return DRIVER.clEnqueueSVMMemcpy(queue, CL_FALSE, to, probe->handle, probe->bytes,
                                         CHAIN_LINK(chain));
    if (probe->bound->memory.kind == TRACE_memory_image)
        return DRIVER.clEnqueueReadImage(queue, memory, CL_FALSE, (size_t[]){0, 0, 0},
                                         (size_t[]){probe->pixels, 1, 1}, 0, 0, to,
                                         CHAIN_LINK(chain));
    return DRIVER.clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, probe->bytes, to,
                                      CHAIN_LINK(chain));
}

void sampler_read(const struct sampler *sampler, struct chain *chain)
{
    for (size_t i = 0; i < chain->sampling->count; i++) {
        struct probe *probe = &chain->sampling->probes[i];
        slot_t slot = probe->slots[chain->moment];
        if (!probe->needs_read[chain->moment])
            continue;
        if (sampler->digester)
            digest_in(sampler, slot)->size = 0;
        bool is_last = chain->moment == TRACE_moment_after && i + 1 == chain->sampling->count;
        chain_prepare(chain, is_last && !sampler->digester && !chain->sampling->is_open);
        if (probe->bytes &&
            !chain_extend(chain,
                          enqueue_read(chain, probe, sample_pool_words(sampler->pool, slot))))
            continue;
        probe->needs_read[chain->moment] = false;
        if (sampler->digester && (chain->moment == TRACE_moment_before || !probe->is_constant))
            digester_run(sampler->digester, chain, probe->bound, digest_in(sampler, slot));
    }
}

static void append(struct sampler *sampler, struct sampling *sampling)
{
    *(sampler->oldest ? &sampler->newest->next : &sampler->oldest) = sampling;
    sampler->newest = sampling;
    sampling->index = sampler->submitted++;
    if (sampling->is_open)
        sampler->open++;
    else if (sampling->follows == sampling->index)
        atomic_store_explicit(&sampler->open, 0, memory_order_relaxed);
    in_flight++;
}

void sampler_submit(struct sampler *sampler, struct sampling *sampling, bool is_launched)
{
    lock_take(&sampler->lock);
    sampler->plans -= sampling_has_work(sampling);
    bool has_end = sampling->last || sampling->is_open;
    // Another thread's command may have come between the launch and its reads.
    bool is_true = is_launched && has_end && sampling->commands == sampler->commands &&
                   !command_has_rival(sampling->command, sampling->writers);
    for (size_t i = 0; i < sampling->count; i++) {
        struct probe *probe = &sampling->probes[i];
        forget_locked(sampler, is_true ? probe->number : WRITES_ANYTHING);
        for (unsigned moment = TRACE_moment_before; moment <= TRACE_moment_after; moment++) {
            if (probe->needs_read[moment])
                drop_slot(sampler, probe, moment);
        }
    }
    for (size_t i = 0; is_true && i < sampling->count; i++)
        remember(sampler, &sampling->probes[i]);
    sampling->is_true = is_true;

    if (has_end)
        append(sampler, sampling);
    else
        free(sampling); // its slots stay taken, as nothing would tell when their reads end
    lock_drop(&sampler->lock);
}

void sampler_seal(struct sampler *sampler)
{
    struct sampling *seal = sampler->open ? calloc(1, sizeof *seal) : NULL;
    if (!seal)
        return;
    lock_take(&sampler->lock);
    seal->follows = sampler->submitted;
    lock_drop(&sampler->lock);
    call_is_own = true;
    DRIVER.clEnqueueMarkerWithWaitList(sampler->queue, 0, NULL, &seal->last);
    call_is_own = false;
    sampler_submit(sampler, seal, false);
}

// `*proven` counts the samplings that an event has shown to be complete.
static cl_int status_of(const struct sampling *sampling, uint64_t *proven)
{
    if (sampling->is_open && sampling->index < *proven)
        return CL_COMPLETE;
    const struct sampling *witness = sampling;
    while (witness && sampling->is_open &&
           (witness->is_open || witness->follows <= sampling->index))
        witness = witness->next;
    if (!witness)
        return CL_QUEUED;
    cl_int status = CL_INVALID_EVENT;
    DRIVER.clGetEventInfo(witness->last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                          NULL);
    *proven = status == CL_COMPLETE ? witness->follows : 0;
    return status;
}

void sampler_prove(struct sampler *sampler, uint64_t position)
{
    if (position > sampler->proven_position)
        atomic_store_explicit(&sampler->proven_position, position, memory_order_release);
}

// Moves the samplings that have ended to the list `ended`.
static void harvest_locked(struct sampler *sampler, struct sampling **ended)
{
    uint64_t proven = 0;
    for (struct sampling *sampling; (sampling = sampler->oldest);) {
        cl_int status = status_of(sampling, &proven);
        if (status > CL_COMPLETE) {
            if (!sampling->position || sampling->position > sampler->proven_position)
                break;
            status = CL_COMPLETE;
        }
        for (size_t i = 0; status == CL_COMPLETE && sampling->is_true && i < sampling->count; i++) {
            write_sample(sampler, sampling, &sampling->probes[i], TRACE_moment_before);
            write_sample(sampler, sampling, &sampling->probes[i], TRACE_moment_after);
        }
        for (struct cargo *cargo = sampling->cargo; status == CL_COMPLETE && cargo;
             cargo = cargo->next)
            cargo->unload(cargo, sampling);
        if (status != CL_COMPLETE)
            forget_locked(sampler, WRITES_ANYTHING);
        drop_slots(sampler, sampling);
        sampler->oldest = sampling->next;
        LL_PREPEND(*ended, sampling);
    }
}

void sampler_harvest(void)
{
    if (!atomic_load_explicit(&in_flight, memory_order_relaxed))
        return;
    struct sampling *ended = NULL;
    lock_take(&list_lock);
    for (struct sampler *sampler = samplers; sampler; sampler = sampler->next) {
        lock_take(&sampler->lock);
        harvest_locked(sampler, &ended);
        lock_drop(&sampler->lock);
    }
    lock_drop(&list_lock);
    free_samplings(ended);
}
