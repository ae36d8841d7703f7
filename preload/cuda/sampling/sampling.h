// Samples, digests and guard zones around a launch: enqueued with it, and never waited for.
#pragma once

#include "preload/cuda/allocations.h"

// A parameter that points into a live allocation, or an operator's tensor that lies in one.
struct memory_argument {
    uint32_t argument; // its index, or the place of a member or of an operand
    bool is_guess;     // a member of a struct, which may also be stale bytes in its padding
    bool has_gaps;     // its other bytes do not follow the first `size`, so it gets no digest
    bool skips[2];     // by moment: it is not sampled then
    uint8_t format;    // of its floats
    uint64_t address, size;
    struct allocation allocation;
};

// The program may rightly free what a guess points to. A free that has left the registry calls this
// before it goes to the driver, which then waits for the kernels that the shim has enqueued.
void sampling_await_guesses(CUcontext context);

// Reserves slots for the results of a launch, and enqueues nothing yet. Returns NULL where there is
// nothing to sample or to check, or no room.
struct sampling *sampling_plan(const struct cuda_call *call, CUstream stream,
                               const struct memory_argument *pointers, size_t count,
                               bool takes_samples, bool takes_inputs);

// Enqueues the kernels that run before the launch, which must be recorded by now. `sampling` may be
// NULL.
void sampling_before(struct sampling *sampling, const struct cuda_call *call);

// The same, but it says nothing of guard zones.
void sampling_begin(struct sampling *sampling, const struct cuda_call *call);

// An operator's `before` is that of its first launch, and its `after` that of its last. Between
// them it may run other commands, and then add its results. The plan is made even with no pointers.
struct sampling *sampling_plan_operator(const struct cuda_call *call, CUstream stream,
                                        const struct memory_argument *pointers, size_t count);
struct sampling *sampling_extend(struct sampling *sampling, const struct memory_argument *pointers,
                                 size_t count);

// Enqueues the kernels that run after the launch, and takes over `sampling`. Returns the number of
// the shim's commands around the launch.
size_t sampling_after(struct sampling *sampling, const struct cuda_call *call);

// Writes the results that have arrived in pinned memory, without calling the driver. Unless
// `looks_at_all`, it stops at the first launch that is unfinished.
void sampling_collect(bool looks_at_all);

// The device has stopped. Writes the results that have arrived, and which launches had begun.
void sampling_end_at_fault(void);

// The context has been destroyed. Writes the results that have arrived, and drops the rest.
void sampling_end_context(CUcontext context);

// The process exits. Writes the results that have arrived, after which only the program's calls do.
void sampling_end_process(void);
