// Modules and libraries, and their kernels.
#pragma once

#include "preload/core/builds.h"
#include "preload/core/kernel_names.h"
#include "preload/cuda/contexts.h"

struct parameter {
    uint32_t offset, size;
    uint8_t format; // of the floats that it points to
};

// Does not change, and lives until its module is unloaded or its context ends.
struct kernel {
    struct context_object base;
    struct kernel_name *name;
    char *symbol;
    const void *module;
    struct build *build;
    bool has_code;             // the trace has its module's image
    bool reaches_pageable;     // as its context
    _Atomic(uint8_t) launcher; // the one member that changes, once: see operations_find()
    uint32_t count;
    struct parameter parameters[];
};

// Describes the kernel, a CUfunction or a CUkernel, at its first launch. May give NULL.
const struct kernel *modules_use_kernel(const struct cuda_call *call, CUfunction handle);
