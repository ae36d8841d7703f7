// Command queues, and what the program has learned about the progress of each.
#pragma once

#include "preload/core/lookup_cache.h"
#include "preload/opencl/calls/objects.h"

// The enqueue calls on one queue that have not returned yet, and may change a buffer. As long as
// only one thread uses the queue it sets the flag, which is cheaper than an atomic addition.
struct writers {
    atomic_bool is_first_user;
    atomic_uint others;
};

enum { QUEUE_FEATURE_SLOTS = 8 };

struct queue {
    struct object object;
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties properties;
    uint64_t completions; // how often the program has learned that commands of it were complete
    // A feature that waits for some of the queue's work numbers that work by stepping this counter.
    // A `struct completion` later says up to which number the work is complete.
    _Atomic uint64_t position;
    _Atomic(const struct thread *) first_user;
    atomic_bool is_shared; // a second thread has enqueued a command
    struct writers writers;
    _Atomic(void *) feature_state[QUEUE_FEATURE_SLOTS]; // each NULL at first
};

// A call is about to tell the program that commands of one queue are complete.
struct completion {
    cl_command_queue queue;
    uint64_t position; // the queue's, when the awaited command was enqueued or clFinish was called
    cl_event event;    // of the awaited command, if it has one
    bool whole_queue;  // the call is clFinish
    bool is_early; // the call is a blocking write, which may return before the device has run it
};

// Gives a feature its own index into `feature_state`. Called while the feature attaches.
unsigned queues_reserve_slot(void);

// Returns the queue locked, or NULL.
static inline struct queue *queues_lock(cl_command_queue handle)
{
    return registry_lock(handle, TRACE_object_queue);
}

// The slow path of queues_find().
void *queues_look_up(uint64_t handle);

// Returns the queue without locking it, or NULL. Only its atomic members may be used.
static inline struct queue *queues_find(cl_command_queue handle)
{
    return lookup_cached(WORD(handle), queues_look_up);
}

static inline bool queue_is_in_order(const struct queue *queue)
{
    return !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

// Lets the features write the results that are now ready, before the call returns to the program.
void queues_note_completion(const struct completion *completion);

// The same for a call after which the program may know of any command's completion.
void queues_note_unknown_completion(void);

// A number that changes whenever the program learns of the progress of any other queue. The queue
// must be locked.
uint64_t queue_other_completions(const struct queue *queue);
