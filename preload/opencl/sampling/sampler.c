// Each queue's samples in flight.
#include "preload/opencl/sampling/sampler.h"

#include "preload/core/peek.h"
#include "preload/core/settings.h"
#include "preload/opencl/sampling/digester.h"
#include "preload/opencl/sampling/latest_samples.h"

#include <stdlib.h>
#include <utlist.h>

// On a GPU an event costs as much as a read. So in a burst, where launches follow each other within
// this time, up to this many go without one and share that of a later launch.
enum { MAX_SHARING = 15, BURST_NANOSECONDS = 100000 };

struct sampler {
    lock_t lock;
    cl_command_queue queue;
    struct sample_pool *pool;
    struct digester *digester; // may be NULL
    struct sampling *oldest, *newest;
    uint64_t commands, other_completions, submitted, planned_at;
    _Atomic uint64_t complete_position;
    atomic_uint without_event; // samplings that no event covers yet
    // Set while no sample is remembered or being planned. The program's commands can then be
    // ignored without taking the lock.
    atomic_bool is_idle;
    bool has_completed; // a sampling has, and so has the pool's map before it
    unsigned plans;
    struct latest_samples latest;
    struct sampler *prev, *next;
};

// Taken before any sampler's own lock.
static lock_t list_lock;
static struct sampler *samplers;
static atomic_size_t in_flight;
static unsigned queue_slot;

static struct sampler *new_sampler(cl_context context, cl_device_id device, cl_command_queue queue)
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
        for (struct pending_result *result = sampling->results, *rest; result; result = rest) {
            rest = result->next;
            result->free(result);
        }
        if (sampling->last)
            DRIVER.clReleaseEvent(sampling->last);
        free(sampling);
        in_flight--;
    }
}

// Samples that are still in flight are dropped, since holding their events would keep the context
// alive. Returns whether there were none.
static bool close_sampler(struct sampler *sampler)
{
    sampler_collect();
    lock_take(&list_lock);
    DL_DELETE(samplers, sampler);
    lock_drop(&list_lock);
    bool is_idle = !sampler->oldest;
    call_is_own = true;
    sample_pool_close(sampler->pool, sampler->queue, is_idle && sampler->has_completed);
    if (sampler->digester)
        digester_close(sampler->digester);
    call_is_own = false;
    free_samplings(sampler->oldest);
    free(sampler);
    return is_idle;
}

struct sampler *sampler_find(const struct queue *queue)
{
    return queue->feature_state[queue_slot];
}

struct sampler *sampler_open(cl_context context, cl_device_id device, cl_command_queue handle)
{
    struct sampler *opened = new_sampler(context, device, handle), *kept = NULL;
    struct queue *queue = opened ? queues_lock(handle) : NULL;
    if (queue) {
        if (!sampler_find(queue))
            queue->feature_state[queue_slot] = opened;
        kept = sampler_find(queue);
        registry_unlock(&queue->object);
    }
    if (opened && opened != kept)
        close_sampler(opened);
    return kept;
}

static void forget_locked(struct sampler *sampler, uint64_t written)
{
    latest_samples_forget(&sampler->latest, sampler->pool, written, NULL);
}

static void forget(struct sampler *sampler, uint64_t written, const struct changed_bytes *changed)
{
    if (sampler->is_idle)
        return;
    lock_take(&sampler->lock);
    sampler->commands++;
    latest_samples_forget(&sampler->latest, sampler->pool, written, changed);
    sampler->is_idle = !sampler->plans && !sampler->latest.count;
    lock_drop(&sampler->lock);
}

void sampler_forget(struct sampler *sampler, uint64_t written)
{
    forget(sampler, written, NULL);
}

static void drop_slot(struct sampler *sampler, struct argument_sample *sample,
                      enum trace_moment_kind moment)
{
    sample_pool_unref(sampler->pool, sample->slots[moment]);
    sample->slots[moment] = NO_SLOT;
}

static void drop_slots(struct sampler *sampler, struct sampling *sampling)
{
    for (size_t i = 0; i < sampling->count; i++) {
        drop_slot(sampler, &sampling->samples[i], TRACE_moment_before);
        drop_slot(sampler, &sampling->samples[i], TRACE_moment_after);
        sample_pool_unref(sampler->pool, sampling->samples[i].same_digest);
    }
}

// A slot's digest follows its sample.
static struct trace_digest_words *digest_in(const struct sampler *sampler, slot_t slot)
{
    return (void *)(sample_pool_words(sampler->pool, slot) + WORDS_FOR(settings.sample_bytes));
}

#define SAMPLE_FIELDS \
    .call_tid = sampling->tid, .call = sampling->seq, .moment = moment, .argument = sample->index

static void write_sample(struct sampler *sampler, const struct sampling *sampling,
                         struct argument_sample *sample, enum trace_moment_kind moment)
{
    slot_t slot = sample->slots[moment];
    if (slot == NO_SLOT)
        return;
    uint64_t *words = sample_pool_words(sampler->pool, slot);
    for (size_t padding = sample->bytes; padding % 8; padding++)
        ((char *)words)[padding] = 0;
    *sample_pool_is_ready(sampler->pool, slot) = true;
    if (sample->bytes && !(sample->is_assumed && moment == TRACE_moment_after))
        EMIT(sample, SAMPLE_FIELDS, .sample = {words, (uint32_t)sample->bytes});
    struct trace_digest_words *digest = sampler->digester ? digest_in(sampler, slot) : NULL;
    bool is_assumed = digest && moment == TRACE_moment_after && sample->same_digest;
    if (is_assumed)
        *digest = *digest_in(sampler, sample->same_digest);
    const uint32_t length = is_assumed ? 0 : WORDS_FOR(sizeof digest->floats);
    if (digest && digest->size)
        EMIT(digest, SAMPLE_FIELDS, .size = digest->size, .hash = digest->hash,
             .floats = {&digest->floats, length},
             .doubles = {&digest->doubles, digest->has_doubles ? length : 0});
    drop_slot(sampler, sample, moment);
}

void sampler_plan(struct sampler *sampler, struct sampling *sampling, uint64_t other_completions)
{
    bool has_room = true;
    lock_take(&sampler->lock);
    if (sampler->other_completions != other_completions)
        forget_locked(sampler, WRITES_ANYTHING);
    sampler->other_completions = other_completions;
    sampling->commands = sampler->commands;
    sampling->follows = sampler->submitted;
    uint64_t now = budget_now();
    sampling->shares_event &=
        sampler->without_event < MAX_SHARING && now - sampler->planned_at < BURST_NANOSECONDS;
    sampler->planned_at = now;
    for (size_t i = 0; i < sampling->count; i++) {
        struct argument_sample *sample = &sampling->samples[i];
        slot_t known = latest_samples_recall(&sampler->latest, sampler->pool, sample);
        sample->needs_read[TRACE_moment_before] = known == NO_SLOT;
        sample->is_assumed =
            known && sample->is_constant && sampling->shares_event && !sampler->digester;
        sample->needs_read[TRACE_moment_after] = !sample->is_assumed;
        sample->slots[TRACE_moment_before] = known ? known : sample_pool_take(sampler->pool);
        sample->slots[TRACE_moment_after] = sample->is_assumed
                                                ? sample_pool_ref(sampler->pool, known)
                                                : sample_pool_take(sampler->pool);
        has_room =
            has_room && sample->slots[TRACE_moment_before] && sample->slots[TRACE_moment_after];
        if (has_room && sample->is_constant && sampler->digester)
            sample->same_digest =
                sample_pool_ref(sampler->pool, sample->slots[TRACE_moment_before]);
        // A sample that is already known is written now, so that the trace has it even if the
        // launch crashes.
        if (known && sampling->command->counted != COUNTED_AS_OTHER &&
            *sample_pool_is_ready(sampler->pool, known))
            write_sample(sampler, sampling, sample, TRACE_moment_before);
        // An empty sample tells the reader that this one was assumed and not read. It must come
        // before the next launch repeats the old bytes.
        enum trace_moment_kind moment = TRACE_moment_after;
        if (sample->is_assumed)
            EMIT(sample, SAMPLE_FIELDS);
    }
    if (!has_room) {
        drop_slots(sampler, sampling);
        sampling->count = 0;
    }
    if (sampling_has_work(sampling)) {
        sampler->plans++;
        atomic_store_explicit(&sampler->is_idle, false, memory_order_relaxed);
    }
    // Pairs with command_begin() in another thread: either that thread's command is seen among the
    // writers here, or that thread sees `is_idle` clear and counts its command.
    atomic_thread_fence(memory_order_seq_cst);
    sampler->commands += command_has_concurrent_writer(sampling->command, sampling->writers);
    lock_drop(&sampler->lock);
}

static cl_int enqueue_read(const struct chain *chain, const struct argument_sample *sample,
                           void *to)
{
    cl_command_queue queue = chain->command->queue;
    cl_mem memory = (cl_mem)sample->handle;
    if (sample->argument->memory.kind == TRACE_memory_svm)
        return sample->argument->memory.functions.copy(queue, CL_FALSE, to, sample->handle,
                                                       sample->bytes, CHAIN_LINK(chain));
    if (sample->argument->memory.kind == TRACE_memory_image)
        return DRIVER.clEnqueueReadImage(queue, memory, CL_FALSE, (size_t[]){0, 0, 0},
                                         (size_t[]){sample->pixels, 1, 1}, 0, 0, to,
                                         CHAIN_LINK(chain));
    return DRIVER.clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, sample->bytes, to,
                                      CHAIN_LINK(chain));
}

void sampler_read(const struct sampler *sampler, struct chain *chain)
{
    for (size_t i = 0; i < chain->sampling->count; i++) {
        struct argument_sample *sample = &chain->sampling->samples[i];
        slot_t slot = sample->slots[chain->moment];
        if (!sample->needs_read[chain->moment])
            continue;
        uint64_t *words = sample_pool_words(sampler->pool, slot);
        if (sampler->digester)
            digest_in(sampler, slot)->size = 0;
        bool is_after = chain->moment == TRACE_moment_after;
        if (is_after && !sample->is_constant)
            kept_parts_note_change(&sample->parts, 0, SIZE_MAX);
        // The read of a digest brings the sample along.
        bool is_read =
            sampler->digester && !(is_after && sample->is_constant) &&
            digester_run(sampler->digester, chain, sample->argument, &sample->parts, words);
        if (!is_read && sample->bytes) {
            bool is_last = is_after && i + 1 == chain->sampling->count;
            chain_prepare(chain, is_last && !chain->sampling->shares_event);
            is_read = chain_extend(chain, enqueue_read(chain, sample, words));
        }
        sample->needs_read[chain->moment] = !is_read && sample->bytes;
    }
}

static void append(struct sampler *sampler, struct sampling *sampling)
{
    *(sampler->oldest ? &sampler->newest->next : &sampler->oldest) = sampling;
    sampler->newest = sampling;
    sampling->index = sampler->submitted++;
    if (sampling->shares_event)
        sampler->without_event++;
    else if (sampling->follows == sampling->index)
        atomic_store_explicit(&sampler->without_event, 0, memory_order_relaxed);
    in_flight++;
}

void sampler_submit(struct sampler *sampler, struct sampling *sampling, bool is_launched)
{
    lock_take(&sampler->lock);
    sampler->plans -= sampling_has_work(sampling);
    bool has_end = sampling->last || sampling->shares_event;
    // Another thread's command may have come between the launch and its reads.
    bool is_valid = is_launched && has_end && sampling->commands == sampler->commands &&
                    !command_has_concurrent_writer(sampling->command, sampling->writers);
    for (size_t i = 0; i < sampling->count; i++) {
        struct argument_sample *sample = &sampling->samples[i];
        forget_locked(sampler, is_valid ? sample->number : WRITES_ANYTHING);
        for (unsigned moment = TRACE_moment_before; moment <= TRACE_moment_after; moment++) {
            if (sample->needs_read[moment])
                drop_slot(sampler, sample, moment);
        }
    }
    for (size_t i = 0; is_valid && i < sampling->count; i++)
        latest_samples_remember(&sampler->latest, sampler->pool, &sampling->samples[i]);
    sampling->is_valid = is_valid;

    if (has_end)
        append(sampler, sampling);
    else
        free(sampling); // its slots are never reused, as nothing would show when their reads end
    lock_drop(&sampler->lock);
}

// Enqueues a marker, whose event then covers the samplings that have none. Called before a command
// or a wait through which the program may learn that they are complete.
static void add_marker(struct sampler *sampler)
{
    struct sampling *marker = sampler->without_event ? calloc(1, sizeof *marker) : NULL;
    if (!marker)
        return;
    lock_take(&sampler->lock);
    marker->follows = sampler->submitted;
    lock_drop(&sampler->lock);
    call_is_own = true;
    DRIVER.clEnqueueMarkerWithWaitList(sampler->queue, 0, NULL, &marker->last);
    call_is_own = false;
    sampler_submit(sampler, marker, false);
}

// The status of the sampling's own event or, if it has none, of the first later event that covers
// it. `*known_complete` saves asking again: samplings with a lower index are complete.
static cl_int status_of(const struct sampling *sampling, uint64_t *known_complete)
{
    if (sampling->shares_event && sampling->index < *known_complete)
        return CL_COMPLETE;
    const struct sampling *later = sampling;
    while (later && sampling->shares_event &&
           (later->shares_event || later->follows <= sampling->index))
        later = later->next;
    if (!later)
        return CL_QUEUED;
    cl_int status = CL_INVALID_EVENT;
    DRIVER.clGetEventInfo(later->last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                          NULL);
    *known_complete = status == CL_COMPLETE ? later->follows : 0;
    return status;
}

// Moves the samplings that have ended to the list `ended`.
static void collect_locked(struct sampler *sampler, struct sampling **ended)
{
    uint64_t known_complete = 0;
    for (struct sampling *sampling; (sampling = sampler->oldest);) {
        cl_int status = status_of(sampling, &known_complete);
        if (status > CL_COMPLETE) {
            if (!sampling->position || sampling->position > sampler->complete_position)
                break;
            status = CL_COMPLETE;
        }
        for (size_t i = 0; status == CL_COMPLETE && sampling->is_valid && i < sampling->count;
             i++) {
            write_sample(sampler, sampling, &sampling->samples[i], TRACE_moment_before);
            write_sample(sampler, sampling, &sampling->samples[i], TRACE_moment_after);
        }
        for (struct pending_result *result = sampling->results; status == CL_COMPLETE && result;
             result = result->next)
            result->write(result, sampling);
        if (status != CL_COMPLETE)
            forget_locked(sampler, WRITES_ANYTHING);
        sampler->has_completed |= status == CL_COMPLETE;
        drop_slots(sampler, sampling);
        sampler->oldest = sampling->next;
        LL_PREPEND(*ended, sampling);
    }
}

void sampler_collect(void)
{
    if (!atomic_load_explicit(&in_flight, memory_order_relaxed))
        return;
    struct sampling *ended = NULL;
    lock_take(&list_lock);
    for (struct sampler *sampler = samplers; sampler; sampler = sampler->next) {
        lock_take(&sampler->lock);
        collect_locked(sampler, &ended);
        lock_drop(&sampler->lock);
    }
    lock_drop(&list_lock);
    free_samplings(ended);
}

__attribute__((noinline)) static void
follow_command(struct sampler *sampler, const struct command *command, uint64_t written)
{
    if (command_is_linked(command))
        add_marker(sampler);
    // A wait list may put another queue's writes before the commands that follow.
    if (command->wait_count)
        forget(sampler, WRITES_ANYTHING, NULL);
    else
        forget(sampler, written, command->changed);
}

// This runs for every launch, and nearly always finds nothing to do.
static void on_command(const struct command *command, struct queue *queue, uint64_t written)
{
    struct sampler *sampler = sampler_find(queue);
    if (sampler && (!sampler->is_idle || sampler->without_event))
        follow_command(sampler, command, written);
}

static void on_overlap(struct queue *queue)
{
    struct sampler *sampler = sampler_find(queue);
    if (sampler)
        sampler_forget(sampler, WRITES_ANYTHING);
}

static void on_finish(struct queue *queue)
{
    struct sampler *sampler = sampler_find(queue);
    if (sampler)
        add_marker(sampler);
}

// Some drivers, such as Rusticl, mark an event complete only some time after a wait has returned.
static void on_completion(struct queue *queue, const struct completion *completion)
{
    struct sampler *sampler = sampler_find(queue);
    bool covers_earlier =
        completion->whole_queue || (queue_is_in_order(queue) && !completion->is_early);
    if (sampler && covers_earlier && completion->position > sampler->complete_position)
        atomic_store_explicit(&sampler->complete_position, completion->position,
                              memory_order_release);
}

static void on_release(struct queue *queue)
{
    struct sampler *sampler = sampler_find(queue);
    if (sampler && close_sampler(sampler))
        queue->feature_state[queue_slot] = NULL;
}

bool sampler_ended_idle(const struct queue *queue)
{
    return !sampler_find(queue);
}

void sampler_visit(bool (*visit)(struct sampling *sampling, cl_command_queue queue, void *data),
                   void *data)
{
    sampler_collect();
    if (!in_flight)
        return;
    lock_take(&list_lock);
    for (struct sampler *sampler = samplers; sampler; sampler = sampler->next) {
        lock_take(&sampler->lock);
        for (struct sampling *each = sampler->oldest; each && visit(each, sampler->queue, data);)
            each = each->next;
        lock_drop(&sampler->lock);
    }
    lock_drop(&list_lock);
}

size_t sampler_count_in_flight(void)
{
    return atomic_load_explicit(&in_flight, memory_order_relaxed);
}

void sampler_attach(void)
{
    queue_slot = queues_reserve_slot();
    HOOKS_ADD(command_begins, on_command);
    HOOKS_ADD(command_overlapped, on_overlap);
    HOOKS_ADD(finish_begins, on_finish);
    HOOKS_ADD(queue_completed, on_completion);
    HOOKS_ADD(collect, sampler_collect);
    HOOKS_ADD(queue_released, on_release);
}
