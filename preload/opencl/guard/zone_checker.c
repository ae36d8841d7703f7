// Runs zone_checker.cl, and brings its results to the host.
#include "preload/opencl/guard/zone_checker.h"

#include "preload/opencl/calls/own_objects.h"
#include "preload/opencl/calls/queues.h"
#include "preload/opencl/sampling/sampler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

enum { MAX_SLOT = 1 << 16, LARGEST_GROUP = 256 };

struct result {
    cl_ushort first, last;
};

typedef struct result batch_results[ZONE_BATCH];

struct zone_checker {
    atomic_size_t holds;
    cl_command_queue queue;
    cl_context context;
    cl_program program; // NULL where it could not be built
    cl_mem results;     // on the device, by slot
    // Threads may share a queue but not a kernel's arguments. So one takes this kernel away while
    // it uses it, and another that finds none makes its own.
    _Atomic(cl_kernel) spare;
    size_t group;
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
        0};
    char options[32];
    snprintf(options, sizeof options, "-w -DZONE_BYTES=%d", ZONE_BYTES);
    return own_program_build(chain->context, chain->device, source, options);
}

static cl_kernel new_kernel(const struct zone_checker *checker)
{
    return checker->program ? DRIVER.clCreateKernel(checker->program, "ldchecker_zones", NULL)
                            : NULL;
}

// A processor is quickest where one work-item runs through the zones.
static size_t choose_group(cl_kernel kernel, cl_device_id device)
{
    cl_device_type type = 0;
    size_t largest = 1;
    DRIVER.clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    if (kernel && !(type & CL_DEVICE_TYPE_CPU))
        DRIVER.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest,
                                        &largest, NULL);
    return MIN(largest, LARGEST_GROUP);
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
    checker->spare = new_kernel(checker);
    checker->group = choose_group(checker->spare, chain->device);
    checker->results =
        own_buffer_new(chain->context, CL_MEM_READ_WRITE, (MAX_SLOT + 1) * sizeof(batch_results));
    size_t lacking = sizeof(batch_results) - MIN(settings.sample_bytes, sizeof(batch_results));
    checker->pool = sample_pool_open(chain->context, checker->queue, lacking);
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
    cl_kernel kernel = atomic_exchange(&checker->spare, NULL);
    if (kernel)
        DRIVER.clReleaseKernel(kernel);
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

#define SET(index, value) \
    (DRIVER.clSetKernelArg(kernel, index, sizeof(value), &(value)) == CL_SUCCESS)

// The parameters that have no buffer of their own get the first one.
static bool set_buffers(cl_kernel kernel, const struct padded_view *views, size_t count)
{
    cl_ulong8 sizes = {0};
    cl_ulong patterns = 0;
    for (cl_uint i = 0; i < ZONE_BATCH; i++) {
        const struct padded_view *view = &views[i < count ? i : 0];
        sizes.s[i] = view->size;
        patterns |= (cl_ulong)view->pattern << 8 * i;
        if (view->set_pointer ? view->set_pointer(kernel, i, view->padded) != CL_SUCCESS
                              : !SET(i, view->padded))
            return false;
    }
    return SET(ZONE_BATCH, sizes) && SET(ZONE_BATCH + 1, patterns);
}

static bool run(struct zone_checker *checker, struct chain *chain, const struct padded_view *views,
                size_t count, slot_t slot)
{
    if (!checker->results || !checker->pool)
        return false;
    cl_kernel kernel = atomic_exchange(&checker->spare, NULL);
    if (!kernel && !(kernel = new_kernel(checker)))
        return false;
    size_t items = count * checker->group;
    bool is_enqueued =
        set_buffers(kernel, views, count) && SET(ZONE_BATCH + 2, checker->results) &&
        SET(ZONE_BATCH + 3, slot) &&
        CHAIN_ENQUEUE(chain, clEnqueueNDRangeKernel, kernel, 1, NULL, &items, &checker->group);
    if ((kernel = atomic_exchange(&checker->spare, kernel)))
        DRIVER.clReleaseKernel(kernel);
    return is_enqueued;
}

bool zone_checker_fill(struct zone_checker *checker, struct chain *chain,
                       const struct padded_view *views, size_t count)
{
    return run(checker, chain, views, count, NO_SLOT);
}

slot_t zone_checker_check(struct zone_checker *checker, struct chain *chain,
                          const struct padded_view *views, size_t count, bool needs_event)
{
    lock_take(&checker->lock);
    slot_t slot = sample_pool_take(checker->pool);
    lock_drop(&checker->lock);
    if (slot == NO_SLOT || slot > MAX_SLOT || !run(checker, chain, views, count, slot)) {
        zone_checker_free_slot(checker, slot);
        return NO_SLOT;
    }
    chain_prepare(chain, needs_event);
    cl_int status = DRIVER.clEnqueueReadBuffer(
        chain->command->queue, checker->results, CL_FALSE, slot * sizeof(batch_results),
        count * sizeof(struct result), sample_pool_words(checker->pool, slot), CHAIN_LINK(chain));
    // Where the read is refused the slot stays taken, as the kernel may yet write it.
    return chain_extend(chain, status) ? slot : NO_SLOT;
}

static int64_t place_of(cl_uint byte, const struct padded_view *view)
{
    return (int64_t)byte - ZONE_BYTES + (byte < ZONE_BYTES ? 0 : (int64_t)view->size) -
           (int64_t)view->origin;
}

bool zone_checker_read(const struct zone_checker *checker, slot_t slot,
                       const struct padded_view *views, size_t index, int64_t *first, int64_t *last)
{
    const struct padded_view *view = &views[index];
    struct result result;
    memcpy(&result, (char *)sample_pool_words(checker->pool, slot) + index * sizeof result,
           sizeof result);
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
