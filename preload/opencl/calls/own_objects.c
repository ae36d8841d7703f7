// Makes the shim's own objects, and notes which of them the driver counts as references.
#include "preload/opencl/calls/own_objects.h"

#include "preload/core/lock.h"
#include "preload/opencl/entry/routes.h"

#include <stdlib.h>
#include <utlist.h>

struct claim {
    const void *object;
    cl_context context;
    struct claim *prev, *next;
};

static lock_t lock;
static struct claim *claims;

cl_uint count_context_references(cl_context context)
{
    cl_uint count = 0;
    DRIVER.clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

static void add_claim(const void *object, cl_context context, cl_uint references_before)
{
    struct claim *claim = object && count_context_references(context) > references_before
                              ? malloc(sizeof *claim)
                              : NULL;
    if (!claim)
        return;
    *claim = (struct claim){.object = object, .context = context};
    lock_take(&lock);
    DL_APPEND(claims, claim);
    lock_drop(&lock);
}

static void drop_claim(const void *object)
{
    struct claim *claim;
    lock_take(&lock);
    DL_SEARCH_SCALAR(claims, claim, object, object);
    if (claim)
        DL_DELETE(claims, claim);
    lock_drop(&lock);
    free(claim);
}

cl_mem own_buffer_new(cl_context context, cl_mem_flags flags, size_t size)
{
    cl_uint before = count_context_references(context);
    cl_mem buffer = DRIVER.clCreateBuffer(context, flags, size, NULL, NULL);
    add_claim(buffer, context, before);
    return buffer;
}

cl_program own_program_build(cl_context context, cl_device_id device, const char *source,
                             const char *options)
{
    cl_uint before = count_context_references(context);
    cl_program program = DRIVER.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    add_claim(program, context, before);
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
    drop_claim(buffer);
    DRIVER.clReleaseMemObject(buffer);
}

void own_program_release(cl_program program)
{
    if (!program)
        return;
    drop_claim(program);
    DRIVER.clReleaseProgram(program);
}

cl_uint own_references(cl_context context)
{
    cl_uint count = 0;
    lock_take(&lock);
    for (const struct claim *claim = claims; claim; claim = claim->next)
        count += claim->context == context;
    lock_drop(&lock);
    return count;
}
