// One call of the CUDA driver, from before it to after it.
#pragma once

#include "preload/core/budget.h"
#include "preload/core/calls.h"
#include "preload/core/settings.h"
#include "preload/cuda/driver.h"

struct cuda_call {
    enum trace_function function;
    const void *site;
    uint32_t seq;
    bool recorded;
    bool has_return;  // it needs a `returned` event
    const void *read; // the host memory that a blocking copy has filled, or NULL
    size_t read_size;

    const char *name; // of the function's version, such as cuMemAlloc_v2
    const struct handler *handler;
    void *real;         // the function below the shim
    uint64_t *words;    // its arguments, which may be changed before the call
    CUcontext context;  // may be NULL
    bool is_current;    // that context is the thread's
    CUresult status;    // after the call
    bool is_per_thread; // stream 0 is the thread's own

    bool is_counted_as_first;   // in its stream's `first_entered`
    bool is_counted;            // in its stream's `entered`
    const void *stream;         // of a command
    CUstream captured;          // in place of that: the stream whose graph gets a node
    CUfunction kernel;          // of that node; may be NULL
    _Alignas(8) char state[72]; // see HANDLER_STATE
};

// One of the call's arguments, counted from 0.
#define ARGUMENT(type, call, index) ((type)(call)->words[index])

// What the shim does about one version of a driver's function. Either step may be NULL.
struct handler {
    const char *name; // with a '*' at its end, it stands for all names that begin so
    void (*before)(struct cuda_call *call);
    void (*after)(struct cuda_call *call);
    // Tells apart the rows that share their functions.
    unsigned variant;
};

// A bit of a variant: the `before` step must not be put off until after the call, even where the
// thread has no context.
enum { BEFORE_IS_URGENT = 1 << 16 };

// The first row of the table for that name, or NULL.
const struct handler *handlers_find(const struct handler *table, const char *name);

// Each ends with a row that has no name.
extern const struct handler compiler_handlers[], context_handlers[], copy_handlers[],
    graph_handlers[], host_function_handlers[], launch_handlers[], mapping_handlers[],
    memory_handlers[], module_handlers[], order_handlers[], unfollowed_handlers[];

// The call's room for what a handler keeps from `before` to `after`, as a pointer to `type`. It
// starts as zeros. This does not compile if the type is too large.
#define HANDLER_STATE(type, call) \
    ((type *)(void *)(call)->state + 0 * sizeof(char[sizeof(type) <= sizeof(call)->state ? 1 : -1]))

// Records a call that has no event of its own, unless it is recorded already.
void cuda_call_record(struct cuda_call *call);

// For a call that may have ordered commands, or written memory, in ways that the trace cannot show.
void cuda_call_record_opaque(struct cuda_call *call);

// Tells the trace that from now on anything may happen unseen.
void cuda_record_blindness(void);

// Tells the trace that CUDA's calls go unrecorded from here on.
void cuda_record_missed(const char *reason);
