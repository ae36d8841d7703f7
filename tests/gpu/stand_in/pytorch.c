// With runtime.c, stands in for the runtime of CUDA 12 and for cuBLAS under a real PyTorch, into
// which it is preloaded. Its allocators, operators and launches are then the real ones.
#include "runtime.h"

#include <string.h>

#define IGNORED(name)    \
    FUNCTION(name, void) \
    {                    \
        return 0;        \
    }
IGNORED(cublasSetMathMode)
IGNORED(cublasSetPointerMode_v2)
IGNORED(cublasSetWorkspace_v2)
IGNORED(cudaFuncSetAttribute)
IGNORED(cudaPeekAtLastError)
IGNORED(cudaSetDevice)
IGNORED(cudaThreadExchangeStreamCaptureMode)

#define ANSWER(name, value)     \
    FUNCTION(name, int *answer) \
    {                           \
        *answer = (value);      \
        return 0;               \
    }
ANSWER(cudaDriverGetVersion, 13000)
ANSWER(cudaEventElapsedTime, 0x3f800000) // a millisecond
ANSWER(cudaGetDevice, 0)
ANSWER(cudaGetDeviceCount, call("cuInit", WORDS(0)) == 0)
ANSWER(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 2)
ANSWER(cudaRuntimeGetVersion, 12090)

PLAIN(cudaDeviceGetAttribute, cuDeviceGetAttribute)
PLAIN(cudaEventRecordWithFlags, cuEventRecord)
PLAIN(cudaEventSynchronize, cuEventSynchronize)
PLAIN(cudaGraphDestroy, cuGraphDestroy)
PLAIN(cudaGraphExecDestroy, cuGraphExecDestroy)
PLAIN(cudaGraphGetNodes, cuGraphGetNodes)
PLAIN(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags)
PLAIN(cudaStreamCreateWithPriority, cuStreamCreate)
PLAIN(cudaStreamIsCapturing, cuStreamIsCapturing)

FUNCTION(cudaDeviceGetStreamPriorityRange, int *least, int *greatest)
{
    *least = 0;
    *greatest = -1;
    return 0;
}

FUNCTION(cudaMemGetInfo, size_t *free, size_t *total)
{
    *free = *total = (size_t)16 << 30;
    return 0;
}

// By their offsets in the struct of release 12, which the headers of 13 no longer have.
FUNCTION(cudaGetDeviceProperties_v2, int *properties)
{
    static const int values[][2] = {
        {292, 4},         {296, 48 << 10}, {304, 65536},    {308, 32},        {320, 1024},
        {324, 1024},      {328, 1024},     {332, 64},       {336, INT32_MAX}, {340, 65535},
        {344, 65535},     {360, 9},        {388, 132},      {616, 1 << 20},   {624, 2048},
        {640, 228 << 10}, {648, 65536},    {696, 227 << 10}};
    memset(properties, 0, 1032);
    memcpy(properties, "Stand-in", sizeof "Stand-in");
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        properties[values[i][0] / 4] = values[i][1];
    return 0;
}

FUNCTION(cudaFuncGetAttributes, int *attributes)
{
    enum { MOST_THREADS = 6, PTX_VERSION = 8, BINARY_VERSION = 9 };
    memset(attributes, 0, 64);
    attributes[MOST_THREADS] = 1024;
    attributes[PTX_VERSION] = attributes[BINARY_VERSION] = 90;
    return 0;
}

FUNCTION(cudaPointerGetAttributes, int *attributes, uint64_t address)
{
    memset(attributes, 0, 24);
    CUresult (*ask)(void *, int, uint64_t) = find_function("cuPointerGetAttribute");
    ask(attributes, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    return 0;
}

FUNCTION(cudaStreamGetCaptureInfo_v2, uint64_t stream, uint64_t status, uint64_t *id)
{
    if (id)
        *id = stream;
    return call("cuStreamIsCapturing", WORDS(stream, status));
}

static int unsupported(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

FUNCTION(cudaGetDriverEntryPointByVersion, const char *name, void **function, unsigned version,
         uint64_t flags, int *status)
{
    (void)version, (void)flags;
    *function = find_function(name) ? find_function(name) : (void *)unsupported;
    return *status = 0;
}

FUNCTION(cudaLaunchKernel, const void *host, Sizes grid, Sizes block, void **parameters,
         size_t shared, void *stream)
{
    return call("cuLaunchKernel", WORDS(handle_of(host), grid.x, grid.y, grid.z, block.x, block.y,
                                        block.z, shared, WORD(stream), WORD(parameters)));
}

// A handle holds its stream.
FUNCTION(cublasCreate_v2, uint64_t **handle)
{
    static uint64_t handles[64], *next = handles;
    *handle = next++;
    return 0;
}

FUNCTION(cublasSetStream_v2, uint64_t *handle, uint64_t stream)
{
    *handle = stream;
    return 0;
}

FUNCTION(cublasGetMathMode, const void *handle, int *mode)
{
    return *mode = !handle;
}

static int multiply(uint64_t stream, uint64_t a, uint64_t b, uint64_t c)
{
    static const char ptx[] = ".entry gemm(.param .align 8 .b8 operands[24]) {}";
    static uint64_t module, kernel;
    if (!module) {
        call("cuModuleLoadData", WORDS(WORD(&module), WORD(ptx)));
        call("cuModuleGetFunction", WORDS(WORD(&kernel), module, WORD("gemm")));
    }
    void *parameters[] = {(uint64_t[]){a, b, c}};
    return call("cuLaunchKernel", WORDS(kernel, 1, 1, 1, 128, 1, 1, 0, stream, WORD(parameters)));
}

// The three matrices are among the arguments on the stack, which begin with the seventh.
typedef struct {
    uint64_t words[16];
} Stacked;

#define PRODUCT(name, a, b, c)                                                             \
    FUNCTION(name, const uint64_t *handle, Stacked rest)                                   \
    {                                                                                      \
        return multiply(*handle, rest.words[(a)-6], rest.words[(b)-6], rest.words[(c)-6]); \
    }
PRODUCT(cublasSgemm_v2, 7, 9, 12)
PRODUCT(cublasSgemmStridedBatched, 7, 10, 14)
PRODUCT(cublasGemmEx, 7, 10, 14)
PRODUCT(cublasGemmStridedBatchedEx, 7, 11, 16)

FUNCTION(cublasLtMatmulAlgoGetHeuristic, Stacked rest)
{
    *(int *)rest.words[3] = 1;
    return 0;
}

FUNCTION(cublasLtMatmul, void *handle, void *plan, void *alpha, uint64_t a, void *layout,
         uint64_t b, Stacked rest)
{
    (void)handle, (void)plan, (void)alpha, (void)layout;
    return multiply(rest.words[9], a, b, rest.words[4]);
}
