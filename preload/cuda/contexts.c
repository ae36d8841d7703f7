// Describes contexts, and ends what lives in them.
#include "preload/cuda/contexts.h"
#include "preload/core/isolation.h"

#include <pthread.h>
#include <stdio.h>

enum { MAX_DEVICES = 64, MAX_GREEN = 256 };

static _Atomic(CUcontext) primaries[MAX_DEVICES];

// The latest ones.
static struct {
    _Atomic(const void *) handle;
    _Atomic(CUcontext) primary;
} greens[MAX_GREEN];
static atomic_size_t green_count;

void contexts_note_primary(CUdevice device, CUcontext handle)
{
    if (device >= 0 && device < MAX_DEVICES)
        primaries[device] = handle;
}

CUcontext contexts_primary(CUdevice device)
{
    return device >= 0 && device < MAX_DEVICES ? primaries[device] : NULL;
}

void contexts_note_green(const void *handle, CUcontext primary)
{
    size_t index = green_count++ % MAX_GREEN;
    greens[index].primary = primary;
    greens[index].handle = handle;
}

CUcontext contexts_of_green(const void *handle)
{
    for (size_t count = green_count, age = 1; handle && age <= count && age <= MAX_GREEN; age++) {
        if (greens[(count - age) % MAX_GREEN].handle == handle)
            return greens[(count - age) % MAX_GREEN].primary;
    }
    return NULL;
}

bool contexts_have_green(void)
{
    return green_count > 0;
}

void contexts_find_current(struct cuda_call *call)
{
    cuda.cuCtxGetCurrent(&call->context);
    CUcontext primary = contexts_of_green(call->context);
    call->is_current = call->context && !primary;
    if (primary)
        call->context = primary;
}

static void describe(struct object *object, bool restated)
{
    const struct context *context = (const struct context *)object;
    EMIT(device, .handle = WORD(context_device(context)), .name = context->name,
         .version = context->version, .extensions = "", .address_bits = 64);
    EMIT(object, OBJECT_FIELDS(object, restated), .kind = TRACE_object_context);
    // The runtime makes it, and no program is expected to destroy it.
    EMIT(lent, .handle = WORD(object->handle));
}

static const struct object_class context_class = {.kind = TRACE_object_context,
                                                  .describe = describe};

static const struct context *find(CUcontext handle)
{
    struct context *context = registry_lock(handle, TRACE_object_context);
    if (context)
        registry_unlock(&context->base.object);
    return context;
}

static void add(CUcontext handle)
{
    struct context *context = registry_new(&context_class, sizeof *context, handle, NULL);
    if (!context)
        return;
    int major = 0, minor = 0;
    context->base.context = handle;
    cuda.cuCtxGetDevice(&context->device);
    cuda.cuDeviceGetName(context->name, sizeof context->name, context->device);
    cuda.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                              context->device);
    cuda.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                              context->device);
    cuda.cuDeviceGetAttribute(&context->processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                              context->device);
    int reaches_pageable = false;
    cuda.cuDeviceGetAttribute(&reaches_pageable, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,
                              context->device);
    context->reaches_pageable = reaches_pageable;
    context->architecture = 10 * major + minor;
    snprintf(context->version, sizeof context->version, "sm_%d", context->architecture);
    registry_add(&context->base.object);
}

const struct context *contexts_use(CUcontext handle)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    const struct context *context = find(handle);
    if (context || !handle)
        return context;
    ISOLATED;
    pthread_mutex_lock(&mutex);
    if (!find(handle))
        add(handle);
    pthread_mutex_unlock(&mutex);
    return find(handle);
}

void *contexts_new_object(const struct cuda_call *call, const struct object_class *class,
                          size_t size, const void *handle)
{
    struct context_object *base = registry_new(class, size, handle, call->site);
    if (base)
        base->context = call->context;
    return base;
}

void contexts_release(struct cuda_call *call, const void *handle, enum trace_object_kind kind)
{
    struct object *object = registry_lock(handle, kind);
    EMIT_CALL(call, release, .handle = WORD(handle));
    if (object) {
        object->references = 0;
        registry_unlock_and_collect(object);
    }
}

struct ending {
    CUcontext context;
    bool is_asked_for;
};

static bool ends(struct object *object, const void *data)
{
    const struct ending *ending = data;
    if ((object->class != &context_class && object->class->pass != CONTEXT_OBJECT_PASS) ||
        ((const struct context_object *)object)->context != ending->context)
        return false;
    if (ending->is_asked_for)
        EMIT(lent, .handle = WORD(object->handle));
    return true;
}

void contexts_end(CUcontext handle, bool is_asked_for)
{
    registry_sweep(ends, &(struct ending){handle, is_asked_for});
}
