// Buffers with a guard zone at each end. The program's handle is a sub-buffer of a padded buffer,
// so the driver itself keeps transfers within the program's bytes.
#pragma once

#include "preload/opencl/calls/call.h"

// A page, so that mapped pointers and sub-buffers are aligned as they would have been.
enum { ZONE_BYTES = 4096, PADDING = 2 * ZONE_BYTES };

// Read as any floating-point type, these bytes are small and finite. Buffers differ in them, so
// that a copy from one zone to another shows.
static inline uint8_t zones_pattern(uint64_t buffer)
{
    enum { FIRST_PATTERN = 0x90, PATTERNS = 41 };
    return (uint8_t)(FIRST_PATTERN + buffer % PATTERNS);
}

// A handle of the program's that leads into a padded buffer. It is either the *whole*, which the
// program got in place of the buffer that it asked for, or a *part*: a sub-buffer or an image that
// the program made from the whole.
struct padded_view {
    cl_mem handle;
    cl_mem whole;  // equals `handle`, unless this is a part
    cl_mem padded; // a zone, the `size` bytes of the whole, and a zone
    // Where `padded` is an address and no handle, the function that makes it a kernel's argument.
    cl_int (*set_pointer)(cl_kernel kernel, cl_uint index, const void *pointer);
    size_t size, origin;
    uint8_t pattern; // of each byte of the zones
    bool is_image;
    cl_mem_flags flags; // for the whole, what the driver would report; for a part, as asked for

    // The rest is set only for the whole.
    cl_context context;

    bool has_properties;
    cl_uint hidden_references; // of the handle, which the program must not see
    cl_uint context_references;
    bool counts_parts; // the driver counts a sub-buffer as a reference to its buffer
    char *contents;    // on PoCL, the host address of the bytes between the zones; else NULL
    // A second buffer on those bytes, once aliases.c has needed one.
    cl_mem alias;
};

// Has the program's buffers padded from now on.
void zones_attach(void);

// Copies what is known of the handle. Returns false if it leads into no padded buffer.
bool zones_find(cl_mem handle, struct padded_view *copy);

// Enters a sub-buffer or image that is made from `whole`, and keeps `whole` alive for it.
void zones_add_part(const struct padded_view *whole, cl_mem part, cl_mem_flags flags, size_t origin,
                    bool is_image);

// Gives the whole this alias, unless it has one by now. Returns the one that it has.
cl_mem zones_set_alias(cl_mem whole, cl_mem alias);

// What the padding has added to the context's count of references.
cl_uint zones_references(cl_context context);
