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
};

// Describes the thread's current context and its device, the first time. The
// result is good until the context ends; NULL for none.
const struct context *contexts_use(CUcontext handle);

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

// The context is about to be destroyed. If the program asked for that, nothing in it has leaked.
void contexts_end(CUcontext handle, bool is_asked_for);

// The `pass` of the classes of residents, which no other class has.
enum { CONTEXT_OBJECT_PASS = 3 };
