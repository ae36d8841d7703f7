// Modules, whose PTX must not be compressed, and launches.
#include "stand_in.h"

#include "preload/cuda/sampling/slots.h"
#include "tracepoints/fat_binary.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <utime.h>

struct CUmod_st {
    const char *ptx, *cubin; // one of them
};

FUNCTION(cuModuleLoadData, CUmodule *module, const char *image)
{
    struct trace_fat_header header;
    memcpy(&header, image, sizeof header);
    if (header.magic == TRACE_FAT_MAGIC) {
        size_t size = header.header_size + header.size;
        struct trace_fat_choice choice = trace_fat_find(image, size, TRACE_FAT_KIND_PTX, 0, 0);
        const char *cubin = unpack_cubin(image, size);
        if (!cubin && !choice.start)
            return CUDA_ERROR_NO_BINARY_FOR_GPU;
        image = cubin ? cubin : choice.start + choice.entry.header_size;
    }
    bool is_cubin = memcmp(image, ELFMAG, SELFMAG) == 0;
    *module = malloc(sizeof **module);
    **module = (struct CUmod_st){is_cubin ? NULL : image, is_cubin ? image : NULL};
    return CUDA_SUCCESS;
}

FUNCTION(cuModuleLoad, CUmodule *module, const char *path)
{
    enum { LARGEST = 16 << 20 };
    FILE *file = fopen(path, "rb");
    if (!file)
        return CUDA_ERROR_FILE_NOT_FOUND;
    char *image = calloc(1, LARGEST + 1);
    fread(image, 1, LARGEST, file);
    fclose(file);
    return stand_in_cuModuleLoadData(module, image); // NOLINT(clang-analyzer-unix.Malloc)
}

// Reads ".param .u64 name" and ".param .align 8 .b8 name[16]".
static void read_parameters(CUfunction function, const char *at)
{
    const char *end = strchr(at, ')');
    for (size_t offset = 0; (at = strstr(at, ".param .")) && at < end; function->count++) {
        at += strlen(".param .");
        bool is_array = strncmp(at, "align", strlen("align")) == 0;
        size_t size =
            is_array ? strtoul(strchr(at, '[') + 1, NULL, 10) : strtoul(at + 1, NULL, 10) / 8;
        size_t alignment = is_array ? strtoul(at + strlen("align"), NULL, 10) : size;
        function->offsets[function->count] = offset =
            (offset + alignment - 1) / alignment * alignment;
        offset += function->sizes[function->count] = size;
    }
}

FUNCTION(cuModuleGetFunction, CUfunction *function, CUmodule module, const char *name)
{
    char start[1024];
    snprintf(start, sizeof start, ".entry %s(", name);
    const char *entry = module->ptx ? strstr(module->ptx, start) : NULL;
    struct CUfunc_st found = {name, module, .count = 0};
    if (entry)
        read_parameters(&found, entry);
    else if (!module->cubin || !read_cubin_parameters(&found, module->cubin))
        return CUDA_ERROR_NOT_FOUND;
    found.name = strdup(name);
    *(*function = malloc(sizeof found)) = found;
    return CUDA_SUCCESS;
}

// Reads ".b8 name[16]" and ".f32 name".
FUNCTION(cuModuleGetGlobal_v2, CUdeviceptr *address, size_t *size, CUmodule module,
         const char *name)
{
    static const char *last_name;
    static CUdeviceptr last;
    char array[256];
    snprintf(array, sizeof array, " %s[", name);
    const char *found = strstr(module->ptx, array);
    *size = found ? strtoul(found + strlen(array), NULL, 10) : sizeof(float);
    *address = last = name == last_name ? last : allocate(*size, CU_MEMORYTYPE_DEVICE);
    last_name = name;
    return CUDA_SUCCESS;
}

FUNCTION(cuFuncGetName, const char **name, CUfunction function)
{
    *name = function->name;
    return CUDA_SUCCESS;
}

FUNCTION(cuFuncGetModule, CUmodule *module, CUfunction function)
{
    *module = function->module;
    return CUDA_SUCCESS;
}

FUNCTION(cuFuncGetParamInfo, CUfunction function, size_t index, size_t *offset, size_t *size)
{
    if (index >= function->count)
        return CUDA_ERROR_INVALID_VALUE;
    *offset = function->offsets[index];
    *size = function->sizes[index];
    return CUDA_SUCCESS;
}

#define UNSUPPORTED(name)                \
    FUNCTION(name, void)                 \
    {                                    \
        return CUDA_ERROR_NOT_SUPPORTED; \
    }
#define IGNORED(name)        \
    FUNCTION(name, void)     \
    {                        \
        return CUDA_SUCCESS; \
    }
IGNORED(cuFuncSetAttribute)
IGNORED(cuFuncSetCacheConfig)

FUNCTION(cuFuncGetAttribute, int *value, CUfunction_attribute attribute)
{
    *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
    return CUDA_SUCCESS;
}

UNSUPPORTED(cuCtxGetLimit)
UNSUPPORTED(cuCtxSetLimit)
UNSUPPORTED(cuGetErrorString)
UNSUPPORTED(cuKernelGetName)
UNSUPPORTED(cuKernelGetParamInfo)
UNSUPPORTED(cuLibraryGetKernelCount)

// Guard zones are taken to be intact.
static void sample(const struct sample_request *request)
{
    struct slot *slot = (struct slot *)request->slot;
    copy((CUdeviceptr)(slot + 1), request->bytes, request->sample_size);
    slot->first_hit = 1;
    slot->is_filled = true;
}

CUresult run_kernel(CUfunction function, unsigned blocks, void **parameters)
{
    // STAND_IN_HANG counts the program's launches up to the one that never ends.
    static unsigned long launches;
    const char *hanging = getenv("STAND_IN_HANG");
    launches += strncmp(function->name, "ldchecker_", strlen("ldchecker_")) != 0;
    if ((is_hung = hanging && launches >= strtoul(hanging, NULL, 10)))
        return CUDA_SUCCESS;
    bool is_sampler = !sticky_status && strcmp(function->name, "ldchecker_sample") == 0;
    for (unsigned i = 0; is_sampler && i < blocks; i++)
        sample(&((const struct request_batch *)parameters[0])->requests[i]);
    if (!sticky_status && strcmp(function->name, "ldchecker_digest") == 0)
        run_digest(blocks, parameters);
    // STAND_IN_FAULT names the kernel that faults, and STAND_IN_DUMP a dump from a card.
    const char *faulting = getenv("STAND_IN_FAULT");
    if (sticky_status || !faulting || !strstr(function->name, faulting))
        return CUDA_SUCCESS;
    // A card that writes a dump may report the fault at no call.
    if (!getenv("STAND_IN_UNREPORTED"))
        sticky_status = CUDA_ERROR_ILLEGAL_ADDRESS;
    const char *dump = getenv("STAND_IN_DUMP"), *name = getenv("CUDA_COREDUMP_FILE");
    if (!dump || !name)
        return CUDA_SUCCESS;
    char file[PATH_MAX]; // its name must end with %p
    snprintf(file, sizeof file, "%.*s%d", (int)strcspn(name, "%"), name, getpid());
    if (rename(dump, file) || utime(file, NULL))
        abort();
    return CUDA_SUCCESS;
}

static CUresult launch(const CUDA_KERNEL_NODE_PARAMS *node, CUstream stream)
{
    if (node->blockDimX * node->blockDimY * node->blockDimZ > 1024)
        return CUDA_ERROR_INVALID_VALUE;
    // The real driver may crash. A scene may do this on purpose, but the shim must not.
    if (stream > CU_STREAM_PER_THREAD && stream->is_destroyed &&
        strstr(node->func->name, "ldchecker_"))
        abort();
    return capture(stream, CU_GRAPH_NODE_TYPE_KERNEL, node, sizeof *node)
               ? CUDA_SUCCESS
               : run_kernel(node->func, node->gridDimX, node->kernelParams);
}

FUNCTION(cuLaunchKernel, CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
         unsigned x, unsigned y, unsigned z, unsigned shared, CUstream stream, void **parameters)
{
    return launch(&(CUDA_KERNEL_NODE_PARAMS){function, grid_x, grid_y, grid_z, x, y, z, shared,
                                             .kernelParams = parameters},
                  stream);
}

FUNCTION(cuLaunchKernelEx, const CUlaunchConfig *shape, CUfunction function, void **parameters)
{
    return stand_in_cuLaunchKernel(function, shape->gridDimX, shape->gridDimY, shape->gridDimZ,
                                   shape->blockDimX, shape->blockDimY, shape->blockDimZ,
                                   shape->sharedMemBytes, shape->hStream, parameters);
}
