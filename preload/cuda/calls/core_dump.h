// Reads a CUDA core dump, whose layout NVIDIA gives in cudacoredump.h.
#pragma once

#include "tracepoints/format.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What is not known stays zero.
struct dumped_fault {
    char symbol[TRACE_BYTES_CHUNK / 2]; // of the kernel
    uint64_t global[3], item[3];        // the grid in threads, and the one that faulted
    bool has_item;
    uint64_t frames[TRACE_MAX_FRAMES]; // addresses of code, the innermost first
    uint32_t frame_count;
    uint64_t values[256]; // the start of the kernel's parameters, as the device has them
    uint32_t value_count;
    const char *module; // the kernel's cubin as it was loaded; within the dump
    size_t module_size;
    bool has_lines;
};

// `fault` must be zeroed.
void core_dump_read(const char *bytes, size_t size, struct dumped_fault *fault);
