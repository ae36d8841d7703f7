// The trace format's version and enumerations: what the writer and the reader of a trace share.
#pragma once

#include "tracepoints/interfaces.h"

#include <stdint.h>

enum { TRACE_FORMAT_VERSION = 2 };

enum {
    TRACE_MAX_SAMPLE_BYTES = 4096,
    TRACE_MAX_ARGUMENT_BYTES = 4096,
    TRACE_MAX_ARGUMENTS = 1024,
    TRACE_MAX_FRAMES = 16,
    // LTTng drops an event that is larger than a sub-buffer, and its default one is not large.
    TRACE_TEXT_CHUNK = 3072,
    TRACE_BYTES_CHUNK = 7680, // two fit in the smallest sub-buffer of a ring
};

// Readers know a function by its label, so its number may change from one release to the next.
enum trace_function {
    TRACE_FUNCTION_none,           // the event stands for no call
    TRACE_FUNCTION_ldchecker_mark, // a point that the program names
    TRACE_FUNCTION_extension,      // a function that was found by address query
#define TRACE_FUNCTION_NUMBER(name, ...) TRACE_FUNCTION_##name,
#define TRACE_FUNCTION_NUMBERS(name, functions, labelled) functions
    TRACE_INTERFACES(TRACE_FUNCTION_NUMBERS, TRACE_FUNCTION_NUMBER)
#undef TRACE_FUNCTION_NUMBERS
#undef TRACE_FUNCTION_NUMBER
};

// The numbers of these enumerations are part of the format: add values at the end.
// clang-format off
#define TRACE_VALUES_ending(V, e) V(e, exit) V(e, quick_exit) V(e, exec)
#define TRACE_VALUES_object(V, e) \
    V(e, context) V(e, queue) V(e, memory) V(e, program) V(e, kernel) V(e, event) V(e, sampler) \
    V(e, user_event) V(e, device) V(e, list)
#define TRACE_VALUES_memory(V, e) V(e, buffer) V(e, sub_buffer) V(e, image) V(e, pipe) V(e, svm)
#define TRACE_VALUES_origin(V, e) V(e, source) V(e, binary) V(e, il) V(e, built_in) V(e, unknown) \
    V(e, module)
#define TRACE_VALUES_text(V, e) \
    V(e, source) V(e, options) V(e, directory) V(e, header) V(e, log) V(e, binary) \
    V(e, constants)
#define TRACE_VALUES_argument(V, e) V(e, unset) V(e, bytes) V(e, null) V(e, svm) V(e, unknown)
#define TRACE_VALUES_transfer(V, e) V(e, read) V(e, write) V(e, copy) V(e, fill)
#define TRACE_VALUES_command(V, e) \
    V(e, marker) V(e, barrier) V(e, migrate) V(e, discard) V(e, free) V(e, opaque) \
    V(e, record) V(e, allocate) V(e, graph) V(e, host) V(e, empty) V(e, discard_ranges)
#define TRACE_VALUES_callback(V, e) \
    V(e, event) V(e, build) V(e, error) V(e, destructor) V(e, free) V(e, host)
#define TRACE_VALUES_watch(V, e) \
    V(e, download) V(e, upload) V(e, unfinished_map) V(e, read_mapping) V(e, unmapped) \
    V(e, task_download) V(e, task_upload) V(e, stale_original) V(e, stale_copy) V(e, unwritten) \
    V(e, outside) V(e, host_pointer)
#define TRACE_VALUES_access(V, e) V(e, read) V(e, write) V(e, either) V(e, free) V(e, change)
#define TRACE_VALUES_gap(V, e) \
    V(e, partial) V(e, no_watchpoints) V(e, budget) V(e, interrupted) V(e, device)
#define TRACE_VALUES_moment(V, e) V(e, before) V(e, after) V(e, completion)
#define TRACE_VALUES_guard(V, e) V(e, intact) V(e, overwritten) V(e, unattributed) V(e, unchecked)
#define TRACE_VALUES_capture(V, e) \
    V(e, begun) V(e, over_limit) V(e, unchained) V(e, off_limits) V(e, refused) V(e, disturbed) \
    V(e, image) V(e, sampler)
#define TRACE_VALUES_scope(V, e) \
    V(e, push) V(e, pop) V(e, start) V(e, end) V(e, mark) V(e, test) V(e, pauses)

#define TRACE_ENUMERATIONS(E) \
    E(watch) E(access) E(gap) \
    E(ending) E(object) E(memory) E(origin) E(text) E(argument) E(transfer) E(command) \
    E(callback) E(moment) E(guard) E(capture) E(scope)
// clang-format on

// Each value becomes a constant such as TRACE_memory_image.
#define TRACE_CONSTANT(enumeration, value) TRACE_##enumeration##_##value,
#define TRACE_ENUMERATION(name) enum trace_##name##_kind{TRACE_VALUES_##name(TRACE_CONSTANT, name)};
TRACE_ENUMERATIONS(TRACE_ENUMERATION)
#undef TRACE_ENUMERATION
#undef TRACE_CONSTANT

// The `restated` of a `process` event.
enum trace_restated {
    TRACE_RESTATED_NOT,
    TRACE_RESTATED_LATE,  // the process's first event, but not at its first call
    TRACE_RESTATED_AGAIN, // it has written events before
};

// The `blocking` of a transfer.
enum {
    TRACE_BLOCKING_NOT,
    TRACE_BLOCKING_WHOLLY,
    TRACE_BLOCKING_FOR_SOURCE, // the driver is done with the host's bytes when the call returns
    TRACE_BLOCKING_FOR_QUEUE,  // the same, and the call has first waited for the earlier commands
};

// The `status` of a `failed` call that does not count, as a runtime will make it again.
#define TRACE_STATUS_REPEATED INT32_MIN

// The `finished` of a `settled` event. BEGUN and NOT_BEGUN come only after a fault on the device.
// WATCHED says that the trace will tell of the launch's end as soon as the shim can learn of it.
// RUNNING says the same of one that has begun.
enum {
    TRACE_SETTLED_UNKNOWN,
    TRACE_SETTLED_FINISHED,
    TRACE_SETTLED_BEGUN,
    TRACE_SETTLED_NOT_BEGUN,
    TRACE_SETTLED_WATCHED,
    TRACE_SETTLED_RUNNING
};

// In a grid's `memories`, `sample` events and the like, an argument's index stands for a pointer
// that is all of it. This stands for one at a multiple of 8 bytes within it.
#define TRACE_MEMBER_PLACE(index, offset) ((uint32_t)(index) | (uint32_t)((offset) / 8 + 1) << 16)
#define TRACE_PLACE_INDEX(place) ((place)&0xffff)
#define TRACE_PLACE_OFFSET(place) ((((place) >> 16) - 1) << 3)

// The `traits` of a block.
enum {
    TRACE_BLOCK_FILLED = 1,   // an operator writes it, or it was made before the trace
    TRACE_BLOCK_OF_GRAPH = 2, // of a private pool, whose graphs use it also once it is freed
    TRACE_BLOCK_RESTATED = 4,
    TRACE_BLOCK_OF_NVTX = 8, // NVTX has told of it, and not of its stream
    TRACE_BLOCK_OF_CUPY = 16,
};

// In a grid's `memories`, in place of a handle: pageable memory of the host's.
enum { TRACE_PAGEABLE_UNREACHABLE = 1, TRACE_PAGEABLE_REACHABLE = 2 };

// The bits that OpenCL's own flags and properties keep in a trace. Vendors use some of the rest.
#define TRACE_OPENCL_BITS UINT64_C(0xffffffff)

// CUDA's own bits of a queue's `properties`, and of a memory's `flags`, beside OpenCL's.
#define TRACE_QUEUE_LEGACY (UINT64_C(1) << 32)
#define TRACE_QUEUE_JOINS_LEGACY (UINT64_C(1) << 33)
#define TRACE_QUEUE_PER_THREAD (UINT64_C(1) << 34)
#define TRACE_MEMORY_DEVICE (UINT64_C(1) << 32)
#define TRACE_MEMORY_PINNED (UINT64_C(1) << 33)
#define TRACE_MEMORY_MANAGED (UINT64_C(1) << 34)
#define TRACE_MEMORY_STREAM_ORDERED (UINT64_C(1) << 35)
#define TRACE_MEMORY_VIRTUAL (UINT64_C(1) << 41) // a range of addresses that the program has mapped
#define TRACE_MEMORY_VARIABLE (UINT64_C(1) << 42)
#define TRACE_MEMORY_IMPORTED (UINT64_C(1) << 43)
#define TRACE_MEMORY_OF_GRAPH (UINT64_C(1) << 44)

// OpenCL's bits of the `flags` of unified shared memory.
#define TRACE_MEMORY_USM_HOST (UINT64_C(1) << 45)
#define TRACE_MEMORY_USM_DEVICE (UINT64_C(1) << 46)
#define TRACE_MEMORY_USM_SHARED (UINT64_C(1) << 47)
#define TRACE_MEMORY_USM (TRACE_MEMORY_USM_HOST | TRACE_MEMORY_USM_DEVICE | TRACE_MEMORY_USM_SHARED)

// OpenMP's bits of a memory's `flags`.
#define TRACE_MEMORY_MAPPED (UINT64_C(1) << 36)
#define TRACE_MEMORY_ALLOCATED (UINT64_C(1) << 37)
#define TRACE_MEMORY_DECLARED (UINT64_C(1) << 38)
#define TRACE_MEMORY_OUT_OF_REACH (UINT64_C(1) << 39) // of the region that it is mapped for
#define TRACE_MEMORY_INPUT (UINT64_C(1) << 40)        // of that region, and not copied back
