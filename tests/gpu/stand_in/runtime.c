// A stand-in for the static runtime, for `nvcc -cudart none`. The real one needs private tables of
// the driver's. Like it, this gets at the driver by dlsym() and cuGetProcAddress(), and makes a
// context current when a call asks for one. STAND_IN_RELEASE is the release that it claims.
#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define FUNCTION(name, ...)                          \
    int stand_in_##name(__VA_ARGS__) __asm__(#name); \
    int stand_in_##name(__VA_ARGS__)

#define WORD(value) ((uint64_t)(value))

enum { MAX_WORDS = 11, MAX_SYMBOLS = 64 };

typedef struct {
    unsigned x, y, z;
} Sizes;

typedef int DriverFunction(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                           uint64_t, uint64_t, uint64_t, uint64_t);

static int last_status;

static int call_once(const char *name, const uint64_t *words)
{
    static int (*find)(const char *, DriverFunction **, int, uint64_t, void *);
    if (!find)
        find = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    const char *release = getenv("STAND_IN_RELEASE");
    DriverFunction *function;
    if (find(name, &function, release ? (int)strtol(release, NULL, 10) : 13000, 0, NULL) != 0)
        abort();
    return function(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7],
                    words[8], words[9], words[10]);
}

#define WORDS(...) ((const uint64_t[MAX_WORDS]){__VA_ARGS__})

static void use_context(void)
{
    CUcontext context = NULL;
    call_once("cuCtxGetCurrent", WORDS(WORD(&context)));
    if (context)
        return;
    call_once("cuInit", WORDS(0));
    call_once("cuDevicePrimaryCtxRetain", WORDS(WORD(&context)));
    call_once("cuCtxSetCurrent", WORDS(WORD(context)));
}

static int call(const char *name, const uint64_t *words)
{
    use_context();
    int status = call_once(name, words);
    last_status = status ? status : last_status;
    return status;
}

// A function whose arguments are the driver's.
#define PLAIN(name, driver)                                                    \
    FUNCTION(name, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e) \
    {                                                                          \
        return call(#driver, WORDS(a, b, c, d, e));                            \
    }
PLAIN(cudaEventCreateWithFlags, cuEventCreate)
PLAIN(cudaEventDestroy, cuEventDestroy)
PLAIN(cudaEventQuery, cuEventQuery)
PLAIN(cudaEventRecord, cuEventRecord)
PLAIN(cudaFree, cuMemFree)
PLAIN(cudaFreeAsync, cuMemFreeAsync)
PLAIN(cudaFreeHost, cuMemFreeHost)
PLAIN(cudaGraphInstantiate, cuGraphInstantiateWithFlags)
PLAIN(cudaGraphLaunch, cuGraphLaunch)
PLAIN(cudaHostAlloc, cuMemHostAlloc)
PLAIN(cudaLaunchHostFunc, cuLaunchHostFunc)
PLAIN(cudaMalloc, cuMemAlloc)
PLAIN(cudaMallocAsync, cuMemAllocAsync)
PLAIN(cudaMallocManaged, cuMemAllocManaged)
PLAIN(cudaMemcpy, cuMemcpy)
PLAIN(cudaMemset, cuMemsetD8)
PLAIN(cudaMemset2D, cuMemsetD2D8)
PLAIN(cudaMemsetAsync, cuMemsetD8Async)
PLAIN(cudaStreamBeginCapture, cuStreamBeginCapture)
PLAIN(cudaStreamCreateWithFlags, cuStreamCreate)
PLAIN(cudaStreamDestroy, cuStreamDestroy)
PLAIN(cudaStreamEndCapture, cuStreamEndCapture)
PLAIN(cudaStreamSynchronize, cuStreamSynchronize)
PLAIN(cudaStreamWaitEvent, cuStreamWaitEvent)

FUNCTION(cudaGetLastError, void)
{
    return last_status;
}

FUNCTION(cudaEventCreate, CUevent *event)
{
    return call("cuEventCreate", WORDS(WORD(event)));
}

FUNCTION(cudaDeviceSynchronize, void)
{
    int status = call_once("cuCtxSynchronize", WORDS(0));
    return status == CUDA_ERROR_INVALID_CONTEXT ? call("cuCtxSynchronize", WORDS(0)) : status;
}

FUNCTION(cudaDeviceReset, void)
{
    return call("cuDevicePrimaryCtxReset", WORDS(0));
}

FUNCTION(cudaMemcpyAsync, uint64_t target, uint64_t source, size_t size, int kind, CUstream stream)
{
    (void)kind;
    return call("cuMemcpyAsync", WORDS(target, source, size, WORD(stream)));
}

// Kernels and variables, by their addresses on the host. There is one module.
static struct symbol {
    const void *host;
    const char *name;
    size_t size; // of a variable
    uint64_t handle;
} symbols[MAX_SYMBOLS];
static size_t symbol_count;
static void *image;

void **register_image(void **wrapper) __asm__("__cudaRegisterFatBinary");
void **register_image(void **wrapper)
{
    image = wrapper[1];
    return &image;
}

FUNCTION(__cudaRegisterFunction, void **module, const void *host, const char *name)
{
    symbols[symbol_count++] = (struct symbol){host, name, 0, 0};
    return module != NULL;
}

FUNCTION(__cudaRegisterVar, void **module, const void *host, const char *address, const char *name,
         int is_external, size_t size)
{
    (void)address, (void)is_external;
    symbols[symbol_count++] = (struct symbol){host, name, size, 0};
    return module != NULL;
}

#define IGNORED(name)    \
    FUNCTION(name, void) \
    {                    \
        return 0;        \
    }
IGNORED(__cudaRegisterFatBinaryEnd)
IGNORED(__cudaUnregisterFatBinary)
IGNORED(__cudaInitModule)

static uint64_t handle_of(const void *host)
{
    static CUmodule module;
    if (!module)
        call("cuModuleLoadData", WORDS(WORD(&module), WORD(image)));
    struct symbol *symbol = symbols;
    while (symbol->host != host)
        symbol++;
    if (!symbol->handle && symbol->size)
        call("cuModuleGetGlobal",
             WORDS(WORD(&symbol->handle), WORD(&symbol->size), WORD(module), WORD(symbol->name)));
    else if (!symbol->handle)
        call("cuModuleGetFunction", WORDS(WORD(&symbol->handle), WORD(module), WORD(symbol->name)));
    return symbol->handle;
}

FUNCTION(cudaGetFuncBySymbol, uint64_t *function, const void *host)
{
    *function = handle_of(host);
    return 0;
}

FUNCTION(__cudaGetKernel, uint64_t *kernel, const void *host)
{
    return stand_in_cudaGetFuncBySymbol(kernel, host);
}

FUNCTION(cudaMemcpyToSymbolAsync, const void *host, uint64_t source, size_t size, size_t offset,
         int kind, CUstream stream)
{
    (void)kind;
    return call("cuMemcpyAsync", WORDS(handle_of(host) + offset, source, size, WORD(stream)));
}

static _Thread_local struct {
    Sizes grid, block;
    size_t shared;
    void *stream;
} pushed;

FUNCTION(__cudaPushCallConfiguration, Sizes grid, Sizes block, size_t shared, void *stream)
{
    pushed = (__typeof__(pushed)){grid, block, shared, stream};
    return 0;
}

FUNCTION(__cudaPopCallConfiguration, Sizes *grid, Sizes *block, size_t *shared, void **stream)
{
    *grid = pushed.grid;
    *block = pushed.block;
    *shared = pushed.shared;
    *stream = pushed.stream;
    return 0;
}

FUNCTION(__cudaLaunchKernel, uint64_t kernel, Sizes grid, Sizes block, void **parameters,
         size_t shared, void *stream)
{
    return call("cuLaunchKernel", WORDS(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                        shared, WORD(stream), WORD(parameters)));
}

// The runtime's struct is as the driver's, but for the size of one member.
FUNCTION(cudaLaunchKernelExC, const CUlaunchConfig *configuration, const void *host,
         void **parameters)
{
    return call("cuLaunchKernelEx", WORDS(WORD(configuration), handle_of(host), WORD(parameters)));
}

// Only scenes that need a card call these.
#define MISSING(name)    \
    FUNCTION(name, void) \
    {                    \
        abort();         \
    }
MISSING(cudaFuncGetAttributes)
MISSING(cudaGetSymbolAddress)
MISSING(cudaGraphDestroy)
MISSING(cudaGraphExecDestroy)
MISSING(cudaGraphGetNodes)
MISSING(cudaMallocPitch)
MISSING(cudaMemcpy2D)
MISSING(cudaMemcpyToSymbol)
MISSING(cudaSetDevice)
