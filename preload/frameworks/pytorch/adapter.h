// What the shim offers to PyTorch's adapter. The shim is C and knows nothing of PyTorch, and the
// adapter is built against the user's own.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct schema;

struct adapter_host {
    // `parameters` has the names of the arguments and then of the results, with commas between.
    // `tags` has bits of TRACE_SCHEMA_*. The result lasts, and is NULL where memory has run out.
    struct schema *(*declare)(const char *name, const char *parameters, unsigned tags);

    // Operators nest on a thread. `schema` may be NULL. `frame` lies on the stack, above all that
    // the operator calls.
    void (*begin)(struct schema *schema, const void *frame);
    // Adds one operand in the words of tracepoints/operators.h. With none, it tells of a tensor
    // that cannot be described.
    void (*add)(const uint64_t *words, uint32_t count);
    bool (*has_launched)(void); // and so wants its results added
    void (*end)(void);

    // Autograd numbers the nodes that each thread makes in a forward pass.
    void (*note_forward)(uint64_t thread, int64_t node);
    // The thread is running a step of a backward pass, or has ended one. `node` is negative where
    // it is not known yet, or belongs to no forward operator.
    void (*enter_backward)(uint64_t thread, int64_t node);
    void (*leave_backward)(void);

    void (*allocated)(uint64_t address, uint64_t size, uint64_t stream, bool is_of_graph);
    void (*freed)(uint64_t address);

    // Sends PyTorch's own calls of a function elsewhere. Returns whether that could be done.
    bool (*redirect)(const char *symbol, void *replacement);
};

// The adapter's one function.
#define ADAPTER_ENTRY ldchecker_adapt
typedef void adapter_entry(const struct adapter_host *host);
