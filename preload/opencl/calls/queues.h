// Command queues, and what the program has learned about the progress of each.
#pragma once

#include "preload/core/lookup_cache.h"
#include "preload/opencl/calls/objects.h"

// The calls on one queue that are under way and may change a buffer. Until a second thread uses
// the queue, the first gets by without an atomic addition.
struct writers {
    atomic_bool is_first_user;
    atomic_uint others;
};

struct queue {
    struct object object;
    cl_context context;
    cl_device_id device;
    cl_command_queue_properties properties;
    uint64_t proofs; // how often the program learned that commands of this queue had completed
    _Atomic uint64_t transfers; // counts samplings, and transfers given to host_samples_defer()
    struct host_samples *host_samples;
    _Atomic(struct sampler *) sampler; // set once
    struct inspector *inspector;
    _Atomic(const struct thread *) first_user;
    atomic_bool is_shared; // a second thread has enqueued a command
    struct writers writers;
    bool runs_on_host;
};

// A call has told the program that commands of one queue are complete.
struct proof {
    cl_command_queue queue;
    uint64_t transfers; // the queue's count when the waited-for command, or the wait, began
    cl_event event;     // of the waited-for command, if it has one
    bool whole_queue;
    bool is_early; // a blocking write may return before the device has come to it
};

static inline struct queue *queues_lock(cl_command_queue handle)
{
    return registry_lock(handle, TRACE_object_queue);
}

void *queues_look_up(uint64_t handle);

// Takes no lock, so only for the atomic members.
static inline struct queue *queues_find(cl_command_queue handle)
{
    return memo_find(WORD(handle), queues_look_up);
}

static inline bool queue_is_in_order(const struct queue *queue)
{
    return !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

// Writes the samples that the proof makes ready, before the program hears of it.
void queues_note_proof(const struct proof *proof);

// For a call that may tell the program of any command's completion.
void queues_note_unknown_proof(void);

// Changes whenever the program learns of the progress of any other queue than this one.
uint64_t queue_foreign_proofs(const struct queue *queue);
