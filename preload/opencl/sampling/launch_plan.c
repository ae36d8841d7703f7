// Chooses what to read around a launch, and chains the reads and the launch.
#include "preload/opencl/sampling/launch_plan.h"

#include "preload/core/peek.h"
#include "preload/core/settings.h"
#include "preload/opencl/calls/events.h"
#include "preload/opencl/calls/kernels.h"
#include "preload/opencl/calls/maps.h"
#include "preload/opencl/calls/svm.h"
#include "preload/opencl/guard/guard.h"
#include "preload/opencl/sampling/captures.h"

#include <stdlib.h>

static const struct rider *const riders[] = {&guards_rider, &captures_rider};

struct plan {
    struct chain chain;
    const struct probed_launch *launch;
    struct sampler *sampler;
    uint64_t foreign_proofs;
    const struct writers *writers;
    _Atomic uint64_t *transfers;
    bool has_unseen_writes; // the kernel may write a buffer that has no probe
};

unsigned probes_choose_riders(const char *kernel, uint64_t number)
{
    unsigned chosen = 0;
    for (unsigned i = 0; i < LENGTH(riders); i++)
        chosen |= (unsigned)riders[i]->wants(kernel, number) << i;
    return chosen;
}

static bool samples_every_launch(void)
{
    return settings.sample == SAMPLE_ALL || settings.sample == SAMPLE_FULL;
}

// The arguments that may be memory: the shim knows no types.
static void list_candidates(struct plan *plan)
{
    struct chain *chain = &plan->chain;
    struct kernel *kernel = kernels_lock(chain->kernel);
    if (!kernel)
        return;
    chain->bound = malloc((kernel->argument_count + 1) * sizeof *chain->bound);
    for (uint32_t i = 0; chain->bound && i < kernel->argument_count; i++) {
        const struct argument *argument = &kernel->arguments[i];
        bool is_svm = argument->kind == TRACE_argument_svm;
        plan->has_unseen_writes |= argument->kind == TRACE_argument_unknown;
        if (is_svm || (argument->kind == TRACE_argument_bytes && argument->serial))
            chain->bound[chain->bound_count++] = (struct bound){
                .argument = i,
                .handle = (const void *)argument->words[0],
                .is_constant = samples_every_launch() && kernels_has_constant(kernel, i),
                .memory.kind = is_svm ? TRACE_memory_svm : TRACE_memory_buffer,
                .memory.object.serial = argument->serial};
    }
    registry_unlock(&kernel->object);
}

// Returns false where the candidate is no memory of this context.
static bool resolve(struct bound *bound, struct plan *plan)
{
    struct memory *memory = &bound->memory;
    uint64_t serial = memory->object.serial;
    bool is_svm = memory->kind == TRACE_memory_svm;
    if (is_svm ? !svm_find(bound->handle, memory)
               : !memory_find(bound->handle, memory) || memory->object.serial != serial)
        return false;
    bound->bytes = memory->size - (is_svm ? WORD(bound->handle) - WORD(memory->host) : 0);
    bound->is_off_limits = memory->foreign || maps_has_writer(memory->number);
    plan->has_unseen_writes |= memory->context != plan->chain.context;
    return memory->context == plan->chain.context;
}

// Returns false where nothing of the argument may be read.
static bool aim(struct probe *probe, const struct bound *bound, const struct chain *chain)
{
    const struct memory *memory = &bound->memory;
    *probe = (struct probe){.bound = bound,
                            .argument = bound->argument,
                            .handle = bound->handle,
                            .serial = memory->object.serial,
                            .number = memory->number,
                            .is_stable = chain->in_order && !memory->host};
    if (!(memory->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)))
        probe->bytes = peek_sample_size(bound->bytes);
    size_t element = memory->image[IMAGE_ELEMENT_SIZE], width = memory->image[IMAGE_WIDTH];
    if (memory->kind == TRACE_memory_image) {
        probe->pixels = element && probe->bytes / element < width ? probe->bytes / element : width;
        probe->bytes = probe->pixels * element;
    }
    return (probe->bytes > 0 || settings.sample == SAMPLE_FULL) && !bound->is_off_limits;
}

static void mark_constants(const struct chain *chain)
{
    struct sampling *sampling = chain->sampling;
    for (size_t i = 0; i < sampling->count; i++)
        sampling->probes[i].is_constant = true;
    for (size_t i = 0; i < chain->bound_count; i++) {
        // Samples must show what a kernel does to a read-only buffer.
        bool is_read_only =
            settings.sample == SAMPLE_FULL && chain->bound[i].memory.flags & CL_MEM_READ_ONLY;
        bool may_write = !chain->bound[i].is_constant && !is_read_only;
        for (size_t j = 0; may_write && j < sampling->count; j++)
            sampling->probes[j].is_constant &=
                sampling->probes[j].number != chain->bound[i].memory.number;
    }
}

static bool find_queue(struct plan *plan)
{
    struct queue *queue = queues_lock(plan->chain.command->queue);
    if (!queue)
        return false;
    plan->sampler = queue->sampler;
    plan->chain.context = queue->context;
    plan->chain.device = queue->device;
    plan->chain.in_order = queue_is_in_order(queue);
    plan->foreign_proofs = queue_foreign_proofs(queue);
    plan->transfers = &queue->transfers;
    plan->writers = &queue->writers;
    registry_unlock(&queue->object);
    return true;
}

static bool open_sampler(struct plan *plan)
{
    cl_command_queue handle = plan->chain.command->queue;
    struct sampler *opened = sampler_open(plan->chain.context, plan->chain.device, handle);
    struct queue *queue = opened ? queues_lock(handle) : NULL;
    if (queue) {
        if (!queue->sampler) // or another thread was quicker
            queue->sampler = opened;
        plan->sampler = queue->sampler;
        registry_unlock(&queue->object);
    }
    if (opened && opened != plan->sampler)
        sampler_close(opened);
    return plan->sampler != NULL;
}

static bool make_plan(struct plan *plan)
{
    struct chain *chain = &plan->chain;
    // Reads that are cancelled along with the launch crash PoCL, and elsewhere the last of them
    // need not fail as the launch does.
    if (events_may_cancel() || !find_queue(plan))
        return false;
    list_candidates(plan);
    size_t candidates = chain->bound_count;
    struct sampling *sampling = chain->sampling =
        chain->bound ? calloc(1, sizeof *sampling + candidates * sizeof *sampling->probes) : NULL;
    if (!sampling)
        return false;
    chain->bound_count = 0;
    for (size_t i = 0; i < candidates; i++) {
        if (!resolve(&chain->bound[i], plan))
            continue;
        struct bound *bound = &chain->bound[chain->bound_count++];
        *bound = chain->bound[i];
        if (plan->launch->takes_samples && aim(&sampling->probes[sampling->count], bound, chain))
            sampling->count++;
    }
    sampling->tid = recorder_thread()->writer.tid;
    sampling->seq = chain->command->call->seq;
    sampling->command = chain->command;
    sampling->writers = plan->writers;
    sampling->has_riders = plan->launch->riders;
    if (!sampling_has_work(sampling) || !(plan->sampler || open_sampler(plan)))
        return false;
    if (samples_every_launch() && !plan->has_unseen_writes)
        mark_constants(chain);
    sampling->is_open = samples_every_launch() && chain->in_order &&
                        chain->number > ALWAYS_SAMPLED && !sampling->has_riders &&
                        !command_is_linked(chain->command);
    sampler_plan(plan->sampler, sampling, plan->foreign_proofs);
    plan->has_unseen_writes |= sampling->count < chain->bound_count;
    return sampling_has_work(sampling);
}

static void add_links(struct plan *plan)
{
    struct chain *chain = &plan->chain;
    for (unsigned i = 0; i < LENGTH(riders); i++) {
        if (plan->launch->riders >> i & 1)
            riders[i]->ride(chain);
    }
    sampler_read(plan->sampler, chain);
}

// Returns whether the driver took the launch.
static bool run(struct plan *plan)
{
    struct chain *chain = &plan->chain;
    struct command *command = plan->launch->command;
    add_links(plan);
    cl_event own = NULL;
    chain_prepare(chain, false);
    call_is_own = false;
    bool is_launched =
        plan->launch->enqueue(plan->launch->data, chain->next.waits.count, chain->next.waits.items,
                              command->event || !chain->in_order ? &own : NULL) == CL_SUCCESS;
    call_is_own = true;
    chain->moment = TRACE_moment_after;
    if (is_launched) {
        if (!chain->in_order)
            DRIVER.clRetainEvent(chain->next.event = own);
        chain_extend(chain, CL_SUCCESS);
        add_links(plan);
    }
    if (!chain->last && !chain->sampling->is_open)
        DRIVER.clEnqueueMarkerWithWaitList(command->queue, 0, NULL, &chain->last);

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

size_t probes_launch(const struct probed_launch *launch)
{
    struct plan plan = {.launch = launch,
                        .chain = {.command = launch->command,
                                  .kernel = launch->kernel,
                                  .name = launch->name,
                                  .number = launch->number,
                                  .moment = TRACE_moment_before}};
    sampler_harvest();
    call_is_own = true;
    bool has_plan = make_plan(&plan), is_launched = has_plan && run(&plan);
    call_is_own = false;
    if (has_plan) {
        plan.chain.sampling->last = plan.chain.last;
        plan.chain.sampling->position = ++*plan.transfers;
        sampler_submit(plan.sampler, plan.chain.sampling, is_launched);
        if (plan.has_unseen_writes)
            sampler_forget(plan.sampler, WRITES_ANYTHING);
    } else {
        free(plan.chain.sampling);
        for (unsigned i = 0; i < LENGTH(riders); i++) {
            if (launch->riders >> i & 1)
                riders[i]->miss(launch->command->call);
        }
    }
    free(plan.chain.bound);
    return has_plan ? plan.chain.links + !is_launched : 0;
}
