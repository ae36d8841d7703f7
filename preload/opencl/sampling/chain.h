// The shim's own commands around one launch. They form a chain: each runs after the one before it,
// also in an out-of-order queue, and the program's launch is one of them.
#pragma once

#include "preload/opencl/calls/commands.h"
#include "preload/opencl/calls/memory.h"
#include "preload/opencl/driver.h"
#include "preload/opencl/sampling/sampler.h"

// An argument of the launch that is a live memory object of the queue's context.
struct memory_argument {
    uint32_t index;     // or the TRACE_MEMBER_PLACE() of a pointer within a struct
    const void *handle; // or an address in shared virtual memory
    size_t bytes;       // from there to the object's end
    struct memory memory;
    bool is_constant;   // the kernel's source declares it so; known only where all launches are
                        // sampled
    bool is_unreadable; // others may be changing it: it is foreign, or mapped for writing
};

struct chain {
    const struct command *command;
    cl_kernel kernel;
    const char *name;
    uint64_t number;
    cl_context context;
    cl_device_id device;
    bool in_order;
    enum trace_moment_kind moment; // whether the chain has got past the launch

    size_t argument_count;
    struct memory_argument *arguments;
    struct sampling *sampling;

    size_t links;  // the commands so far
    cl_event last; // of the latest command, if that has one
    struct {
        struct trace_list waits;
        cl_event event, *wanted;
    } next; // set by chain_prepare()
};

// To add a command, call chain_prepare(), enqueue it with CHAIN_LINK, and give the status to
// chain_extend(), which returns whether the driver took it. An event costs as much as a small read,
// so a command in an in-order queue gets one only if `needs_event`.
void chain_prepare(struct chain *chain, bool needs_event);
bool chain_extend(struct chain *chain, cl_int status);

// The last three arguments of the enqueue call: its wait list and its event.
#define CHAIN_LINK(chain) (chain)->next.waits.count, (chain)->next.waits.items, (chain)->next.wanted

// Calls `function` with the queue, these arguments, a wait list and an event. Gives whether the
// driver took the command.
#define CHAIN_ENQUEUE(chain, function, ...) \
    (chain_prepare(chain, false),           \
     chain_extend(chain,                    \
                  DRIVER.function((chain)->command->queue, __VA_ARGS__, CHAIN_LINK(chain))))

// Copies all of an argument, an image's pixels with no gaps between them, to the start of `buffer`.
// No flag of a memory object forbids that. Not for shared virtual memory.
bool chain_copy(struct chain *chain, const struct memory_argument *argument, cl_mem buffer);

// Has the result written once the whole chain is complete.
void chain_add_result(struct chain *chain, struct pending_result *result);
