// Finds a launch's memory arguments, and builds the chain: reads, the launch, and reads again.
#include "preload/opencl/sampling/launch_plan.h"

#include "preload/core/peek.h"
#include "preload/core/settings.h"
#include "preload/opencl/calls/events.h"
#include "preload/opencl/calls/kernels.h"
#include "preload/opencl/calls/launches.h"
#include "preload/opencl/calls/mappings.h"
#include "preload/opencl/calls/progress.h"
#include "preload/opencl/calls/svm.h"
#include "preload/opencl/sampling/frees.h"
#include "preload/opencl/sampling/waits.h"

#include <stdlib.h>

enum { MAX_FEATURES = 8, MAX_MEMBERS = 64 };

static const struct launch_feature *features[MAX_FEATURES];
static unsigned feature_count;

struct plan {
    struct chain chain;
    struct launch *launch;
    bool takes_samples;
    unsigned features; // a bit for each that wants the launch
    struct sampler *sampler;
    uint64_t other_completions;
    const struct writers *writers;
    _Atomic uint64_t *position;
    bool has_unseen_writes; // the kernel may write a buffer that gets no sample
    size_t member_count;
};

static bool samples_every_launch(void)
{
    return settings.sample == SAMPLE_ALL || settings.sample == SAMPLE_FULL;
}

// Lists the words of a value that point into shared virtual memory.
static void list_members(struct plan *plan, const struct argument *argument, uint32_t index)
{
    struct chain *chain = &plan->chain;
    for (size_t i = 0; i < argument->size / sizeof(uint64_t) && plan->member_count < MAX_MEMBERS;
         i++) {
        const void *pointer = (const void *)argument->words[i];
        if (!svm_holds(pointer))
            continue;
        plan->member_count++;
        chain->arguments[chain->argument_count++] =
            (struct memory_argument){.index = TRACE_MEMBER_PLACE(index, i * sizeof(uint64_t)),
                                     .handle = pointer,
                                     .memory.kind = TRACE_memory_svm};
    }
}

// Lists the arguments that may be memory. The shim knows no types, so that is any whose bytes are
// the handle of a live object.
static void list_candidates(struct plan *plan)
{
    struct chain *chain = &plan->chain;
    struct kernel *kernel = kernels_lock(chain->kernel);
    if (!kernel)
        return;
    chain->arguments = malloc((kernel->argument_count + MAX_MEMBERS) * sizeof *chain->arguments);
    for (uint32_t i = 0; chain->arguments && i < kernel->argument_count; i++) {
        const struct argument *argument = &kernel->arguments[i];
        bool is_svm = argument->kind == TRACE_argument_svm;
        plan->has_unseen_writes |= argument->kind == TRACE_argument_unknown;
        if (is_svm || (argument->kind == TRACE_argument_bytes && argument->serial))
            chain->arguments[chain->argument_count++] = (struct memory_argument){
                .index = i,
                .handle = (const void *)argument->words[0],
                .is_constant = samples_every_launch() && kernels_has_constant(kernel, i),
                .memory.kind = is_svm ? TRACE_memory_svm : TRACE_memory_buffer,
                .memory.object.serial = argument->serial};
        else if (argument->kind == TRACE_argument_bytes)
            list_members(plan, argument, i);
    }
    registry_unlock(&kernel->object);
}

// Returns false where the candidate is no memory of this context.
static bool resolve(struct memory_argument *argument, struct plan *plan)
{
    struct memory *memory = &argument->memory;
    uint64_t serial = memory->object.serial;
    bool is_svm = memory->kind == TRACE_memory_svm;
    if (is_svm ? !svm_find(argument->handle, memory)
               : !memory_find(argument->handle, memory) || memory->object.serial != serial)
        return false;
    argument->bytes = memory->size - (is_svm ? WORD(argument->handle) - WORD(memory->host) : 0);
    argument->is_unreadable = memory->foreign || mappings_has_writer(memory->number);
    plan->has_unseen_writes |= memory->context != plan->chain.context;
    return memory->context == plan->chain.context;
}

// Returns false where nothing of the argument may be read.
static bool plan_sample(struct argument_sample *sample, const struct memory_argument *argument,
                        const struct chain *chain)
{
    const struct memory *memory = &argument->memory;
    *sample = (struct argument_sample){.argument = argument,
                                       .index = argument->index,
                                       .handle = argument->handle,
                                       .serial = memory->object.serial,
                                       .number = memory->number,
                                       .is_stable = chain->in_order && !memory->host};
    if (!(memory->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)))
        sample->bytes = peek_sample_size(argument->bytes);
    size_t element = memory->image[IMAGE_ELEMENT_SIZE], width = memory->image[IMAGE_WIDTH];
    if (memory->kind == TRACE_memory_image) {
        sample->pixels =
            element && sample->bytes / element < width ? sample->bytes / element : width;
        sample->bytes = sample->pixels * element;
    }
    return (sample->bytes > 0 || settings.sample == SAMPLE_FULL) && !argument->is_unreadable;
}

// A buffer is constant only if every argument that leads to it is.
static void mark_constants(const struct chain *chain)
{
    struct sampling *sampling = chain->sampling;
    for (size_t i = 0; i < sampling->count; i++)
        sampling->samples[i].is_constant = true;
    for (size_t i = 0; i < chain->argument_count; i++) {
        // Digests trust CL_MEM_READ_ONLY. Samples do not, as they must show a kernel that breaks
        // it.
        bool is_read_only =
            settings.sample == SAMPLE_FULL && chain->arguments[i].memory.flags & CL_MEM_READ_ONLY;
        bool may_write = !chain->arguments[i].is_constant && !is_read_only;
        for (size_t j = 0; may_write && j < sampling->count; j++)
            sampling->samples[j].is_constant &=
                sampling->samples[j].number != chain->arguments[i].memory.number;
    }
}

static bool find_queue(struct plan *plan)
{
    struct queue *queue = queues_lock(plan->chain.command->queue);
    if (!queue)
        return false;
    plan->sampler = sampler_find(queue);
    plan->chain.context = queue->context;
    plan->chain.device = queue->device;
    plan->chain.in_order = queue_is_in_order(queue);
    plan->other_completions = queue_other_completions(queue);
    plan->position = &queue->position;
    plan->writers = &queue->writers;
    registry_unlock(&queue->object);
    return true;
}

static bool make_plan(struct plan *plan)
{
    struct chain *chain = &plan->chain;
    // A launch that a user event may cancel gets no chain. PoCL crashes when the reads are
    // cancelled with it, and on other drivers the last read, whose event the program gets, need not
    // fail as the launch does.
    if (events_may_cancel() || !find_queue(plan))
        return false;
    list_candidates(plan);
    size_t candidates = chain->argument_count;
    struct sampling *sampling = chain->sampling =
        chain->arguments
            ? calloc(1, sizeof *sampling + candidates * (sizeof *sampling->samples +
                                                         sizeof *sampling->allocations))
            : NULL;
    if (!sampling)
        return false;
    sampling->allocations = (struct allocation_use *)(sampling->samples + candidates);
    chain->argument_count = 0;
    for (size_t i = 0; i < candidates; i++) {
        if (!resolve(&chain->arguments[i], plan))
            continue;
        struct memory_argument *argument = &chain->arguments[chain->argument_count++];
        *argument = chain->arguments[i];
        if (argument->memory.kind == TRACE_memory_svm)
            sampling->allocations[sampling->allocation_count++] = (struct allocation_use){
                argument->memory.host, argument->index != TRACE_PLACE_INDEX(argument->index)};
        if (plan->takes_samples &&
            plan_sample(&sampling->samples[sampling->count], argument, chain))
            sampling->count++;
    }
    sampling->tid = recorder_thread()->writer.tid;
    sampling->seq = chain->command->call->seq;
    sampling->command = chain->command;
    sampling->writers = plan->writers;
    sampling->has_features = plan->features;
    if (!sampling_has_work(sampling))
        return false;
    if (!plan->sampler)
        plan->sampler = sampler_open(chain->context, chain->device, chain->command->queue);
    if (!plan->sampler)
        return false;
    if (samples_every_launch() && !plan->has_unseen_writes)
        mark_constants(chain);
    sampling->shares_event = samples_every_launch() && chain->in_order &&
                             chain->number > ALWAYS_SAMPLED && !sampling->has_features &&
                             !plan->member_count && !command_is_linked(chain->command);
    sampler_plan(plan->sampler, sampling, plan->other_completions);
    plan->has_unseen_writes |= sampling->count < chain->argument_count;
    return sampling_has_work(sampling);
}

static void add_commands(struct plan *plan)
{
    struct chain *chain = &plan->chain;
    for (unsigned i = 0; i < feature_count; i++) {
        if (plan->features >> i & 1)
            features[i]->enqueue(chain);
    }
    sampler_read(plan->sampler, chain);
}

// Returns whether the driver took the launch.
static bool run(struct plan *plan)
{
    struct chain *chain = &plan->chain;
    struct command *command = &plan->launch->command;
    add_commands(plan);
    cl_event own = NULL;
    chain_prepare(chain, false);
    call_is_own = false;
    bool is_launched =
        launches_forward(plan->launch, chain->next.waits.count, chain->next.waits.items,
                         command->event || !chain->in_order ? &own : NULL) == CL_SUCCESS;
    call_is_own = true;
    chain->moment = TRACE_moment_after;
    if (is_launched) {
        if (!chain->in_order)
            DRIVER.clRetainEvent(chain->next.event = own);
        chain_extend(chain, CL_SUCCESS);
        add_commands(plan);
    }
    if (!chain->last && !chain->sampling->shares_event)
        DRIVER.clEnqueueMarkerWithWaitList(command->queue, 0, NULL, &chain->last);

    // The program gets the event of the last command, so that its waits cover the reads too.
    if (is_launched && command->event && chain->last && chain->last != own) {
        DRIVER.clRetainEvent(chain->last);
        *command->event = chain->last;
        command->original = own;
    } else if (is_launched && command->event) {
        *command->event = own;
    } else if (is_launched && own) {
        DRIVER.clReleaseEvent(own);
    }
    return is_launched;
}

// Returns the number of commands, with the launch. Returns 0, having enqueued none, where there is
// nothing to add or nothing can be added.
static size_t plan_and_run(struct plan *plan)
{
    struct chain *chain = &plan->chain;
    sampler_collect();
    call_is_own = true;
    bool has_plan = make_plan(plan), is_launched = has_plan && run(plan);
    call_is_own = false;
    if (has_plan) {
        chain->sampling->last = chain->last;
        if (settings.is_deep && !settings.timing && is_launched && chain->last)
            progress_watch(chain->last, chain->sampling->tid, chain->sampling->seq);
        chain->sampling->position = ++*plan->position;
        sampler_submit(plan->sampler, chain->sampling, is_launched);
        if (plan->has_unseen_writes)
            sampler_forget(plan->sampler, WRITES_ANYTHING);
    } else {
        free(chain->sampling);
        for (unsigned i = 0; i < feature_count; i++) {
            if (plan->features >> i & 1)
                features[i]->skip(chain->command->call);
        }
    }
    free(chain->arguments);
    return has_plan ? chain->links + !is_launched : 0;
}

__attribute__((noinline)) static bool enqueue_in_chain(struct launch *launch,
                                                       struct kernel_name *name, uint64_t number,
                                                       bool takes_samples)
{
    if (budget_is_paused()) {
        for (unsigned i = 0; i < feature_count; i++) {
            if (features[i]->pause)
                features[i]->pause(launch->command.call);
        }
        return false;
    }
    unsigned chosen = 0;
    for (unsigned i = 0; i < feature_count; i++)
        chosen |= (unsigned)features[i]->wants(launch, name->text, number) << i;
    if (!takes_samples && !chosen)
        return false;
    isolation_set(true);
    command_begin(&launch->command, WRITES_NOTHING);
    uint64_t began = budget_now();
    size_t commands = plan_and_run(&(struct plan){.launch = launch,
                                                  .takes_samples = takes_samples,
                                                  .features = chosen,
                                                  .chain = {.command = &launch->command,
                                                            .kernel = launch->kernel,
                                                            .name = name->text,
                                                            .number = number,
                                                            .moment = TRACE_moment_before}});
    if (takes_samples)
        kernel_name_spend(name, commands, budget_now() - began);
    return commands > 0;
}

// This runs for every launch. By default most get no samples, and leave here.
static bool enqueue_launch(struct launch *launch, struct kernel_name *name, uint64_t number)
{
    bool takes_samples = kernel_name_wants_sample(name, number);
    return (takes_samples || feature_count) &&
           enqueue_in_chain(launch, name, number, takes_samples);
}

static void attach_once(void)
{
    if (hooks.enqueue_launch)
        return;
    hooks.enqueue_launch = enqueue_launch;
    sampler_attach();
    frees_attach();
    waits_attach();
}

void launch_plan_attach(void)
{
    if (settings.sample != SAMPLE_NONE)
        attach_once();
}

void launch_plan_add_feature(const struct launch_feature *feature)
{
    if (feature_count == MAX_FEATURES)
        abort();
    attach_once();
    features[feature_count++] = feature;
}
