// Memory objects: buffers, sub-buffers, images, pipes and shared virtual memory.
#pragma once

#include "preload/opencl/calls/objects.h"

// The order of the `image` field of a `memory` event. The sizes are those of an origin or region.
enum {
    IMAGE_WIDTH,
    IMAGE_HEIGHT,
    IMAGE_DEPTH,
    IMAGE_ELEMENT_SIZE,
    IMAGE_CHANNEL_ORDER,
    IMAGE_CHANNEL_TYPE,
    IMAGE_WORDS
};

struct memory {
    struct object object;
    enum trace_memory_kind kind;
    bool foreign; // it can change without an OpenCL command, or its layout is not followed
    cl_context context;
    uint64_t number; // shared by all objects that are views of the same bytes
    size_t origin, size;
    cl_mem_flags flags; // with those inherited
    const void *host;
    size_t image[IMAGE_WORDS];
    // Only while the creation is being described.
    struct trace_bytes first_bytes;
    enum trace_function function; // where the event also stands for the call
};

// Copies what is known of a live memory object.
bool memory_find(const void *handle, struct memory *copy);

// A new object with a number of its own, yet to be given to objects_add(). May be NULL.
struct memory *memory_new(const struct call *call, enum trace_memory_kind kind, const void *handle,
                          cl_context context);
