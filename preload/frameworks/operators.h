// The operators that each thread is running. One is recorded at its end, when its results are
// known, and only if it has launched a kernel.
#pragma once

#include "preload/core/kernel_names.h"
#include "preload/frameworks/pytorch/adapter.h"
#include "tracepoints/events.h"

// Never freed.
struct schema {
    struct trace_schema fields;
    struct kernel_name *samples; // counts the operator's calls that launch, and has their budget
    bool is_aten;                // one of PyTorch's own
    bool fills;                  // it writes all that it allocates
    atomic_bool is_announced;
    struct schema *previous;
};

// One call of an operator.
struct operation {
    struct schema *schema;
    const void *frame; // on the stack, above all that it calls
    uint32_t first_word;
    uint8_t traits; // bits of TRACE_OPERATOR_*

    // Set by whoever records its first launch. `finish` runs at its end, and records it.
    void (*finish)(struct operation *operation);
    uint32_t first_call;
    void *state;
};

extern const struct adapter_host operators_host;

// Whether any operator has run so far.
bool operators_are_followed(void);

// The thread's innermost, or NULL. Its schema is in the trace from then on.
struct operation *operators_current(void);

// The operands so far, of the innermost. They move when another is added.
struct trace_list operators_operands(const struct operation *operation);

// The fields of the innermost's event.
struct trace_operator operators_describe(const struct operation *operation);

// Writes those as one event, or as several where the operands are many.
void operators_record(struct trace_operator fields);
