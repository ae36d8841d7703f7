// What every clEnqueue* wrapper does before and after the driver.
#pragma once

#include "preload/opencl/calls/queues.h"

// The parameters that all enqueue calls share, by the names that the headers give them.
#define ENQUEUE_PARAMETERS \
    cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event
#define ENQUEUE_ARGUMENTS num_events_in_wait_list, event_wait_list, event
#define COMMAND_OF(is_blocking)                                                         \
    {                                                                                   \
        .call = call, .queue = command_queue, .wait_count = num_events_in_wait_list,    \
        .waits = event_wait_list, .event = event, .blocking = (is_blocking) != CL_FALSE \
    }
#define COMMAND_FIELDS(command) \
    .queue = WORD((command)->queue), .waits = list_of((command)->waits, (command)->wait_count)

#define WRITES_NOTHING UINT64_MAX
#define WRITES_ANYTHING (UINT64_MAX - 1)

// The host's side of a read or a write.
struct host_transfer {
    const void *memory;
    size_t size; // of the first contiguous bytes
    bool is_write;
    struct trace_bytes written; // the first bytes of a write's source, when it was enqueued
    cl_event event;
};

// The one run of a buffer's bytes that a transfer writes.
struct changed_bytes {
    cl_mem memory;
    size_t offset, size;
};

// How a call is counted in its queue's `writers`.
enum { NOT_COUNTED, COUNTED_AS_FIRST_USER, COUNTED_AS_OTHER };

// One enqueue call, on the wrapper's stack. Like `struct call`, keep it within 80 bytes.
struct command {
    struct call *call;
    cl_command_queue queue;
    const cl_event *waits;
    cl_event *event;
    cl_uint wait_count;
    bool blocking, is_launch, may_write;

    uint8_t counted;
    // This is valid while the low half of `lookup_cache_epoch` equals `epoch`. After that the
    // handle may be a new queue's, which has another serial.
    struct queue *counted_in;
    uint32_t epoch, queue_serial;
    uint64_t position; // the queue's, when the call began
    // The driver's event for a launch, where a feature has given the program another in `*event`.
    cl_event original;
    union {
        const struct changed_bytes *changed;  // only during command_begin(); may be NULL
        const struct host_transfer *deferred; // of a transfer that does not block, or NULL
    };
};

// Whether the command blocks, gives an event or has a wait list. Any of those lets the host or
// another queue learn of the commands before it.
static inline bool command_is_linked(const struct command *command)
{
    return command->blocking || command->event || command->wait_count;
}

// Call this after recording the command, and before the driver gets it. `written` is the number of
// the buffer that the command may write, or a WRITES_ constant.
void command_begin(struct command *command, uint64_t written);

// Whether another thread is in a call that may change a buffer through the command's queue.
bool command_has_concurrent_writer(const struct command *command, const struct writers *writers);

// Call this after the driver has returned. Enters the command's event, and notes that a blocking
// command is complete. Returns the call's status.
cl_int command_end(struct command *command);

// Writes a `command` event and calls command_begin(), for a command that is no launch, transfer or
// map.
void command_begin_plain(struct command *command, enum trace_command_kind kind,
                         struct trace_list objects);
