// Keeps the samples of one queue's launches from when they are planned until they are written.
#pragma once

#include "preload/opencl/sampling/sample_pool.h"
#include "tracepoints/events.h"

#include <stdatomic.h>

struct chain;
struct command;
struct writers;

// One buffer argument of a sampled launch.
struct probe {
    const struct bound *bound; // only until the launch is enqueued
    uint32_t argument;
    const void *handle; // or an address in shared virtual memory
    uint64_t serial, number;
    size_t bytes, pixels;
    bool is_stable; // only commands change it, so a sample stays good until one does

    slot_t slots[2]; // by moment: before and after
    bool needs_read[2];

    bool is_constant;   // the kernel has promised not to write it, so its digest is not made again
    slot_t same_digest; // then the slot from before
    bool is_assumed;    // in a storm, its sample is not read again either
};

struct sampling;

// What a rider has in flight along with a launch's samples.
struct cargo {
    // Writes its events, once all its commands are complete. Must not call the driver.
    void (*unload)(struct cargo *cargo, const struct sampling *sampling);
    // Comes last, with no lock held, and also where it was never unloaded. Its commands may still
    // be running if the program has released the queue, which is then good during this call only.
    void (*free)(struct cargo *cargo);
    struct cargo *next;
};

struct sampling {
    uint32_t tid, seq; // of the launch's event
    cl_event last;     // of the last read, which ends after all others
    bool is_open;      // it has no event, and a later sampling's will tell when it has ended
    uint64_t index,
        follows;       // its place among those submitted; how many of them were before its plan
    uint64_t commands; // the sampler's count when the reads were planned
    uint64_t position; // in the queue's count of transfers, or 0
    bool is_true;      // the reads lie directly around a launch that took place
    bool has_riders;
    // The launch's, and its queue's. Good only until the sampling is submitted; NULL for a seal.
    const struct command *command;
    const struct writers *writers;
    struct cargo *cargo;
    struct sampling *next;
    size_t count;
    struct probe probes[];
};

// May give NULL.
struct sampler *sampler_open(cl_context context, cl_device_id device, cl_command_queue queue);
void sampler_close(struct sampler *sampler);

// A command was enqueued that may write the buffer with this number; see command_begin().
void sampler_forget(struct sampler *sampler, uint64_t written);

// Such a sampling, once planned, must be submitted.
static inline bool sampling_has_work(const struct sampling *sampling)
{
    return sampling->count || sampling->has_riders;
}

// Gives the probes their slots, or drops them all if the pool is full. A buffer that is untouched
// since its last sample is not read again. `foreign_proofs` is the queue's: where it has moved,
// another queue may have written. `is_open` is a wish, which only a storm of launches is granted.
void sampler_plan(struct sampler *sampler, struct sampling *sampling, uint64_t foreign_proofs);

// Chains the reads that the probes need at this moment.
void sampler_read(const struct sampler *sampler, struct chain *chain);

// Takes over the sampling, and its event. A slot whose read is still needed was not read.
void sampler_submit(struct sampler *sampler, struct sampling *sampling, bool is_launched);

// Gives the open samplings an event to end with. For before a call that may prove them complete.
void sampler_seal(struct sampler *sampler);

// The samplings up to this position have ended, though their events may lag, as Rusticl's do.
void sampler_prove(struct sampler *sampler, uint64_t position);

// Writes the samples that are complete by now, of all queues. Never waits.
void sampler_harvest(void);
