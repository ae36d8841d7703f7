// Allocates and frees shared virtual memory, and finds an allocation by any address in it.
#include "preload/opencl/calls/svm.h"

#include "preload/core/spans.h"
#include "preload/opencl/calls/callbacks.h"
#include "preload/opencl/calls/commands.h"
#include "preload/opencl/wrappers.h"

static struct spans spans;

bool svm_find(const void *pointer, struct memory *copy)
{
    uintptr_t base = spans_find(&spans, WORD(pointer));
    return base && memory_find((const void *)base, copy);
}

void *wrap_clSVMAlloc(struct call *call, cl_context context, cl_svm_mem_flags flags, size_t size,
                      cl_uint alignment)
{
    void *pointer = record_clSVMAlloc(call, context, flags, size, alignment);
    struct memory *memory = memory_new(call, TRACE_memory_svm, pointer, context);
    if (memory) {
        memory->flags = flags;
        memory->size = size;
        memory->host = pointer;
        spans_add(&spans, WORD(pointer), size);
    }
    objects_add(call, memory);
    return pointer;
}

void wrap_clSVMFree(struct call *call, cl_context context, void *svm_pointer)
{
    spans_remove(&spans, WORD(svm_pointer));
    objects_release(call, svm_pointer, TRACE_object_memory);
    forward_clSVMFree(call, context, svm_pointer);
}

cl_int wrap_clEnqueueSVMFree(struct call *call, cl_command_queue command_queue,
                             cl_uint num_svm_pointers, void *svm_pointers[],
                             free_callback *pfn_free_func, void *user_data, ENQUEUE_PARAMETERS)
{
    // A function of the program's frees them itself, by calls that are recorded then.
    struct trace_list freed = list_of(pfn_free_func ? NULL : svm_pointers, num_svm_pointers);
    struct command command = COMMAND_OF(CL_FALSE);
    command_begin_plain(&command, TRACE_command_free, freed);
    // Before the driver, after which the address may at once be another allocation's.
    for (uint32_t i = 0; i < freed.count; i++) {
        spans_remove(&spans, WORD(svm_pointers[i]));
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

cl_int wrap_clEnqueueSVMMigrateMem(struct call *call, cl_command_queue command_queue,
                                   cl_uint num_svm_pointers, const void **svm_pointers,
                                   const size_t *sizes, cl_mem_migration_flags flags,
                                   ENQUEUE_PARAMETERS)
{
    struct command command = COMMAND_OF(CL_FALSE);
    command_begin_plain(&command, TRACE_command_migrate, list_of(svm_pointers, num_svm_pointers));
    forward_clEnqueueSVMMigrateMem(call, command_queue, num_svm_pointers, svm_pointers, sizes,
                                   flags, ENQUEUE_ARGUMENTS);
    return command_end(&command);
}
