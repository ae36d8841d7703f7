// Memory objects: buffers, sub-buffers, images, pipes, and memory that is known by its address.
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

// What the shim's own commands use on memory that is known by its address. Shared virtual memory
// and unified shared memory each have such functions.
struct pointer_functions {
    cl_int (*copy)(cl_command_queue queue, cl_bool blocking, void *target, const void *source,
                   size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event);
    cl_int (*set_argument)(cl_kernel kernel, cl_uint index, const void *pointer);
};

struct memory {
    struct object object;
    enum trace_memory_kind kind;
    bool foreign; // it can change without an OpenCL command, or its layout is not followed
    cl_context context;
    uint64_t number; // shared by all objects that are views of the same bytes
    size_t origin, size;
    cl_mem_flags flags; // with those inherited
    uint64_t usm;       // one bit of TRACE_MEMORY_USM, or 0
    const void *host;
    size_t image[IMAGE_WORDS];
    struct pointer_functions functions;
    // Only while the creation is being described.
    struct trace_bytes first_bytes;
    enum trace_function function; // where the event also stands for the call
};

// Copies what is known of a live memory object.
bool memory_find(const void *handle, struct memory *copy);

// Whether an object of the registry is a `struct memory`.
bool memory_is_opencls(const struct object *object);

// A new object with a number of its own, yet to be given to objects_add(). May be NULL.
struct memory *memory_new(const struct call *call, enum trace_memory_kind kind, const void *handle,
                          cl_context context);
