// The program's live mappings. They are kept by buffer number, which all views of a buffer share.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mapping {
    const void *handle, *pointer;
    size_t contiguous_bytes;
    bool writes;
    bool is_ready; // the map was blocking, so the memory can be read until the unmap
    struct mapping *prev, *next;
};

// Adds a copy of `model`.
void mappings_add(uint64_t number, const struct mapping *model);

// Removes one mapping of the object `handle`, and copies it to `taken`: the one at `pointer`, or
// any if that is NULL. Returns whether there was one.
bool mappings_take(uint64_t number, const void *handle, const void *pointer, struct mapping *taken);

// Removes all mappings of an object that is gone.
void mappings_forget(uint64_t number, const void *handle);

// Whether any view of the buffer is mapped.
bool mappings_exist(uint64_t number);

// Whether any view of the buffer is mapped for writing. Reading the buffer is undefined then
// (OpenCL 3.0, 5.5.4).
bool mappings_has_writer(uint64_t number);
