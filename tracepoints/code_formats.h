// Recognizes the program binaries that can be analyzed, for the shim and the analyzer alike.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool trace_is_spirv(const void *bytes, size_t size)
{
    static const uint32_t magic = 0x07230203;
    return size >= sizeof magic && memcmp(bytes, &magic, sizeof magic) == 0;
}

// NVIDIA's OpenCL driver gives a program's PTX as its binary. That begins with a few comments.
static inline bool trace_is_ptx(const void *bytes, size_t size)
{
    enum { HEAD_BYTES = 1024 };
    static const char directive[] = "\n.target sm_";
    return size && *(const char *)bytes == '/' &&
           memmem(bytes, size < HEAD_BYTES ? size : HEAD_BYTES, directive, sizeof directive - 1);
}
