// The points at which features attach to the program's calls.
//
// The files of calls/ record what the program does, and run these hooks. They name no feature. A
// feature, such as sampling or --guard, adds its functions here at the process's first traced call,
// and only if the settings ask for it. The hooks never change after that, so they need no lock.
#pragma once

#include "tracepoints/opencl.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

struct call;
struct command;
struct completion;
struct kernel_name;
struct launch;
struct mapping;
struct memory;
struct queue;
struct transfer;

enum { MAX_HOOK_FUNCTIONS = 7 };

// A list of functions that ends with NULL. They run in the order in which they were added.
#define HOOK(name, ...) void (*(name)[MAX_HOOK_FUNCTIONS + 1])(__VA_ARGS__)

struct hooks {
    // Before the queue is entered in the registry.
    HOOK(queue_created, struct queue *queue);
    // Before the program's last release reaches the driver, so the handle can still be used.
    HOOK(queue_released, struct queue *queue);

    // Before the driver gets a command. The queue is not locked. For `written`, see
    // command_begin().
    HOOK(command_begins, const struct command *command, struct queue *queue, uint64_t written);
    // A second thread began to use the queue during a command's call, and may not have seen that
    // call among the queue's writers. The queue is not locked.
    HOOK(command_overlapped, struct queue *queue);
    // The driver has taken a command that gives the program an event, or that will go on using host
    // memory after the call. The queue is locked.
    HOOK(command_enqueued, const struct command *command, struct queue *queue);

    // Before a transfer's host memory is read, or given to the driver.
    HOOK(transfer_begins, const struct transfer *transfer);
    // The driver has taken a map, or an unmap. Before it gets the latter, `unmap_begins` runs.
    HOOK(mapped, const struct command *command, const struct memory *memory,
         const struct mapping *mapping);
    HOOK(unmap_begins, const struct mapping *mapping);
    HOOK(unmapped, const struct command *command, const struct memory *memory,
         const struct mapping *mapping);
    // Before the driver gets a release of a memory object.
    HOOK(memory_releasing, const void *handle);

    // Before a transfer to host memory is recorded.
    HOOK(download_begins, const struct transfer *transfer);
    // The driver has taken a transfer from or to host memory.
    HOOK(transfer_enqueued, const struct transfer *transfer);
    // The program has asked for a command or a callback that may touch its memory later.
    HOOK(host_access_queued, void);
    // The program has made a memory object with CL_MEM_USE_HOST_PTR.
    HOOK(host_memory_shared, void);
    // A kernel may be given memory that it does not touch, such as by a stale pointer in a struct,
    // and the program may free that meanwhile. A feature's commands do touch it. These two come
    // before the driver frees shared virtual memory or unified shared memory.
    //
    // Waits for the launches that have it as an argument, or else for those of other queues than
    // `queue` that have it in a struct.
    HOOK(await_users, const void *allocation, bool as_argument, cl_command_queue queue);
    // Returns whether it has taken over the free. It calls `run` once, with no lock held, to say
    // that the memory may be freed now, or never.
    bool (*postpone_free)(const void *allocation, void (*run)(void *data, bool may_free),
                          void *data);

    // Before the driver gets one of the first EARLY_LAUNCHES recorded launches of a kernel.
    HOOK(early_launch, struct launch *launch);
    // May enqueue a recorded launch itself, with command_begin() and launches_forward(), and
    // commands of its own around it. Returns whether it has. `number` counts the kernel's launches
    // from 1.
    bool (*enqueue_launch)(struct launch *launch, struct kernel_name *name, uint64_t number);

    // Before the driver gets a clFinish. The queue is not locked.
    HOOK(finish_begins, struct queue *queue);
    // Before the driver gets a call that waits for the queue's commands, or at least those before
    // that position. The queue is not locked.
    HOOK(wait_begins, struct queue *queue, uint64_t position);
    // The program is about to learn that commands of this queue are complete. The queue is locked.
    HOOK(queue_completed, struct queue *queue, const struct completion *completion);
    // It is about to learn of some completion, on whichever queue. No lock is held, and this is the
    // last moment to write results before the program acts on what it has learned.
    HOOK(collect, void);
    // It is about to get a command's times, which also tell that the command is complete.
    HOOK(times_given, void);

    // Before each call is recorded, but only while `settings.logs_or_times_calls` is set.
    HOOK(call_begins, const struct call *call);

    // Set by a feature that uses `times_calls`, `take_event` or the `overrides` of wrappers.h.
    // Calls of the driver then take a slower path, which looks at those.
    bool wraps_driver;
    // No feature or setting has work to do in a call that needs no event.
    bool allows_short_calls;
    // Fill in each call's `began` and `duration`.
    bool times_calls;
    // Is given the event of each command that does work on the device. If the program asked for no
    // event, `is_own` is set and the function must release it.
    void (*take_event)(const struct call *call, cl_command_queue queue, cl_event event,
                       bool is_own);

    // Record the binary of each program whose source is not known, even if it cannot be analyzed.
    bool keeps_binaries;
};

extern struct hooks hooks;

#define HOOKS_ADD(name, function)             \
    do {                                      \
        unsigned hook_index = 0;              \
        while (hooks.name[hook_index])        \
            hook_index++;                     \
        if (hook_index == MAX_HOOK_FUNCTIONS) \
            abort();                          \
        hooks.name[hook_index] = function;    \
    } while (0)

// Calls each function of the hook with the remaining arguments.
#define HOOKS_RUN(name, ...)                                              \
    do {                                                                  \
        for (__typeof__(hooks.name[0]) *hook = hooks.name; *hook; hook++) \
            (*hook)(__VA_ARGS__);                                         \
    } while (0)
