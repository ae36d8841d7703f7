// Answers the program's queries about its buffers as the driver would have without the padding.
#include "preload/opencl/guard/queries.h"

#include "preload/opencl/driver.h"
#include "preload/opencl/guard/zones.h"
#include "preload/opencl/wrappers.h"

#include <stdlib.h>
#include <string.h>

#define ANSWER(type, expression)           \
    do {                                   \
        type told;                         \
        memcpy(&told, value, sizeof told); \
        told = (expression);               \
        memcpy(value, &told, sizeof told); \
    } while (0)

// PoCL counts the mappings of a sub-buffer at its parent.
static cl_uint count_mappings(const struct padded_view *whole, cl_uint own)
{
    cl_uint count = 0;
    DRIVER.clGetMemObjectInfo(whole->padded, CL_MEM_MAP_COUNT, sizeof count, &count, NULL);
    return own ? own : count;
}

static void correct_whole(const struct padded_view *view, cl_mem_info name, void *value)
{
    if (name == CL_MEM_FLAGS)
        ANSWER(cl_mem_flags, view->flags);
    else if (name == CL_MEM_OFFSET)
        ANSWER(size_t, 0);
    else if (name == CL_MEM_ASSOCIATED_MEMOBJECT)
        ANSWER(cl_mem, NULL);
    else if (name == CL_MEM_HOST_PTR)
        ANSWER(void *, NULL);
    else if (name == CL_MEM_REFERENCE_COUNT)
        ANSWER(cl_uint, told - view->hidden_references);
    else if (name == CL_MEM_MAP_COUNT)
        ANSWER(cl_uint, count_mappings(view, told));
}

// The driver has given a part the flags of the padded buffer or of the alias. They must be those of
// the whole.
static cl_mem_flags correct_flags(cl_mem_flags told, cl_mem_flags asked, cl_mem_flags whole)
{
    cl_mem_flags foreign = CL_MEM_USE_HOST_PTR | (CL_MEM_READ_WRITE & ~(asked | whole));
    return (told & ~foreign) | (whole & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR));
}

static void correct_part(const struct padded_view *view, cl_mem_info name, void *value)
{
    struct padded_view whole;
    if (name == CL_MEM_OFFSET)
        ANSWER(size_t, view->origin);
    else if (name == CL_MEM_ASSOCIATED_MEMOBJECT)
        ANSWER(cl_mem, view->whole);
    else if (name == CL_MEM_HOST_PTR)
        ANSWER(void *, NULL);
    else if (name == CL_MEM_FLAGS && zones_find(view->whole, &whole))
        ANSWER(cl_mem_flags, correct_flags(told, view->flags, whole.flags));
}

// The only list that a padded buffer can have been given is the empty one.
static cl_int tell_properties(size_t size, void *value, size_t *size_ret)
{
    if (value && size < sizeof(cl_mem_properties))
        return CL_INVALID_VALUE;
    if (value)
        ANSWER(cl_mem_properties, 0);
    if (size_ret)
        *size_ret = sizeof(cl_mem_properties);
    return CL_SUCCESS;
}

static cl_int override_clGetMemObjectInfo(struct call *call, cl_mem memobj, cl_mem_info param_name,
                                          size_t param_value_size, void *param_value,
                                          size_t *param_value_size_ret)
{
    struct padded_view view;
    bool is_zoned = zones_find(memobj, &view);
    if (is_zoned && param_name == CL_MEM_PROPERTIES && view.has_properties)
        return tell_properties(param_value_size, param_value, param_value_size_ret);
    cl_int status = call->next->clGetMemObjectInfo(memobj, param_name, param_value_size,
                                                   param_value, param_value_size_ret);
    if (is_zoned && status == CL_SUCCESS && param_value)
        (view.whole == memobj ? correct_whole : correct_part)(&view, param_name, param_value);
    return status;
}

static cl_int override_clGetImageInfo(struct call *call, cl_mem image, cl_image_info param_name,
                                      size_t param_value_size, void *param_value,
                                      size_t *param_value_size_ret)
{
    struct padded_view view;
    cl_int status = call->next->clGetImageInfo(image, param_name, param_value_size, param_value,
                                               param_value_size_ret);
    if (status == CL_SUCCESS && param_name == CL_IMAGE_BUFFER && param_value &&
        zones_find(image, &view))
        correct_part(&view, CL_MEM_ASSOCIATED_MEMOBJECT, param_value);
    return status;
}

static cl_int override_clGetContextInfo(struct call *call, cl_context context,
                                        cl_context_info param_name, size_t param_value_size,
                                        void *param_value, size_t *param_value_size_ret)
{
    cl_int status = call->next->clGetContextInfo(context, param_name, param_value_size, param_value,
                                                 param_value_size_ret);
    if (status == CL_SUCCESS && param_name == CL_CONTEXT_REFERENCE_COUNT && param_value)
        *(cl_uint *)param_value -= zones_references(context);
    return status;
}

struct destructor {
    void (*notify)(cl_mem, void *);
    void *data;
    cl_mem handle;
};

static void CL_CALLBACK on_padded_destroyed(cl_mem padded, void *data)
{
    (void)padded;
    struct destructor destructor = *(struct destructor *)data;
    free(data);
    destructor.notify(destructor.handle, destructor.data);
}

// Only the padded buffer is sure to outlast the sub-buffers, and the commands that use them.
static cl_int override_clSetMemObjectDestructorCallback(struct call *call, cl_mem memobj,
                                                        void (*pfn_notify)(cl_mem, void *),
                                                        void *user_data)
{
    struct padded_view view;
    if (!pfn_notify || !zones_find(memobj, &view) || view.whole != memobj)
        return call->next->clSetMemObjectDestructorCallback(memobj, pfn_notify, user_data);
    struct destructor *destructor = malloc(sizeof *destructor);
    if (!destructor)
        return CL_OUT_OF_HOST_MEMORY;
    *destructor = (struct destructor){pfn_notify, user_data, memobj};
    cl_int status =
        call->next->clSetMemObjectDestructorCallback(view.padded, on_padded_destroyed, destructor);
    if (status != CL_SUCCESS)
        free(destructor);
    return status;
}

void queries_attach(void)
{
    hooks.wraps_driver = true;
    overrides.clGetMemObjectInfo = override_clGetMemObjectInfo;
    overrides.clGetImageInfo = override_clGetImageInfo;
    overrides.clGetContextInfo = override_clGetContextInfo;
    overrides.clSetMemObjectDestructorCallback = override_clSetMemObjectDestructorCallback;
}
