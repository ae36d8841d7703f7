// One mapped buffer for each sampled queue, cut into slots.
#include "preload/opencl/sampling/sample_pool.h"

#include "preload/core/budget.h"
#include "preload/core/peek.h"
#include "preload/core/settings.h"
#include "preload/opencl/calls/own_objects.h"
#include "preload/opencl/driver.h"

#include <stdlib.h>
#include <unistd.h>

enum { POOL_BYTES = 2 << 20, MAX_SLOTS = 1 << 16 };

struct sample_pool {
    cl_mem buffer;
    uint64_t *words;
    size_t slot_words;
    slot_t capacity, used, first_free;
    struct slot {
        slot_t next_free;
        uint32_t references; // each launch in flight may hold two of a const argument's
        bool is_ready;
    } slots[];
};

struct sample_pool *sample_pool_open(cl_context context, cl_command_queue queue, size_t extra_bytes)
{
    size_t sample_words = WORDS_FOR(settings.sample_bytes),
           samples = POOL_BYTES / (8 * sample_words);
    size_t capacity = samples < MAX_SLOTS ? samples : MAX_SLOTS;
    size_t slot_words = sample_words + WORDS_FOR(extra_bytes), slot_bytes = 8 * slot_words;
    struct sample_pool *pool = calloc(1, sizeof *pool + capacity * sizeof *pool->slots);
    if (!pool)
        return NULL;
    pool->buffer = own_buffer_new(context, CL_MEM_ALLOC_HOST_PTR, capacity * slot_bytes);
    // This map is not waited for. It copies nothing, so no harm is done if a read into the memory
    // runs first.
    if (pool->buffer)
        pool->words =
            DRIVER.clEnqueueMapBuffer(queue, pool->buffer, CL_FALSE, CL_MAP_WRITE_INVALIDATE_REGION,
                                      0, capacity * slot_bytes, 0, NULL, NULL, NULL);
    if (!pool->words) {
        own_buffer_release(pool->buffer);
        free(pool);
        return NULL;
    }
    pool->slot_words = slot_words;
    pool->capacity = (slot_t)capacity;
    return pool;
}

// The wait has a limit, as a driver's threads may all be running a kernel that waits for the host.
static void await_briefly(cl_command_queue queue, cl_event event)
{
    enum { MOST_NANOSECONDS = 200000000, NAP_MICROSECONDS = 50 };
    DRIVER.clFlush(queue);
    cl_int status = CL_COMPLETE;
    for (uint64_t end = budget_now() + MOST_NANOSECONDS;
         !DRIVER.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                                NULL) &&
         status > CL_COMPLETE && budget_now() < end;)
        usleep(NAP_MICROSECONDS);
}

// Intel's runtime can hang where an out-of-order queue is released with a command still in it, and
// crash where an unmap ends while the program exits. So the pool is unmapped on another queue,
// which has nothing to wait for.
static bool unmap_apart(const struct sample_pool *pool, cl_command_queue queue)
{
    cl_context context = NULL;
    cl_device_id device = NULL;
    cl_event unmap;
    DRIVER.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    DRIVER.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    cl_command_queue own = DRIVER.clCreateCommandQueue(context, device, 0, NULL);
    if (!own)
        return false;
    if (DRIVER.clEnqueueUnmapMemObject(own, pool->buffer, pool->words, 0, NULL, &unmap) ==
        CL_SUCCESS) {
        await_briefly(own, unmap);
        DRIVER.clReleaseEvent(unmap);
    }
    DRIVER.clReleaseCommandQueue(own);
    return true;
}

// The driver keeps the memory until the unmap, which comes after all reads.
void sample_pool_close(struct sample_pool *pool, cl_command_queue queue, bool is_idle)
{
    cl_event reads;
    if (is_idle && unmap_apart(pool, queue)) {
        own_buffer_release(pool->buffer);
    } else if (DRIVER.clEnqueueMarkerWithWaitList(queue, 0, NULL, &reads) == CL_SUCCESS) {
        if (DRIVER.clEnqueueUnmapMemObject(queue, pool->buffer, pool->words, 1, &reads, NULL) ==
            CL_SUCCESS)
            own_buffer_release(pool->buffer);
        DRIVER.clReleaseEvent(reads);
    }
    free(pool);
}

slot_t sample_pool_take(struct sample_pool *pool)
{
    slot_t slot = pool->first_free;
    if (slot != NO_SLOT)
        pool->first_free = pool->slots[slot - 1].next_free;
    else if (pool->used < pool->capacity)
        slot = ++pool->used;
    else
        return NO_SLOT;
    pool->slots[slot - 1] = (struct slot){.references = 1};
    return slot;
}

slot_t sample_pool_ref(struct sample_pool *pool, slot_t slot)
{
    pool->slots[slot - 1].references++;
    return slot;
}

void sample_pool_unref(struct sample_pool *pool, slot_t slot)
{
    if (slot != NO_SLOT && --pool->slots[slot - 1].references == 0) {
        pool->slots[slot - 1].next_free = pool->first_free;
        pool->first_free = slot;
    }
}

uint64_t *sample_pool_words(const struct sample_pool *pool, slot_t slot)
{
    return pool->words + (slot - 1) * pool->slot_words;
}

bool *sample_pool_is_ready(struct sample_pool *pool, slot_t slot)
{
    return &pool->slots[slot - 1].is_ready;
}
