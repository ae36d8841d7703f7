// Keeps each module's code from its loading, and writes it when one of its kernels is launched.
#include "preload/cuda/modules.h"

#include "preload/core/isolation.h"
#include "preload/core/lookup_cache.h"
#include "preload/cuda/allocations.h"
#include "preload/cuda/compilers.h"
#include "preload/cuda/images.h"
#include "preload/cuda/symbols.h"
#include "preload/frameworks/triton.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { TYPED_PARAMETERS = 64 };

// A module or a library; or a kernel, a function or a module that the program got from one.
struct member {
    const void *handle, *module;
    struct build *build;               // only where it is the module itself
    uint8_t formats[TYPED_PARAMETERS]; // of the parameters of a Triton module's one kernel
    UT_hash_handle hh;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct member *members;

static struct member *find_locked(const void *handle)
{
    struct member *member;
    HASH_FIND_PTR(members, &handle, member);
    return member;
}

static void remove_locked(struct member *member)
{
    HASH_DEL(members, member);
    build_unref(member->build);
    free(member);
}

static void add_locked(struct member model)
{
    struct member *member = find_locked(model.handle);
    if (member)
        remove_locked(member);
    if (!(member = malloc(sizeof *member)))
        return;
    *member = model;
    HASH_ADD_PTR(members, handle, member);
}

// A library can be loaded before there is a context.
static int architecture_of(CUcontext handle)
{
    const struct context *context = contexts_use(handle);
    int major = 0, minor = 0;
    if (context)
        return context->architecture;
    cuda.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    cuda.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
    return 10 * major + minor;
}

static void add_module(const struct cuda_call *call, const void *image, const char *path)
{
    const void *handle = *ARGUMENT(void **, call, 0);
    struct build *build = build_new(call->site, TRACE_origin_module);
    char *ptx = image ? compilers_find_ptx(image) : NULL;
    size_t cubin_size = image && !ptx && !settings.captures.count ? images_measure_cubin(image) : 0;
    if (cubin_size)
        ptx = triton_find_ptx(image, cubin_size, path);
    if (build && image)
        images_add(build, ptx ? ptx : image, architecture_of(call->context),
                   settings.captures.count > 0);
    struct member module = {.handle = handle, .module = handle, .build = build};
    if (cubin_size && ptx)
        triton_read_formats(ptx, module.formats, TYPED_PARAMETERS);
    free(ptx);
    pthread_mutex_lock(&mutex);
    add_locked(module);
    pthread_mutex_unlock(&mutex);
}

// All of these calls begin with the place for the handle, and then the image or the file's name.
static void loaded(struct cuda_call *call)
{
    if (call->status == CUDA_SUCCESS)
        add_module(call, ARGUMENT(const void *, call, 1), NULL);
}

static void loaded_from_file(struct cuda_call *call)
{
    if (call->status != CUDA_SUCCESS)
        return;
    int file = open(ARGUMENT(const char *, call, 1), O_RDONLY | O_CLOEXEC);
    struct stat status;
    // With zeros after it, as PTX needs.
    char *image =
        file >= 0 && fstat(file, &status) == 0 ? calloc(1, (size_t)status.st_size + 64) : NULL;
    add_module(call,
               image && read(file, image, (size_t)status.st_size) == status.st_size ? image : NULL,
               ARGUMENT(const char *, call, 1));
    free(image);
    if (file >= 0)
        close(file);
}

static void derive(const void *const *handles, size_t count, const void *from)
{
    pthread_mutex_lock(&mutex);
    const struct member *origin = find_locked(from);
    const void *module = origin ? origin->module : NULL;
    for (size_t i = 0; module && i < count; i++)
        add_locked((struct member){.handle = handles[i], .module = module});
    pthread_mutex_unlock(&mutex);
}

// The place for the new handle, and then the handle that it comes from.
static void derived(struct cuda_call *call)
{
    if (call->status == CUDA_SUCCESS)
        derive(ARGUMENT(const void **, call, 0), 1, ARGUMENT(const void *, call, 1));
}

static void enumerated(struct cuda_call *call)
{
    unsigned count = 0, room = ARGUMENT(unsigned, call, 1);
    if (call->status == CUDA_SUCCESS &&
        !cuda.cuLibraryGetKernelCount(&count, ARGUMENT(CUlibrary, call, 2)))
        derive(ARGUMENT(const void **, call, 0), count < room ? count : room,
               ARGUMENT(const void *, call, 2));
}

// 0 where the module is not known.
static uint64_t build_number_of(const void *handle)
{
    pthread_mutex_lock(&mutex);
    const struct member *member = find_locked(handle);
    member = member ? find_locked(member->module) : NULL;
    uint64_t number = member && member->build ? member->build->number : 0;
    pthread_mutex_unlock(&mutex);
    return number;
}

// A variable is followed from when the program first asks for its address. Its first value is not
// recorded.
static void variable_found(struct cuda_call *call)
{
    CUresult (*find)(uint64_t *, size_t *, uint64_t, uint64_t) = call->real;
    uint64_t address;
    size_t size;
    // The program may ask for only one of the two.
    if (call->status != CUDA_SUCCESS || find(&address, &size, call->words[2], call->words[3]) ||
        allocations_find_start(address))
        return;
    struct allocation *variable =
        allocations_new(call, address, size,
                        TRACE_MEMORY_VARIABLE | MEMORY_FINE_GRAIN |
                            (call->handler->variant ? TRACE_MEMORY_MANAGED : 0));
    if (!variable ||
        !(variable->name = strndup(ARGUMENT(const char *, call, 3), TRACE_TEXT_CHUNK))) {
        free(variable);
        return;
    }
    variable->build = build_number_of(ARGUMENT(const void *, call, 2));
    allocations_add(variable);
}

static void describe(struct object *object, bool restated)
{
    const struct kernel *kernel = (const struct kernel *)object;
    uint64_t sizes[TRACE_MAX_ARGUMENTS];
    for (uint32_t i = 0; i < kernel->count; i++)
        sizes[i] = kernel->parameters[i].size;
    if (restated)
        build_restate(kernel->build);
    EMIT(kernel, OBJECT_FIELDS(object, restated), .name = kernel->name->text,
         .build = kernel->build ? kernel->build->number : 0, .argument_count = kernel->count);
    EMIT(signature, .kernel = WORD(object->handle), .symbol = kernel->symbol,
         .sizes = {sizes, kernel->count});
    EMIT(lent, .handle = WORD(object->handle));
}

static void clear(struct object *object)
{
    struct kernel *kernel = (struct kernel *)object;
    free(kernel->symbol);
    build_unref(kernel->build);
}

static const struct object_class kernel_class = {
    .kind = TRACE_object_kernel, .pass = CONTEXT_OBJECT_PASS, .describe = describe, .clear = clear};

static bool is_of_module(struct object *object, const void *module)
{
    return object->class == &kernel_class && ((struct kernel *)object)->module == module;
}

static void unload(struct cuda_call *call)
{
    const void *handle = ARGUMENT(const void *, call, 0);
    allocations_remove_variables(build_number_of(handle));
    struct member *member, *next;
    pthread_mutex_lock(&mutex);
    HASH_ITER(hh, members, member, next)
    {
        if (member->module == handle)
            remove_locked(member);
    }
    pthread_mutex_unlock(&mutex);
    registry_sweep(is_of_module, handle);
}

static void attach_build(struct kernel *kernel, const struct cuda_call *call, bool is_function)
{
    const void *handle = kernel->base.object.handle;
    const struct context *context = contexts_use(call->context);
    const struct member *member = find_locked(handle);
    CUmodule module;
    if (!member && is_function && cuda.cuFuncGetModule(&module, (CUfunction)handle) == CUDA_SUCCESS)
        member = find_locked(module);
    if (!member || !context || !(member = find_locked(kernel->module = member->module)))
        return;
    struct build *build = kernel->build = build_ref(member->build);
    kernel->has_code = build && build->texts;
    for (uint32_t i = 0; i < kernel->count && i < TYPED_PARAMETERS; i++)
        kernel->parameters[i].format = member->formats[i];
    kernel->reaches_pageable = context->reaches_pageable;
    if (build && !build->device) {
        build->device = context_device(context);
        build_describe(build);
    }
}

static void add_kernel(const struct cuda_call *call, CUfunction handle)
{
    const char *symbol = NULL;
    bool is_function = cuda.cuFuncGetName(&symbol, handle) == CUDA_SUCCESS;
    if (!is_function && cuda.cuKernelGetName(&symbol, (CUkernel)handle) != CUDA_SUCCESS)
        return;
    struct parameter parameters[TRACE_MAX_ARGUMENTS];
    uint32_t count = 0;
    for (size_t offset, size;
         count < LENGTH(parameters) &&
         (is_function ? cuda.cuFuncGetParamInfo(handle, count, &offset, &size)
                      : cuda.cuKernelGetParamInfo((CUkernel)handle, count, &offset, &size)) ==
             CUDA_SUCCESS;)
        parameters[count++] = (struct parameter){(uint32_t)offset, (uint32_t)size, 0};
    char name[256];
    symbols_shorten(symbol, name, sizeof name);
    struct kernel *kernel = contexts_new_object(
        call, &kernel_class, sizeof *kernel + count * sizeof *parameters, handle);
    if (!kernel || !(kernel->name = kernel_name_intern(name)) ||
        !(kernel->symbol = strndup(symbol, TRACE_BYTES_CHUNK))) {
        free(kernel);
        return;
    }
    kernel->count = count;
    memcpy(kernel->parameters, parameters, count * sizeof *parameters);
    attach_build(kernel, call, is_function);
    registry_add(&kernel->base.object);
}

static void *find_kernel(uint64_t handle)
{
    return registry_find((const void *)handle, TRACE_object_kernel);
}

const struct kernel *modules_use_kernel(const struct cuda_call *call, CUfunction handle)
{
    const struct kernel *kernel = lookup_cached(WORD(handle), find_kernel);
    if (kernel || !handle || !call->context)
        return kernel;
    ISOLATED;
    pthread_mutex_lock(&mutex);
    if (!find_kernel(WORD(handle)))
        add_kernel(call, handle);
    pthread_mutex_unlock(&mutex);
    return find_kernel(WORD(handle));
}

const struct handler module_handlers[] = {
    {"cuModuleLoad", NULL, loaded_from_file, 0},
    {"cuLibraryLoadFromFile", NULL, loaded_from_file, 0},
    {"cuModuleLoad*", NULL, loaded, 0},
    {"cuLibraryLoadData", NULL, loaded, 0},
    {"cuLibraryGetKernel", NULL, derived, 0},
    {"cuLibraryGetModule", NULL, derived, 0},
    {"cuKernelGetFunction", NULL, derived, 0},
    {"cuLibraryEnumerateKernels", NULL, enumerated, 0},
    {"cuModuleGetGlobal_v2", NULL, variable_found, false},
    {"cuLibraryGetGlobal", NULL, variable_found, false},
    {"cuLibraryGetManaged", NULL, variable_found, true},
    {"cuModuleUnload", unload, NULL, 0},
    {"cuLibraryUnload", unload, NULL, 0},
    {0},
};
