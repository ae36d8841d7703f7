// A stand-in for the static runtime, for `nvcc -cudart none`. The real one needs private tables of
// the driver's. Like it, this gets at the driver by dlsym() and cuGetProcAddress(), and makes a
// context current when a call asks for one. STAND_IN_RELEASE is the release that it claims.
#include "runtime.h"

#include <dlfcn.h>
#include <search.h>
#include <stdlib.h>

typedef int DriverFunction(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                           uint64_t, uint64_t, uint64_t, uint64_t);

static int last_status;

void *find_function(const char *name)
{
    static int (*find)(const char *, void **, int, uint64_t, void *);
    if (!find)
        find = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    const char *release = getenv("STAND_IN_RELEASE");
    void *function = NULL;
    find(name, &function, release ? (int)strtol(release, NULL, 10) : 13000, 0, NULL);
    return function;
}

// Each name is a literal, and is looked up once.
static int call_once(const char *name, const uint64_t *words)
{
    static struct {
        const char *name;
        DriverFunction *function;
    } known[256], *end = known;
    __typeof__(end) entry = known;
    while (entry < end && entry->name != name)
        entry++;
    if (entry == end)
        *end++ = (__typeof__(*end)){name, find_function(name)};
    return entry->function(words[0], words[1], words[2], words[3], words[4], words[5], words[6],
                           words[7], words[8], words[9], words[10]);
}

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

int call(const char *name, const uint64_t *words)
{
    use_context();
    int status = call_once(name, words);
    last_status = status ? status : last_status;
    return status;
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

FUNCTION(cudaMalloc, uint64_t *start, size_t size)
{
    *start = 0;
    return size ? call("cuMemAlloc", WORDS(WORD(start), size)) : 0;
}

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

struct module {
    const void *image;
    CUmodule handle; // NULL until it is first needed
};

// A kernel or a variable.
struct symbol {
    const void *host;
    struct module *module;
    const char *name;
    size_t size; // of a variable
    uint64_t handle;
};

static void *symbols;

static int compare_symbols(const void *left, const void *right)
{
    const void *a = ((const struct symbol *)left)->host, *b = ((const struct symbol *)right)->host;
    return (a > b) - (a < b);
}

static int add_symbol(struct symbol symbol)
{
    struct symbol *copy = malloc(sizeof *copy);
    *copy = symbol;
    return !tsearch(copy, &symbols, compare_symbols); // NOLINT(clang-analyzer-unix.Malloc)
}

struct module *register_image(void **wrapper) __asm__("__cudaRegisterFatBinary");
struct module *register_image(void **wrapper)
{
    struct module *module = calloc(1, sizeof *module);
    module->image = wrapper[1];
    return module;
}

FUNCTION(__cudaRegisterFunction, struct module *module, const void *host, const char *name)
{
    return add_symbol((struct symbol){host, module, name, 0, 0});
}

FUNCTION(__cudaRegisterVar, struct module *module, const void *host, const char *address,
         const char *name, int is_external, size_t size)
{
    (void)address, (void)is_external;
    return add_symbol((struct symbol){host, module, name, size, 0});
}

#define IGNORED(name)    \
    FUNCTION(name, void) \
    {                    \
        return 0;        \
    }
IGNORED(__cudaRegisterFatBinaryEnd)
IGNORED(__cudaUnregisterFatBinary)
IGNORED(__cudaInitModule)

uint64_t handle_of(const void *host)
{
    struct symbol *symbol =
        *(struct symbol **)tfind(&(struct symbol){.host = host}, &symbols, compare_symbols);
    if (!symbol->module->handle)
        call("cuModuleLoadData", WORDS(WORD(&symbol->module->handle), WORD(symbol->module->image)));
    CUmodule module = symbol->module->handle;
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

// Only scenes that need a card call these, and PyTorch, for which pytorch.c has some.
#define MISSING(name)                          \
    __attribute__((weak)) FUNCTION(name, void) \
    {                                          \
        abort();                               \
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
