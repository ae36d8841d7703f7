// The program is about to wait for these launches anyway, so the shim waits for each in turn. The
// last is left to the program's own call, which thus reaches the driver while the device has work.
#include "preload/opencl/sampling/waits.h"

#include "preload/opencl/calls/progress.h"
#include "preload/opencl/sampling/sampler.h"

// For the queue's oldest sampling with an event between two positions.
struct search {
    const void *queue;
    uint64_t after, before;
    cl_event event; // a new reference; or NULL
    uint32_t tid, seq;
};

static bool find_next(struct sampling *sampling, cl_command_queue queue, void *data)
{
    struct search *search = data;
    if (queue != search->queue)
        return false;
    if (!sampling->last || sampling->position <= search->after ||
        sampling->position >= search->before)
        return true;
    *search = (struct search){queue,          sampling->position, search->before,
                              sampling->last, sampling->tid,      sampling->seq};
    DRIVER.clRetainEvent(search->event);
    return false;
}

static void on_wait(struct queue *queue, uint64_t position)
{
    struct search search = {queue->object.handle, .before = position};
    for (bool goes_on = sampler_count_in_flight() > 1; goes_on;) {
        search.event = NULL;
        sampler_visit(find_next, &search);
        goes_on = search.event && progress_wait(search.event, search.tid, search.seq);
        if (search.event)
            DRIVER.clReleaseEvent(search.event);
    }
}

void waits_attach(void)
{
    HOOKS_ADD(wait_begins, on_wait);
}
