// The shim's own commands around one launch. Each is a link that runs after the one before it.
#pragma once

#include "preload/opencl/calls/commands.h"
#include "preload/opencl/calls/memory.h"
#include "preload/opencl/entry/routes.h"
#include "preload/opencl/sampling/sampler.h"

// An argument that is live memory of the queue's context.
struct bound {
    uint32_t argument;
    const void *handle; // or an address in shared virtual memory
    size_t bytes;       // from there to the end
    struct memory memory;
    bool is_constant;   // by the kernel's source; known only where every launch is sampled
    bool is_off_limits; // others may change it now: it is foreign, or mapped for writing
};

struct chain {
    const struct command *command;
    cl_kernel kernel;
    const char *name;
    uint64_t number;
    cl_context context;
    cl_device_id device;
    bool in_order;
    enum trace_moment_kind moment; // whether the launch is enqueued yet

    size_t bound_count;
    struct bound *bound;
    struct sampling *sampling;

    size_t links;
    cl_event last; // of the latest link, if that has one
    struct {
        struct trace_list waits;
        cl_event event, *wanted;
    } next;
};

// Something that a setting adds to launches.
struct rider {
    bool (*wants)(const char *kernel, uint64_t number);
    // Called before the launch and, if the driver took that, after it.
    void (*ride)(struct chain *chain);
    // Instead, where nothing can be chained to the launch.
    void (*miss)(const struct call *launch);
};

// An event costs as much again as a small read, so a link in an in-order queue has none unless
// `needs_event`.
void chain_prepare(struct chain *chain, bool needs_event);
bool chain_extend(struct chain *chain, cl_int status);

// The last three arguments of an enqueue call that stands between those two.
#define CHAIN_LINK(chain) (chain)->next.waits.count, (chain)->next.waits.items, (chain)->next.wanted

// Calls `function` with the queue, these arguments, a wait list and an event. Gives whether the
// driver took the command.
#define CHAIN_ENQUEUE(chain, function, ...) \
    (chain_prepare(chain, false),           \
     chain_extend(chain,                    \
                  DRIVER.function((chain)->command->queue, __VA_ARGS__, CHAIN_LINK(chain))))

// Copies all of an argument, an image's pixels with no gaps between them, to the start of `buffer`.
// No flag of a memory object forbids that. Not for shared virtual memory.
bool chain_copy(struct chain *chain, const struct bound *bound, cl_mem buffer);

// The cargo is unloaded once the whole chain has ended.
void chain_load(struct chain *chain, struct cargo *cargo);
