// Runs zone_checker.cl, and brings its results to the host.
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

struct zone_checker {
    atomic_size_t holds;
    cl_command_queue queue;
    cl_context context;
    cl_program program; // NULL where it could not be built
    cl_mem results;     // on the device, by slot
    lock_t lock;
    struct sample_pool *pool; // NULL once closed
    struct zone_checker *prev, *next;
};

static unsigned queue_slot;

// The open checkers. Those of a context share a program, which the last one releases.
static lock_t list_lock;
static struct zone_checker *checkers;

static cl_program build(const struct chain *chain)
{
    static const char source[] = {
#include "preload/opencl/guard/zone_checker.cl.h"
#include "preload/opencl/sampling/sampler.h"
        0};
    char options[32];
    snprintf(options, sizeof options, "-w -DZONE_BYTES=%d", ZONE_BYTES);
    return own_program_build(chain->context, chain->device, source, options);
}

static struct zone_checker *open_checker(const struct chain *chain)
{
    struct zone_checker *checker = malloc(sizeof *checker), *other;
    if (!checker)
        return NULL;
    *checker = (struct zone_checker){
        .holds = 1, .queue = chain->command->queue, .context = chain->context};
    lock_take(&list_lock);
    DL_SEARCH_SCALAR(checkers, other, context, chain->context);
    if (other) {
        checker->program = other->program;
        DL_APPEND(checkers, checker);
    }
    lock_drop(&list_lock);
    if (!other) {
        checker->program = build(chain);
        lock_take(&list_lock);
        DL_APPEND(checkers, checker);
        lock_drop(&list_lock);
    }
    checker->results =
        own_buffer_new(chain->context, CL_MEM_READ_WRITE, (MAX_SLOT + 1) * sizeof(struct result));
    checker->pool = sample_pool_open(chain->context, checker->queue, 0);
    return checker;
}

static void close_checker(struct zone_checker *checker, bool is_idle)
{
    struct zone_checker *other;
    lock_take(&list_lock);
    DL_DELETE(checkers, checker);
    DL_SEARCH_SCALAR(checkers, other, program, checker->program);
    lock_drop(&list_lock);
    lock_take(&checker->lock);
    struct sample_pool *pool = checker->pool;
    checker->pool = NULL;
    lock_drop(&checker->lock);

    bool was_own = call_is_own;
    call_is_own = true;
    if (pool)
        sample_pool_close(pool, checker->queue, is_idle);
    own_buffer_release(checker->results);
    if (!other)
        own_program_release(checker->program);
    call_is_own = was_own;
    zone_checker_unref(checker);
}

static void on_release(struct queue *queue)
{
    struct zone_checker *checker = queue->feature_state[queue_slot];
    if (checker)
        close_checker(checker, sampler_ended_idle(queue));
}

void zone_checker_attach(void)
{
    queue_slot = queues_reserve_slot();
    HOOKS_ADD(queue_released, on_release);
}

// Gives the queue `offered` if it has no checker yet.
static struct zone_checker *hold(cl_command_queue handle, struct zone_checker *offered)
{
    struct queue *queue = queues_lock(handle);
    if (!queue)
        return NULL;
    if (!queue->feature_state[queue_slot])
        queue->feature_state[queue_slot] = offered;
    struct zone_checker *checker = queue->feature_state[queue_slot];
    if (checker)
        checker->holds++;
    registry_unlock(&queue->object);
    return checker;
}

struct zone_checker *zone_checker_ref(const struct chain *chain)
{
    struct zone_checker *checker = hold(chain->command->queue, NULL);
    if (checker)
        return checker;
    struct zone_checker *opened = open_checker(chain);
    checker = hold(chain->command->queue, opened);
    if (opened && opened != checker)
        close_checker(opened, false);
    return checker;
}

void zone_checker_unref(struct zone_checker *checker)
{
    if (checker && --checker->holds == 0)
        free(checker);
}

// A kernel of its own each time, as threads may share a queue but not a kernel's arguments.
static bool run(const struct zone_checker *checker, struct chain *chain,
                const struct padded_view *view, slot_t slot)
{
    cl_kernel kernel = checker->program && checker->results && checker->pool
                           ? DRIVER.clCreateKernel(checker->program, "ldchecker_zones", NULL)
                           : NULL;
    if (!kernel)
        return false;
    cl_ulong size = view->size;
    size_t group = GROUP;
#define SET(index, value) \
    (DRIVER.clSetKernelArg(kernel, index, sizeof(value), &(value)) == CL_SUCCESS)
    bool is_enqueued =
        (view->set_pointer ? view->set_pointer(kernel, 0, view->padded) == CL_SUCCESS
                           : SET(0, view->padded)) &&
        SET(1, size) && SET(2, view->pattern) && SET(3, checker->results) && SET(4, slot) &&
        CHAIN_ENQUEUE(chain, clEnqueueNDRangeKernel, kernel, 1, NULL, &group, &group);
#undef SET
    DRIVER.clReleaseKernel(kernel);
    return is_enqueued;
}

bool zone_checker_fill(struct zone_checker *checker, struct chain *chain,
                       const struct padded_view *view)
{
    return run(checker, chain, view, NO_SLOT);
}

slot_t zone_checker_check(struct zone_checker *checker, struct chain *chain,
                          const struct padded_view *view)
{
    lock_take(&checker->lock);
    slot_t slot = sample_pool_take(checker->pool);
    lock_drop(&checker->lock);
    if (slot == NO_SLOT || slot > MAX_SLOT || !run(checker, chain, view, slot)) {
        zone_checker_free_slot(checker, slot);
        return NO_SLOT;
    }
    // Where the read is refused the slot stays taken, as the kernel may yet write it.
    return CHAIN_ENQUEUE(chain, clEnqueueReadBuffer, checker->results, CL_FALSE,
                         slot * sizeof(struct result), sizeof(struct result),
                         sample_pool_words(checker->pool, slot))
               ? slot
               : NO_SLOT;
}

static int64_t place_of(cl_uint byte, const struct padded_view *view)
{
    return (int64_t)byte - ZONE_BYTES + (byte < ZONE_BYTES ? 0 : (int64_t)view->size) -
           (int64_t)view->origin;
}

bool zone_checker_read(const struct zone_checker *checker, slot_t slot,
                       const struct padded_view *view, int64_t *first, int64_t *last)
{
    struct result result;
    memcpy(&result, sample_pool_words(checker->pool, slot), sizeof result);
    if (result.first > result.last)
        return false;
    *first = place_of(result.first, view);
    *last = place_of(result.last, view);
    return true;
}

void zone_checker_free_slot(struct zone_checker *checker, slot_t slot)
{
    lock_take(&checker->lock);
    if (checker->pool)
        sample_pool_unref(checker->pool, slot);
    lock_drop(&checker->lock);
}
