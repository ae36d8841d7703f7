// Runs inspector.cl, and brings its results to the host.
#include "preload/opencl/guard/zone_checker.h"

#include "preload/opencl/calls/own_objects.h"
#include "preload/opencl/calls/queues.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum { MAX_SLOT = 1 << 16, GROUP = 32 };

struct result {
    cl_uint first, last;
};

struct inspector {
    atomic_size_t holds;
    cl_command_queue queue;
    cl_context context;
    cl_program program; // NULL where it could not be built
    cl_mem results;     // on the device, by slot
    lock_t lock;
    struct sample_pool *pool; // NULL once closed
    struct inspector *prev, *next;
};

// The open inspectors. Those of a context share a program, which the last one releases.
static lock_t list_lock;
static struct inspector *inspectors;

static cl_program build(const struct chain *chain)
{
    static const char source[] = {
#include "preload/opencl/guard/zone_checker.cl.h"
        0};
    char options[32];
    snprintf(options, sizeof options, "-w -DZONE_BYTES=%d", ZONE_BYTES);
    return own_program_build(chain->context, chain->device, source, options);
}

static struct inspector *inspector_open(const struct chain *chain)
{
    struct inspector *inspector = malloc(sizeof *inspector), *other;
    if (!inspector)
        return NULL;
    *inspector =
        (struct inspector){.holds = 1, .queue = chain->command->queue, .context = chain->context};
    lock_take(&list_lock);
    DL_SEARCH_SCALAR(inspectors, other, context, chain->context);
    if (other) {
        inspector->program = other->program;
        DL_APPEND(inspectors, inspector);
    }
    lock_drop(&list_lock);
    if (!other) {
        inspector->program = build(chain);
        lock_take(&list_lock);
        DL_APPEND(inspectors, inspector);
        lock_drop(&list_lock);
    }
    inspector->results =
        own_buffer_new(chain->context, CL_MEM_READ_WRITE, (MAX_SLOT + 1) * sizeof(struct result));
    inspector->pool = sample_pool_open(chain->context, inspector->queue, 0);
    return inspector;
}

void inspector_close(struct inspector *inspector)
{
    struct inspector *other;
    lock_take(&list_lock);
    DL_DELETE(inspectors, inspector);
    DL_SEARCH_SCALAR(inspectors, other, program, inspector->program);
    lock_drop(&list_lock);
    lock_take(&inspector->lock);
    struct sample_pool *pool = inspector->pool;
    inspector->pool = NULL;
    lock_drop(&inspector->lock);

    bool was_own = call_is_own;
    call_is_own = true;
    if (pool)
        sample_pool_close(pool, inspector->queue);
    own_buffer_release(inspector->results);
    if (!other)
        own_program_release(inspector->program);
    call_is_own = was_own;
    inspector_drop(inspector);
}

// Gives the queue `offered` if it has no inspector yet.
static struct inspector *hold(cl_command_queue handle, struct inspector *offered)
{
    struct queue *queue = queues_lock(handle);
    if (!queue)
        return NULL;
    if (!queue->inspector)
        queue->inspector = offered;
    struct inspector *inspector = queue->inspector;
    if (inspector)
        inspector->holds++;
    registry_unlock(&queue->object);
    return inspector;
}

struct inspector *inspector_hold(const struct chain *chain)
{
    struct inspector *inspector = hold(chain->command->queue, NULL);
    if (inspector)
        return inspector;
    struct inspector *opened = inspector_open(chain);
    inspector = hold(chain->command->queue, opened);
    if (opened && opened != inspector)
        inspector_close(opened);
    return inspector;
}

void inspector_drop(struct inspector *inspector)
{
    if (inspector && --inspector->holds == 0)
        free(inspector);
}

// A kernel of its own each time, as threads may share a queue but not a kernel's arguments.
static bool run(const struct inspector *inspector, struct chain *chain, const struct view *view,
                slot_t slot)
{
    cl_kernel kernel = inspector->program && inspector->results && inspector->pool
                           ? DRIVER.clCreateKernel(inspector->program, "inspect", NULL)
                           : NULL;
    if (!kernel)
        return false;
    cl_ulong size = view->size;
    size_t group = GROUP;
#define SET(index, value) \
    (DRIVER.clSetKernelArg(kernel, index, sizeof(value), &(value)) == CL_SUCCESS)
    bool is_enqueued =
        SET(0, view->padded) && SET(1, size) && SET(2, view->paint) && SET(3, inspector->results) &&
        SET(4, slot) &&
        CHAIN_ENQUEUE(chain, clEnqueueNDRangeKernel, kernel, 1, NULL, &group, &group);
#undef SET
    DRIVER.clReleaseKernel(kernel);
    return is_enqueued;
}

bool inspector_paint(struct inspector *inspector, struct chain *chain, const struct view *view)
{
    return run(inspector, chain, view, NO_SLOT);
}

slot_t inspector_check(struct inspector *inspector, struct chain *chain, const struct view *view)
{
    lock_take(&inspector->lock);
    slot_t slot = sample_pool_take(inspector->pool);
    lock_drop(&inspector->lock);
    if (slot == NO_SLOT || slot > MAX_SLOT || !run(inspector, chain, view, slot)) {
        inspector_free_slot(inspector, slot);
        return NO_SLOT;
    }
    // Where the read is refused the slot stays taken, as the kernel may yet write it.
    return CHAIN_ENQUEUE(chain, clEnqueueReadBuffer, inspector->results, CL_FALSE,
                         slot * sizeof(struct result), sizeof(struct result),
                         sample_pool_words(inspector->pool, slot))
               ? slot
               : NO_SLOT;
}

static int64_t place_of(cl_uint byte, const struct view *view)
{
    return (int64_t)byte - ZONE_BYTES + (byte < ZONE_BYTES ? 0 : (int64_t)view->size) -
           (int64_t)view->origin;
}

bool inspector_read(const struct inspector *inspector, slot_t slot, const struct view *view,
                    int64_t *first, int64_t *last)
{
    struct result result;
    memcpy(&result, sample_pool_words(inspector->pool, slot), sizeof result);
    if (result.first > result.last)
        return false;
    *first = place_of(result.first, view);
    *last = place_of(result.last, view);
    return true;
}

void inspector_free_slot(struct inspector *inspector, slot_t slot)
{
    lock_take(&inspector->lock);
    if (inspector->pool)
        sample_pool_unref(inspector->pool, slot);
    lock_drop(&inspector->lock);
}
