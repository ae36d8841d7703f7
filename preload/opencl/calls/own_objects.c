// Makes the shim's own objects, and notes which of them the driver counts as references.
#include "preload/opencl/calls/own_objects.h"

#include "preload/core/lock.h"
#include "preload/opencl/driver.h"

#include <stdlib.h>
#include <utlist.h>

struct counted_object {
    const void *object;
    cl_context context;
    struct counted_object *prev, *next;
};

static lock_t lock;
static struct counted_object *counted_objects;

cl_uint count_context_references(cl_context context)
{
    cl_uint count = 0;
    DRIVER.clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

static void note_if_counted(const void *object, cl_context context, cl_uint references_before)
{
    struct counted_object *counted = object && count_context_references(context) > references_before
                                         ? malloc(sizeof *counted)
                                         : NULL;
    if (!counted)
        return;
    *counted = (struct counted_object){.object = object, .context = context};
    lock_take(&lock);
    DL_APPEND(counted_objects, counted);
    lock_drop(&lock);
}

static void forget_counted(const void *object)
{
    struct counted_object *counted;
    lock_take(&lock);
    DL_SEARCH_SCALAR(counted_objects, counted, object, object);
    if (counted)
        DL_DELETE(counted_objects, counted);
    lock_drop(&lock);
    free(counted);
}

cl_mem own_buffer_new(cl_context context, cl_mem_flags flags, size_t size)
{
    cl_uint before = count_context_references(context);
    cl_mem buffer = DRIVER.clCreateBuffer(context, flags, size, NULL, NULL);
    note_if_counted(buffer, context, before);
    return buffer;
}

cl_program own_program_build(cl_context context, cl_device_id device, const char *source,
                             const char *options)
{
    cl_uint before = count_context_references(context);
    cl_program program = DRIVER.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    note_if_counted(program, context, before);
    if (program && DRIVER.clBuildProgram(program, 1, &device, options, NULL, NULL) != CL_SUCCESS) {
        own_program_release(program);
        return NULL;
    }
    return program;
}

void own_buffer_release(cl_mem buffer)
{
    if (!buffer)
        return;
    forget_counted(buffer);
    DRIVER.clReleaseMemObject(buffer);
}

void own_program_release(cl_program program)
{
    if (!program)
        return;
    forget_counted(program);
    DRIVER.clReleaseProgram(program);
}

cl_uint own_references(cl_context context)
{
    cl_uint count = 0;
    lock_take(&lock);
    for (const struct counted_object *counted = counted_objects; counted; counted = counted->next)
        count += counted->context == context;
    lock_drop(&lock);
    return count;
}
