// One call of the CUDA driver, from CUPTI's callback before it to the one after.
#pragma once

#include "preload/core/budget.h"
#include "preload/core/calls.h"
#include "preload/core/settings.h"
#include "preload/cuda/driver.h"

struct cuda_call {
    enum trace_function function; // the runtime's function, if the driver is called on its behalf
    const void *site;
    uint32_t seq;
    bool recorded;
    bool has_return;  // it needs a `returned` event
    const void *read; // the host memory that a blocking copy has filled, or NULL
    size_t read_size;

    const char *name; // of the driver's function
    const struct handler *handler;
    void *parameters; // the driver takes them from here, so they may be changed
    CUcontext context;
    CUresult status;    // after the call
    bool is_per_thread; // stream 0 is the thread's own
    uint32_t correlation;
    uint64_t began; // under --timing

    bool is_counted_as_first;   // in its stream's `first_entered`
    bool is_counted;            // in its stream's `entered`
    const void *stream;         // of a command
    _Alignas(8) char state[64]; // see HANDLER_STATE
};

// What the shim does about one version of a driver's function. Either step may be NULL.
struct handler {
    const char *name;
    void (*before)(struct cuda_call *call);
    void (*after)(struct cuda_call *call);
    // Tells apart the rows that share their functions.
    unsigned variant;
};

// Each ends with a row that has no name.
extern const struct handler allocation_handlers[], copy_handlers[], launch_handlers[],
    module_handlers[], order_handlers[], unfollowed_handlers[];

// The call's room for what a handler keeps from `before` to `after`, as a pointer to `type`. It
// starts as zeros. This does not compile if the type is too large.
#define HANDLER_STATE(type, call) \
    ((type *)(void *)(call)->state + 0 * sizeof(char[sizeof(type) <= sizeof(call)->state ? 1 : -1]))

// Records a call that has no event of its own, unless it is recorded already.
void cuda_call_record(struct cuda_call *call);

// For a call that may have ordered commands, or written memory, in ways that the trace cannot show.
void cuda_call_record_opaque(struct cuda_call *call);

// Tells the trace that CUDA's calls go unrecorded from here on.
void cuda_record_missed(const char *reason);
