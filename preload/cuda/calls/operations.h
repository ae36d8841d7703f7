// The launches that a framework's operator makes. Their parameters are opaque structs, so the
// operator's tensors are sampled in place of those.
#pragma once

#include "preload/cuda/modules.h"
#include "preload/frameworks/operators.h"

// The operator that a launch of this kernel stands for, or NULL. A kernel that has code of its own
// tells more than an operator that is not PyTorch's.
static inline struct operation *operations_find(const struct kernel *kernel)
{
    struct operation *operation = operators_current();
    return operation && (operation->schema->is_aten || !kernel->has_code) ? operation : NULL;
}

// These come after the launch is recorded and before the driver; and after the driver.
void operations_begin_launch(struct operation *operation, const struct cuda_call *call,
                             CUstream stream);
void operations_end_launch(struct operation *operation, const struct cuda_call *call);

// After a call that a stream has captured: notes what its node stands for.
void operations_note_captured(struct cuda_call *call);
