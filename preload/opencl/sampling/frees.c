// A free does not wait for a launch unless the driver's own would, since that kernel may be waiting
// for the host. It is postponed instead.
#include "preload/opencl/sampling/frees.h"

#include "preload/opencl/sampling/sampler.h"

#include <stdlib.h>

static bool uses(const struct sampling *sampling, const void *allocation, bool as_member)
{
    for (size_t i = 0; i < sampling->allocation_count; i++) {
        if (sampling->allocations[i].allocation == allocation &&
            sampling->allocations[i].is_member == as_member)
            return true;
    }
    return false;
}

struct search {
    const void *allocation;
    bool as_argument;
    cl_command_queue passed_over;
    cl_event found;
};

static bool find_user(struct sampling *sampling, cl_command_queue queue, void *data)
{
    struct search *search = data;
    cl_int status = CL_COMPLETE;
    if (search->found || !sampling->last || queue == search->passed_over ||
        !uses(sampling, search->allocation, !search->as_argument))
        return !search->found;
    DRIVER.clGetEventInfo(sampling->last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                          NULL);
    if (status > CL_COMPLETE)
        DRIVER.clRetainEvent(search->found = sampling->last);
    return !search->found;
}

static void await_users(const void *allocation, bool as_argument, cl_command_queue queue)
{
    for (bool has_waited = true; has_waited;) {
        struct search search = {allocation, as_argument, queue, NULL};
        sampler_visit(find_user, &search);
        has_waited = search.found && DRIVER.clWaitForEvents(1, &search.found) == CL_SUCCESS;
        if (search.found)
            DRIVER.clReleaseEvent(search.found);
    }
}

struct postponed {
    const void *allocation;
    void (*run)(void *data, bool may_free);
    void *data;
    atomic_size_t references, unended;
};

struct share {
    struct pending_result result;
    struct postponed *postponed;
};

static void unref(struct postponed *postponed)
{
    if (--postponed->references)
        return;
    postponed->run(postponed->data, !postponed->unended);
    free(postponed);
}

static void note_end(struct pending_result *result, const struct sampling *sampling)
{
    (void)sampling;
    ((struct share *)result)->postponed->unended--;
}

static void free_share(struct pending_result *result)
{
    unref(((struct share *)result)->postponed);
    free(result);
}

static bool add_share(struct sampling *sampling, cl_command_queue queue, void *data)
{
    (void)queue;
    struct postponed *postponed = data;
    if (!uses(sampling, postponed->allocation, true) &&
        !uses(sampling, postponed->allocation, false))
        return true;
    postponed->unended++;
    struct share *share = malloc(sizeof *share);
    if (!share)
        return true;
    postponed->references++;
    *share = (struct share){{note_end, free_share, sampling->results}, postponed};
    sampling->results = &share->result;
    return true;
}

static bool postpone_free(const void *allocation, void (*run)(void *data, bool may_free),
                          void *data)
{
    struct postponed *postponed = malloc(sizeof *postponed);
    if (!postponed)
        return false;
    *postponed = (struct postponed){allocation, run, data, 1, 0};
    sampler_visit(add_share, postponed);
    if (postponed->references == 1 && !postponed->unended) {
        free(postponed);
        return false;
    }
    unref(postponed);
    return true;
}

void frees_attach(void)
{
    HOOKS_ADD(await_users, await_users);
    hooks.postpone_free = postpone_free;
}
