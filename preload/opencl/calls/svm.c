// Allocates, frees and migrates such memory, and finds an allocation by any address in it.
#include "preload/opencl/calls/svm.h"

#include "preload/core/spans.h"
#include "preload/opencl/calls/callbacks.h"
#include "preload/opencl/calls/commands.h"
#include "preload/opencl/wrappers.h"

_Atomic uint64_t svm_changes;
static struct spans spans;

bool svm_holds(const void *pointer)
{
    return svm_changes && spans_find(&spans, WORD(pointer));
}

bool svm_find(const void *pointer, struct memory *copy)
{
    uintptr_t base = spans_find(&spans, WORD(pointer));
    return base && memory_find((const void *)base, copy);
}

// `memory` may be NULL.
static void add(const struct call *call, struct memory *memory, size_t size)
{
    if (!memory)
        return;
    memory->size = size;
    memory->host = memory->object.handle;
    spans_add(&spans, WORD(memory->host), size);
    objects_add(call, memory);
    svm_changes++;
}

static void remove_span(const void *pointer)
{
    spans_remove(&spans, WORD(pointer));
    svm_changes++;
}

struct free_call {
    struct call call;
    cl_context context;
    void *pointer;
};

static void forward_free(struct call *call, cl_context context, void *pointer)
{
    if (call->function == TRACE_FUNCTION_clSVMFree)
        forward_clSVMFree(call, context, pointer);
    else if (call->function == TRACE_FUNCTION_clMemFreeINTEL)
        forward_clMemFreeINTEL(call, context, pointer);
    else
        forward_clMemBlockingFreeINTEL(call, context, pointer);
}

static void run_postponed(void *data, bool may_free)
{
    struct free_call *postponed = data;
    postponed->call.recorded = false;
    if (may_free)
        forward_free(&postponed->call, postponed->context, postponed->pointer);
    free(postponed);
}

// The allocation is forgotten before the driver frees it, after which the address may at once be
// another's.
static cl_int free_now_or_later(struct call *call, cl_context context, void *pointer)
{
    struct memory memory;
    bool is_valid =
        svm_find(pointer, &memory) && memory.host == pointer && memory.context == context;
    remove_span(pointer);
    objects_release(call, pointer, TRACE_object_memory);
    struct free_call *later = is_valid && hooks.postpone_free ? malloc(sizeof *later) : NULL;
    if (later) {
        *later = (struct free_call){*call, context, pointer};
        if (call->function == TRACE_FUNCTION_clMemBlockingFreeINTEL)
            HOOKS_RUN(await_users, pointer, true, NULL);
        if (hooks.postpone_free(pointer, run_postponed, later))
            return CL_SUCCESS;
    }
    free(later);
    forward_free(call, context, pointer);
    return call->status;
}

void *wrap_clSVMAlloc(struct call *call, cl_context context, cl_svm_mem_flags flags, size_t size,
                      cl_uint alignment)
{
    void *pointer = record_clSVMAlloc(call, context, flags, size, alignment);
    struct memory *memory = memory_new(call, TRACE_memory_svm, pointer, context);
    if (memory) {
        memory->flags = flags;
        memory->functions =
            (struct pointer_functions){DRIVER.clEnqueueSVMMemcpy, DRIVER.clSetKernelArgSVMPointer};
    }
    add(call, memory, size);
    return pointer;
}

static void *add_unified(const struct call *call, void *pointer, uint64_t kind, cl_context context,
                         const cl_properties *properties, size_t size)
{
    struct memory *memory = memory_new(call, TRACE_memory_svm, pointer, context);
    if (!memory)
        return pointer;
    memory->usm = kind;
    memory->functions = (struct pointer_functions){
        extension_find_sibling(call->extension, "clEnqueueMemcpyINTEL"),
        extension_find_sibling(call->extension, "clSetKernelArgMemPointerINTEL")};
    memory->foreign = !memory->functions.copy || !memory->functions.set_argument;
    // Another extension's property may, for one, import memory that has contents.
    for (const cl_properties *pair = properties; pair && pair[0]; pair += 2)
        memory->foreign |= pair[0] != CL_MEM_ALLOC_FLAGS_INTEL;
    add(call, memory, size);
    return pointer;
}

void *wrap_clHostMemAllocINTEL(struct call *call, cl_context context,
                               const cl_properties *properties, size_t size, cl_uint alignment,
                               cl_int *errcode_ret)
{
    void *pointer =
        record_clHostMemAllocINTEL(call, context, properties, size, alignment, errcode_ret);
    return add_unified(call, pointer, TRACE_MEMORY_USM_HOST, context, properties, size);
}

#define DEFINE_ALLOCATION(name, kind)                                                       \
    void *wrap_##name(struct call *call, cl_context context, cl_device_id device,           \
                      const cl_properties *properties, size_t size, cl_uint alignment,      \
                      cl_int *errcode_ret)                                                  \
    {                                                                                       \
        void *pointer =                                                                     \
            record_##name(call, context, device, properties, size, alignment, errcode_ret); \
        return add_unified(call, pointer, kind, context, properties, size);                 \
    }
DEFINE_ALLOCATION(clDeviceMemAllocINTEL, TRACE_MEMORY_USM_DEVICE)
DEFINE_ALLOCATION(clSharedMemAllocINTEL, TRACE_MEMORY_USM_SHARED)

void wrap_clSVMFree(struct call *call, cl_context context, void *svm_pointer)
{
    free_now_or_later(call, context, svm_pointer);
}

cl_int wrap_clMemFreeINTEL(struct call *call, cl_context context, void *ptr)
{
    return free_now_or_later(call, context, ptr);
}

cl_int wrap_clMemBlockingFreeINTEL(struct call *call, cl_context context, void *ptr)
{
    free_now_or_later(call, context, ptr);
    queues_note_unknown_completion();
    call->has_return = true;
    return call->status;
}

cl_int wrap_clEnqueueSVMFree(struct call *call, cl_command_queue command_queue,
                             cl_uint num_svm_pointers, void *svm_pointers[],
                             free_callback *pfn_free_func, void *user_data, ENQUEUE_PARAMETERS)
{
    // A function of the program's frees them itself, by calls that are recorded then.
    struct trace_list freed = list_of(pfn_free_func ? NULL : svm_pointers, num_svm_pointers);
    struct command command = COMMAND_OF(CL_FALSE);
    command_begin_plain(&command, TRACE_command_free, freed);
    // As in free_now_or_later(), this comes before the driver.
    for (uint32_t i = 0; i < freed.count; i++) {
        remove_span(svm_pointers[i]);
        HOOKS_RUN(await_users, svm_pointers[i], false, command_queue);
        struct object *object = registry_lock(svm_pointers[i], TRACE_object_memory);
        if (object) {
            object->references = 0;
            registry_unlock_and_collect(object);
        }
    }
    callbacks_wrap_free(&pfn_free_func, &user_data);
    forward_clEnqueueSVMFree(call, command_queue, num_svm_pointers, svm_pointers, pfn_free_func,
                             user_data, ENQUEUE_ARGUMENTS);
    return command_end(&command);
}

// `sizes` may be NULL. A size of 0 stands for the whole allocation.
static void begin_migration(struct command *command, struct trace_list pointers,
                            const size_t *sizes, cl_mem_migration_flags flags)
{
    uint64_t *ranges = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED
                           ? calloc(pointers.count + 1, 2 * sizeof *ranges)
                           : NULL;
    for (size_t i = 0; ranges && i < pointers.count; i++) {
        ranges[2 * i] = WORD(((const void *const *)pointers.items)[i]);
        ranges[2 * i + 1] = sizes ? sizes[i] : 0;
    }
    command_begin_plain(command, ranges ? TRACE_command_discard_ranges : TRACE_command_migrate,
                        ranges ? list_of(ranges, 2 * pointers.count) : pointers);
    free(ranges);
}

cl_int wrap_clEnqueueSVMMigrateMem(struct call *call, cl_command_queue command_queue,
                                   cl_uint num_svm_pointers, const void **svm_pointers,
                                   const size_t *sizes, cl_mem_migration_flags flags,
                                   ENQUEUE_PARAMETERS)
{
    struct command command = COMMAND_OF(CL_FALSE);
    begin_migration(&command, list_of(svm_pointers, num_svm_pointers), sizes, flags);
    forward_clEnqueueSVMMigrateMem(call, command_queue, num_svm_pointers, svm_pointers, sizes,
                                   flags, ENQUEUE_ARGUMENTS);
    return command_end(&command);
}

cl_int wrap_clEnqueueMigrateMemINTEL(struct call *call, cl_command_queue command_queue,
                                     const void *ptr, size_t size, cl_mem_migration_flags flags,
                                     ENQUEUE_PARAMETERS)
{
    struct command command = COMMAND_OF(CL_FALSE);
    // Here a size of 0 is no bytes.
    begin_migration(&command, list_of(&ptr, 1), &size, size ? flags : 0);
    forward_clEnqueueMigrateMemINTEL(call, command_queue, ptr, size, flags, ENQUEUE_ARGUMENTS);
    return command_end(&command);
}

cl_int wrap_clEnqueueMemAdviseINTEL(struct call *call, cl_command_queue command_queue,
                                    const void *ptr, size_t size, cl_uint advice,
                                    ENQUEUE_PARAMETERS)
{
    struct command command = COMMAND_OF(CL_FALSE);
    begin_migration(&command, list_of(&ptr, 1), &size, 0);
    forward_clEnqueueMemAdviseINTEL(call, command_queue, ptr, size, advice, ENQUEUE_ARGUMENTS);
    return command_end(&command);
}
