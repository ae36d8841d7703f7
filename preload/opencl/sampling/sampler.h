// Keeps the samples of one queue's launches, from when they are planned until they are written.
//
// A sample is the first bytes of a memory argument, before or after a launch. The shim enqueues
// small reads for them, and waits for those only where the program would. It writes the samples to
// the trace at a later call, once an event shows that the reads are complete.
#pragma once

#include "preload/opencl/calls/commands.h"
#include "preload/opencl/sampling/kept_parts.h"
#include "preload/opencl/sampling/sample_pool.h"

struct chain;
struct sampler;
struct sampling;

// The two samples of one memory argument.
struct argument_sample {
    const struct memory_argument *argument; // valid only until the launch is enqueued
    uint32_t index;                         // of the argument
    const void *handle;                     // or an address in shared virtual memory
    uint64_t serial, number;                // of the memory object
    size_t bytes, pixels;                   // to be read
    // Only commands of this queue can change the bytes unseen by the host, so a sample stays valid
    // until one does, and can serve the next launch too.
    bool is_stable;

    slot_t slots[2];    // where the bytes go, by moment: before and after
    bool needs_read[2]; // the slot's read is yet to be enqueued

    // The kernel does not write this argument, so its digest is made only before the launch.
    bool is_constant;
    slot_t same_digest; // then the slot that holds that digest
    bool is_assumed;    // in a burst of launches, its sample is not read again afterwards either

    struct kept_parts parts; // of the buffer's latest digest
};

// The results of a `struct launch_feature`'s commands, which are written along with the samples.
struct pending_result {
    // Writes the feature's events, once all commands around the launch are complete. The sampler is
    // locked, so this must not call the driver.
    void (*write)(struct pending_result *result, const struct sampling *sampling);
    // Called last, with no lock held, whether or not write() was. If the program has released the
    // queue, the commands may still be running, and the queue is valid only until this returns.
    void (*free)(struct pending_result *result);
    struct pending_result *next;
};

// All that is in flight for one launch.
struct sampling {
    uint32_t tid, seq; // identify the launch's event in the trace
    cl_event last;     // of the last command, which ends after all the others
    // It has no event. The event of a later sampling on the same in-order queue shows that it
    // ended.
    bool shares_event;
    uint64_t index;    // counts the sampler's samplings, in the order of their submission
    uint64_t follows;  // how many were submitted before this one was planned; `last` covers those
    uint64_t commands; // the sampler's count of the program's commands when this one was planned
    uint64_t position; // in its queue, or 0
    bool is_valid;     // the launch took place, and no other command came between it and the reads
    bool has_features;
    // The launch, and its queue's writers. Valid only until sampler_submit(); NULL for a marker.
    const struct command *command;
    const struct writers *writers;
    struct pending_result *results;
    struct sampling *next;
    struct allocation_use {
        const void *allocation; // of shared virtual memory, that its commands may touch
        bool is_member;
    } * allocations;
    size_t allocation_count;
    size_t count;
    struct argument_sample samples[];
};

// Makes each queue's sampler follow the queue's commands, completions and release.
void sampler_attach(void);

// The queue's sampler, or NULL if it has none yet.
struct sampler *sampler_find(const struct queue *queue);

// For a later hook of the queue's release: whether all commands around its launches were complete.
bool sampler_ended_idle(const struct queue *queue);

// Gives the queue a sampler, unless another thread has by now. Returns the queue's, or NULL.
struct sampler *sampler_open(cl_context context, cl_device_id device, cl_command_queue handle);

// Forgets the latest sample of a buffer that a command may write. For `written`, see
// command_begin().
void sampler_forget(struct sampler *sampler, uint64_t written);

static inline bool sampling_has_work(const struct sampling *sampling)
{
    return sampling->count || sampling->has_features;
}

// Gives each sample its slots, or drops all samples if the pool is full. If the sampling still has
// work afterwards, the caller must submit it.
//
// A buffer that nothing has written since its last sample is not read again before the launch.
// `other_completions` is queue_other_completions(): if it has changed, another queue may have
// written.
//
// The caller sets `shares_event` if the sampling could do without an event. This clears it again,
// unless the launch follows the previous one closely and few samplings are waiting for an event.
void sampler_plan(struct sampler *sampler, struct sampling *sampling, uint64_t other_completions);

// Enqueues the reads that the samples need at the chain's moment: before the launch, or after it.
void sampler_read(const struct sampler *sampler, struct chain *chain);

// Takes over the sampling and its event. A sample whose read could not be enqueued is dropped.
void sampler_submit(struct sampler *sampler, struct sampling *sampling, bool is_launched);

// Writes the samples of all queues that are complete by now. Never waits.
void sampler_collect(void);

// Collects, and then visits the samplings that remain, each with its sampler locked. `visit`
// returns whether to go on to the same queue's next one.
void sampler_visit(bool (*visit)(struct sampling *sampling, cl_command_queue queue, void *data),
                   void *data);

size_t sampler_count_in_flight(void);
