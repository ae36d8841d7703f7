// The launches that a framework's operator makes. Their parameters are opaque structs, so the
// operator's tensors are sampled in place of those.
#pragma once

#include "preload/cuda/modules.h"
#include "preload/frameworks/operators.h"

// A kernel's `launcher`.
enum { LAUNCHER_UNKNOWN, LAUNCHER_OPERATOR, LAUNCHER_SCRIPT };

// The slow path of operations_find(), at a kernel's first launch within one of PyTorch's operators.
uint8_t operations_learn_launcher(const struct operation *operation, const struct kernel *kernel);

// The operator that a launch of this kernel stands for, or NULL. A kernel that has code of its own
// tells more than an operator that is not PyTorch's. One of PyTorch's may run a hook or a tensor's
// subclass, and the kernels that such a script launches are not the operator's.
static inline struct operation *operations_find(const struct kernel *kernel)
{
    struct operation *operation = operators_current();
    if (!operation || !operation->schema->is_aten)
        return kernel->has_code ? NULL : operation;
    uint8_t launcher =
        kernel->launcher ? kernel->launcher : operations_learn_launcher(operation, kernel);
    return launcher == LAUNCHER_OPERATOR ? operation : NULL;
}

// At a kernel's first launch: sets the sampler up for later operators, before any kernel runs.
void operations_prepare(const struct cuda_call *call);

// These come after the launch is recorded and before the driver; and after the driver.
void operations_begin_launch(struct operation *operation, const struct cuda_call *call,
                             CUstream stream);
void operations_end_launch(struct operation *operation, const struct cuda_call *call);

// After a call that a stream has captured: notes what its node stands for.
void operations_note_captured(struct cuda_call *call);
