// Orders the commands of a chain.
#include "preload/opencl/sampling/chain.h"

#include <utlist.h>

// Each command waits for the one before it, and the first for the wait list of the program's
// launch. An in-order queue does the former by itself.
void chain_prepare(struct chain *chain, bool needs_event)
{
    if (chain->in_order && chain->moment == TRACE_moment_after)
        chain->next.waits = (struct trace_list){0};
    else if (chain->last && !chain->in_order)
        chain->next.waits = (struct trace_list){&chain->last, 1};
    else
        chain->next.waits = (struct trace_list){chain->command->waits, chain->command->wait_count};
    chain->next.wanted = needs_event || !chain->in_order ? &chain->next.event : NULL;
}

bool chain_extend(struct chain *chain, cl_int status)
{
    if (status != CL_SUCCESS)
        return false;
    chain->links++;
    if (chain->last)
        DRIVER.clReleaseEvent(chain->last);
    chain->last = chain->next.wanted ? chain->next.event : NULL;
    return true;
}

bool chain_copy(struct chain *chain, const struct memory_argument *argument, cl_mem buffer)
{
    static const size_t origin[3];
    cl_mem memory = (cl_mem)argument->handle;
    if (argument->memory.kind == TRACE_memory_image)
        return CHAIN_ENQUEUE(chain, clEnqueueCopyImageToBuffer, memory, buffer, origin,
                             argument->memory.image, 0);
    return CHAIN_ENQUEUE(chain, clEnqueueCopyBuffer, memory, buffer, 0, 0, argument->bytes);
}

void chain_add_result(struct chain *chain, struct pending_result *result)
{
    LL_APPEND(chain->sampling->results, result);
}
