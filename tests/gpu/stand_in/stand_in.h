// A stand-in for libcuda.so.1, with one device. Each command is done at
// once, and of kernels only the shim's own run. No function is safe for two threads at once.
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <string.h>

// The name in the library is written out, so the header's macros and prototypes play no part.
#define FUNCTION(name, ...)                               \
    CUresult stand_in_##name(__VA_ARGS__) __asm__(#name); \
    CUresult stand_in_##name(__VA_ARGS__)

enum { MAX_PARAMETERS = 64, MAX_PARAMETER_BYTES = 4096, MAX_EDGES = 8 };

struct CUfunc_st {
    const char *name;
    struct CUmod_st *module;
    size_t count, offsets[MAX_PARAMETERS], sizes[MAX_PARAMETERS];
};

// The last nodes of a capture.
struct frontier {
    CUgraph graph; // NULL outside a capture
    size_t count;
    CUgraphNode nodes[MAX_EDGES];
};

struct CUstream_st {
    struct frontier frontier;
    struct CUstream_st *next;
    bool is_destroyed;
};

struct CUevent_st {
    struct frontier frontier;
};

// Not 0 after a fault, until a reset.
extern CUresult sticky_status;
extern bool is_hung;

// memory.c
void *bytes_at(CUdeviceptr address);
CUdeviceptr allocate(size_t size, CUmemorytype type);
CUresult copy(CUdeviceptr target, CUdeviceptr source, size_t size);

// kernels.c
CUresult run_kernel(CUfunction function, unsigned blocks, void **parameters);

// cubins.c: the cubin of a fat binary, which is never freed; or NULL.
const char *unpack_cubin(const char *image, size_t size);
bool read_cubin_parameters(CUfunction function, const char *cubin);

// digest.cpp
void run_digest(unsigned blocks, void **parameters);

// graphs.c: if the stream is being captured, adds such a node and returns true.
bool capture(CUstream stream, CUgraphNodeType type, const void *parameters, size_t size);
