// Chooses what to read around a launch, and chains the reads and the launch.
#include "preload/opencl/probes.h"

#include "preload/opencl/kernels.h"
#include "preload/opencl/maps.h"
#include "preload/opencl/routes.h"
#include "preload/opencl/svm.h"
#include "preload/peek.h"

#include <stdlib.h>

struct chain {
    const struct command *command;
    struct sampler *sampler;
    cl_context context;
    bool in_order;
    uint64_t foreign_proofs;
    bool has_unseen_writes; // the kernel may write a buffer that has no probe
    size_t reads;
    cl_event last; // on an out-of-order queue, of the latest link
};

// The arguments that may be memory: the shim knows no types. Their probes are not filled in yet.
static struct sampling *list_candidates(cl_kernel handle, struct chain *chain)
{
    struct kernel *kernel = kernels_lock(handle);
    if (!kernel)
        return NULL;
    struct sampling *sampling =
        calloc(1, sizeof *sampling + kernel->argument_count * sizeof *sampling->probes);
    for (uint32_t i = 0; sampling && i < kernel->argument_count; i++) {
        const struct argument *argument = &kernel->arguments[i];
        bool is_svm = argument->kind == TRACE_argument_svm;
        chain->has_unseen_writes |= argument->kind == TRACE_argument_unknown;
        if (is_svm || (argument->kind == TRACE_argument_bytes && argument->serial))
            sampling->probes[sampling->count++] =
                (struct probe){.argument = i,
                               .handle = (const void *)argument->words[0],
                               .kind = is_svm ? TRACE_memory_svm : TRACE_memory_buffer,
                               .serial = argument->serial};
    }
    registry_unlock(&kernel->object);
    return sampling;
}

// Returns false where the argument is no memory that may be read.
static bool aim(struct probe *probe, struct chain *chain)
{
    struct memory memory;
    bool is_svm = probe->kind == TRACE_memory_svm;
    if (is_svm ? !svm_find(probe->handle, &memory)
               : !memory_find(probe->handle, &memory) || memory.object.serial != probe->serial)
        return false;
    if (memory.foreign || memory.context != chain->context ||
        memory.flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) ||
        maps_has_writer(memory.number)) {
        chain->has_unseen_writes = true;
        return false;
    }
    probe->kind = memory.kind;
    probe->number = memory.number;
    probe->is_stable = chain->in_order && !memory.host;
    probe->bytes =
        peek_sample_size(memory.size - (is_svm ? WORD(probe->handle) - WORD(memory.host) : 0));
    size_t element = memory.image[IMAGE_ELEMENT_SIZE], width = memory.image[IMAGE_WIDTH];
    if (memory.kind == TRACE_memory_image) {
        probe->pixels = element && probe->bytes / element < width ? probe->bytes / element : width;
        probe->bytes = probe->pixels * element;
    }
    chain->has_unseen_writes |= probe->bytes == 0;
    return probe->bytes > 0;
}

static bool find_queue(struct chain *chain)
{
    struct queue *queue = queues_lock(chain->command->queue);
    if (!queue)
        return false;
    chain->sampler = queue->sampler;
    chain->context = queue->context;
    chain->in_order = queue_is_in_order(queue);
    chain->foreign_proofs = queue_foreign_proofs(queue);
    registry_unlock(&queue->object);
    return true;
}

static bool open_sampler(struct chain *chain)
{
    struct sampler *opened = sampler_open(chain->context, chain->command->queue);
    struct queue *queue = opened ? queues_lock(chain->command->queue) : NULL;
    if (queue) {
        if (!queue->sampler) // or another thread was quicker
            queue->sampler = opened;
        chain->sampler = queue->sampler;
        registry_unlock(&queue->object);
    }
    if (opened && opened != chain->sampler)
        sampler_close(opened);
    return chain->sampler != NULL;
}

static struct sampling *plan(struct chain *chain, cl_kernel kernel)
{
    struct sampling *sampling = find_queue(chain) ? list_candidates(kernel, chain) : NULL;
    if (!sampling)
        return NULL;
    size_t candidates = sampling->count;
    sampling->count = 0;
    for (size_t i = 0; i < candidates; i++) {
        if (aim(&sampling->probes[i], chain))
            sampling->probes[sampling->count++] = sampling->probes[i];
    }
    sampling->tid = recorder_thread()->writer.tid;
    sampling->seq = chain->command->call->seq;
    if (sampling->count && (chain->sampler || open_sampler(chain)) &&
        sampler_plan(chain->sampler, sampling, chain->foreign_proofs))
        return sampling;
    free(sampling);
    return NULL;
}

static cl_int enqueue_read(const struct chain *chain, const struct probe *probe, void *to,
                           ENQUEUE_PARAMETERS)
{
    cl_command_queue queue = chain->command->queue;
    cl_mem memory = (cl_mem)probe->handle;
    if (probe->kind == TRACE_memory_svm)
        return DRIVER.clEnqueueSVMMemcpy(queue, CL_FALSE, to, probe->handle, probe->bytes,
                                         ENQUEUE_ARGUMENTS);
    if (probe->kind == TRACE_memory_image)
        return DRIVER.clEnqueueReadImage(queue, memory, CL_FALSE, (size_t[]){0, 0, 0},
                                         (size_t[]){probe->pixels, 1, 1}, 0, 0, to,
                                         ENQUEUE_ARGUMENTS);
    return DRIVER.clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, probe->bytes, to,
                                      ENQUEUE_ARGUMENTS);
}

// A link waits for the one before it, and the first for what the program's launch waits for.
static struct trace_list waits_of_next_link(const struct chain *chain)
{
    if (chain->last && !chain->in_order)
        return (struct trace_list){&chain->last, 1};
    return (struct trace_list){chain->command->waits, chain->command->wait_count};
}

static void extend(struct chain *chain, cl_event event)
{
    if (chain->last)
        DRIVER.clReleaseEvent(chain->last);
    chain->last = event;
}

static void read_all(struct chain *chain, struct sampling *sampling, enum trace_moment_kind moment)
{
    for (size_t i = 0; i < sampling->count; i++) {
        struct probe *probe = &sampling->probes[i];
        if (!probe->needs_read[moment])
            continue;
        // An event costs as much again as the read, so an in-order queue gets one only at the end.
        bool has_event =
            !chain->in_order || (moment == TRACE_moment_after && i + 1 == sampling->count);
        struct trace_list waits = chain->in_order && moment == TRACE_moment_after
                                      ? (struct trace_list){0}
                                      : waits_of_next_link(chain);
        cl_event event = NULL;
        if (enqueue_read(chain, probe, sampler_words(chain->sampler, probe->slots[moment]),
                         waits.count, waits.items, has_event ? &event : NULL) != CL_SUCCESS)
            continue;
        probe->needs_read[moment] = false;
        chain->reads++;
        if (has_event)
            extend(chain, event);
    }
}

size_t probes_launch(struct command *command, cl_kernel kernel, launcher *enqueue,
                     const void *launch)
{
    struct chain chain = {.command = command};
    sampler_harvest();
    call_is_own = true;
    struct sampling *sampling = plan(&chain, kernel);
    if (sampling)
        read_all(&chain, sampling, TRACE_moment_before);
    call_is_own = false;
    if (!sampling)
        return 0;

    cl_event own = NULL;
    struct trace_list waits = waits_of_next_link(&chain);
    bool is_launched = enqueue(launch, waits.count, waits.items,
                               command->event || !chain.in_order ? &own : NULL) == CL_SUCCESS;
    call_is_own = true;
    if (is_launched && !chain.in_order) {
        DRIVER.clRetainEvent(own);
        extend(&chain, own);
    }
    if (is_launched)
        read_all(&chain, sampling, TRACE_moment_after);
    if (!chain.last && chain.reads)
        DRIVER.clEnqueueMarkerWithWaitList(command->queue, 0, NULL, &chain.last);

    if (is_launched && command->event && chain.last && chain.last != own) {
        DRIVER.clRetainEvent(chain.last);
        *command->event = chain.last;
        command->original = own;
    } else if (is_launched && command->event) {
        *command->event = own;
    } else if (is_launched && own) {
        DRIVER.clReleaseEvent(own);
    }
    call_is_own = false;

    sampling->last = chain.last;
    sampler_submit(chain.sampler, sampling, is_launched);
    if (chain.has_unseen_writes)
        sampler_forget(chain.sampler, WRITES_ANYTHING);
    return chain.reads + 1;
}
