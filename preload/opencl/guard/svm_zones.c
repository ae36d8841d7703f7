// Pads allocations, and gives the driver its own pointers back when they are freed or asked about.
#include "preload/opencl/guard/svm_zones.h"

#include "preload/core/spans.h"
#include "preload/opencl/calls/callbacks.h"
#include "preload/opencl/calls/commands.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>

// The program's part of each padded allocation.
static struct spans padded;

bool svm_zones_find(const struct memory *memory, const void *pointer, struct padded_view *view)
{
    *view = (struct padded_view){.padded = (cl_mem)(WORD(memory->host) - ZONE_BYTES),
                                 .set_pointer = memory->functions.set_argument,
                                 .size = memory->size,
                                 .origin = WORD(pointer) - WORD(memory->host),
                                 .pattern = zones_pattern(memory->number)};
    return spans_find(&padded, WORD(pointer)) != 0;
}

// A zone keeps any alignment up to its own size.
static bool can_pad(size_t size, cl_uint alignment)
{
    return size && size <= SIZE_MAX - PADDING && alignment <= ZONE_BYTES;
}

static void *hand_out(char *allocation, size_t size)
{
    spans_add(&padded, WORD(allocation + ZONE_BYTES), size);
    return allocation + ZONE_BYTES;
}

// The program's pointer stays valid where the driver refuses a free.
#define DEFINE_FREE(name)                                                                  \
    static cl_int override_##name(struct call *call, cl_context context, void *ptr)        \
    {                                                                                      \
        size_t size = spans_remove(&padded, WORD(ptr));                                    \
        cl_int status = next_##name(call, context, size ? (char *)ptr - ZONE_BYTES : ptr); \
        if (status != CL_SUCCESS && size)                                                  \
            spans_add(&padded, WORD(ptr), size);                                           \
        return status;                                                                     \
    }
DEFINE_FREE(clMemFreeINTEL)
DEFINE_FREE(clMemBlockingFreeINTEL)

// Where the driver refuses the larger allocation, it is asked for the program's own, so that any
// error is the one that the program would have got.
#define ALLOCATE(function, ...)                                                  \
    size_t asked = size;                                                         \
    size += PADDING;                                                             \
    call_is_own = true;                                                          \
    char *allocation = can_pad(asked, alignment) ? function(__VA_ARGS__) : NULL; \
    call_is_own = false;                                                         \
    size = asked;                                                                \
    return allocation ? hand_out(allocation, size) : function(__VA_ARGS__)

static void *override_clSVMAlloc(struct call *call, cl_context context, cl_svm_mem_flags flags,
                                 size_t size, cl_uint alignment)
{
    // The shim's kernel could not fill or check the zones of memory with such a limit.
    if (flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY))
        return call->next->clSVMAlloc(context, flags, size, alignment);
    ALLOCATE(call->next->clSVMAlloc, context, flags, size, alignment);
}

static void *override_clHostMemAllocINTEL(struct call *call, cl_context context,
                                          const cl_properties *properties, size_t size,
                                          cl_uint alignment, cl_int *errcode_ret)
{
    ALLOCATE(next_clHostMemAllocINTEL, call, context, properties, size, alignment, errcode_ret);
}

#define DEFINE_ALLOCATION(name)                                                                   \
    static void *override_##name(struct call *call, cl_context context, cl_device_id device,      \
                                 const cl_properties *properties, size_t size, cl_uint alignment, \
                                 cl_int *errcode_ret)                                             \
    {                                                                                             \
        ALLOCATE(next_##name, call, context, device, properties, size, alignment, errcode_ret);   \
    }
DEFINE_ALLOCATION(clDeviceMemAllocINTEL)
DEFINE_ALLOCATION(clSharedMemAllocINTEL)

static void override_clSVMFree(struct call *call, cl_context context, void *svm_pointer)
{
    bool is_padded = spans_remove(&padded, WORD(svm_pointer));
    call->next->clSVMFree(context, is_padded ? (char *)svm_pointer - ZONE_BYTES : svm_pointer);
}

// A function of the program's is given its own pointers, and frees those by clSVMFree.
static cl_int override_clEnqueueSVMFree(struct call *call, cl_command_queue command_queue,
                                        cl_uint num_svm_pointers, void *svm_pointers[],
                                        free_callback *pfn_free_func, void *user_data,
                                        ENQUEUE_PARAMETERS)
{
    void **pointers = svm_pointers;
    if (!pfn_free_func && svm_pointers && num_svm_pointers &&
        !(pointers = calloc(num_svm_pointers, sizeof *pointers + sizeof(size_t))))
        return CL_OUT_OF_HOST_MEMORY;
    cl_uint count = pointers == svm_pointers ? 0 : num_svm_pointers;
    size_t *sizes = count ? (size_t *)(pointers + count) : NULL;
    for (cl_uint i = 0; i < count; i++) {
        sizes[i] = spans_remove(&padded, WORD(svm_pointers[i]));
        pointers[i] = sizes[i] ? (char *)svm_pointers[i] - ZONE_BYTES : svm_pointers[i];
    }
    cl_int status = call->next->clEnqueueSVMFree(command_queue, num_svm_pointers, pointers,
                                                 pfn_free_func, user_data, ENQUEUE_ARGUMENTS);
    for (cl_uint i = 0; status != CL_SUCCESS && i < count; i++) {
        if (sizes[i])
            spans_add(&padded, WORD(svm_pointers[i]), sizes[i]);
    }
    if (count)
        free((void *)pointers);
    return status;
}

static cl_int override_clGetMemAllocInfoINTEL(struct call *call, cl_context context,
                                              const void *ptr, cl_mem_info param_name,
                                              size_t param_value_size, void *param_value,
                                              size_t *param_value_size_ret)
{
    cl_int status = next_clGetMemAllocInfoINTEL(call, context, ptr, param_name, param_value_size,
                                                param_value, param_value_size_ret);
    uintptr_t begin = status == CL_SUCCESS && param_value ? spans_find(&padded, WORD(ptr)) : 0;
    if (begin && param_name == CL_MEM_ALLOC_BASE_PTR_INTEL)
        *(uintptr_t *)param_value = begin;
    else if (begin && param_name == CL_MEM_ALLOC_SIZE_INTEL)
        *(size_t *)param_value -= PADDING;
    return status;
}

void svm_zones_attach(void)
{
    hooks.wraps_driver = true;
    overrides.clSVMAlloc = override_clSVMAlloc;
    overrides.clHostMemAllocINTEL = override_clHostMemAllocINTEL;
    overrides.clDeviceMemAllocINTEL = override_clDeviceMemAllocINTEL;
    overrides.clSharedMemAllocINTEL = override_clSharedMemAllocINTEL;
    overrides.clSVMFree = override_clSVMFree;
    overrides.clMemFreeINTEL = override_clMemFreeINTEL;
    overrides.clMemBlockingFreeINTEL = override_clMemBlockingFreeINTEL;
    overrides.clEnqueueSVMFree = override_clEnqueueSVMFree;
    overrides.clGetMemAllocInfoINTEL = override_clGetMemAllocInfoINTEL;
}
