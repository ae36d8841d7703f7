// The functions of cl_loader_layers. They are in a library of their own: exported by the preloaded
// shim, they would replace those of the program's own layers wherever one of these functions calls
// another.
#include "preload/opencl/layer/layer.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

enum { ENTRIES = sizeof(cl_icd_dispatch) / sizeof(void *) };

static __typeof__(ldchecker_attach_layer) *attach_layer;

// By its path, as a child of the program may have lost LD_PRELOAD.
static void find_shim(void)
{
    Dl_info self;
    char path[PATH_MAX];
    if (!dladdr(&attach_layer, &self))
        return;
    snprintf(path, sizeof path, "%.*s" LAYER_SHIM_FILE,
             (int)(basename(self.dli_fname) - self.dli_fname), self.dli_fname);
    void *shim = dlopen(path, RTLD_LAZY);
    attach_layer = shim ? dlsym(shim, "ldchecker_attach_layer") : NULL;
}

EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                          cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    find_shim();
    if (num_entries < ENTRIES || !attach_layer ||
        !(*layer_dispatch_ret = attach_layer(target_dispatch)))
        return CL_INVALID_VALUE;
    *num_entries_ret = ENTRIES;
    return CL_SUCCESS;
}

// From version 1.0.1 of the extension on, Khronos's loader passes over a layer that lacks this.
EXPORT cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *below,
                                        cl_uint *own_count, const cl_icd_dispatch **own,
                                        const cl_properties *properties);
cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *below, cl_uint *own_count,
                                 const cl_icd_dispatch **own, const cl_properties *properties)
{
    return properties && properties[0] ? CL_INVALID_PROPERTY
                                       : clInitLayer(count, below, own_count, own);
}

// That loader then unloads the drivers, while the program's destructors may still make calls.
EXPORT cl_int clDeinitLayer(void);
cl_int clDeinitLayer(void)
{
    if (attach_layer)
        attach_layer(NULL);
    return CL_SUCCESS;
}
