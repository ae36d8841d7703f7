// Contexts, which the trace hears of when they are first used, and the objects that belong to one.
#pragma once

#include "preload/core/registry.h"
#include "preload/cuda/call.h"

// The first member of each object that ends with its context.
struct context_object {
    struct object object;
    CUcontext context;
};

struct context {
    struct context_object base;
    char name[256], version[16];
    CUdevice device;
    int architecture; // 90 for compute capability 9.0
    int processors;
    bool reaches_pageable; // its kernels can use any memory of the host's
};

// Sets the call's context to the thread's current one.
void contexts_find_current(struct cuda_call *call);

// A device's primary context, as the program was last given it; or NULL.
void contexts_note_primary(CUdevice device, CUcontext handle);
CUcontext contexts_primary(CUdevice device);

// A green context shares its memory and its modules with a primary one, and counts as that.
// `handle` is the green context's own, or the CUcontext that stands for it. `primary` may be NULL.
void contexts_note_green(const void *handle, CUcontext primary);
CUcontext contexts_of_green(const void *handle); // or NULL

// Whether the process has made one.
bool contexts_have_green(void);

// Returns the context, or NULL. On first use `handle` must be the thread's current one, and this
// describes it and its device to the trace. The result is valid until the context is destroyed.
const struct context *contexts_use(CUcontext handle);

// Whether it has been used.
static inline bool contexts_know(CUcontext handle)
{
    return registry_find(handle, TRACE_object_context) != NULL;
}

// The handle that the trace has for the context's device.
static inline void *context_device(const struct context *context)
{
    return (void *)((uintptr_t)context->device + 1);
}

// A new object of the call's context, yet to be given to registry_add(). May be NULL.
void *contexts_new_object(const struct cuda_call *call, const struct object_class *class,
                          size_t size, const void *handle);

// Records the call as the object's release, and forgets the object.
void contexts_release(struct cuda_call *call, const void *handle, enum trace_object_kind kind);

// The context has been destroyed, and its objects with it. If the program asked for that,
// they are recorded as `lent`, so that none counts as a leak.
void contexts_end(CUcontext handle, bool is_asked_for);

// The `pass` of each class whose objects begin with `struct context_object`. No other class may use
// it, as contexts_end() finds those objects by it.
enum { CONTEXT_OBJECT_PASS = 3 };
