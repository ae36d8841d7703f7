// The PTX of a CUDA module, indexed so that one kernel can be cut out of it.
#pragma once

#include "analyzer/kernels/json.h"

typedef struct {
    const char *start;
    size_t length; // 0 at the end
} LdcToken;

typedef struct {
    char *text;
    GHashTable *entries,
        *functions; // where each definition starts, by name. Shared variables are among the latter
    GHashTable *variables; // the set of the names of those in global and constant memory
    GPtrArray *files;      // paths by number, or NULL
    const char *debug_info, *debug_abbreviations; // the sections, or NULL
} LdcPtxModule;

// Returns the PTX in an image for a device of that architecture, or NULL with the reason.
char *ldc_cuda_image_read_ptx(GBytes *image, unsigned architecture, const char **reason);

// Takes the text.
LdcPtxModule *ldc_ptx_module_new(char *text);
void ldc_ptx_module_free(LdcPtxModule *module);

// Adds a kernel, and then the functions that it names, to `list`. Adds the names of the variables
// that those name to the set `variables`. Returns why not, or NULL.
const char *ldc_ptx_module_cut(const LdcPtxModule *module, const char *symbol, json_object *list,
                               GHashTable *variables);

// Reads the sizes that a kernel's directives fix: see LdcKernelCode.
void ldc_ptx_module_read_shape(const LdcPtxModule *module, const char *symbol, uint64_t block[3],
                               uint64_t cluster[3]);

LdcToken ldc_ptx_next_token(const char **text);

// Returns, by symbol, a GPtrArray of the names of each function's parameters.
GHashTable *ldc_ptx_module_read_names(const LdcPtxModule *module);

// Appends each parameter's size as uint64_t, and the index of each pointer to shared memory as
// guint. False for a kernel that is not there, or that takes a texture, a surface or a sampler.
bool ldc_ptx_module_read_parameters(const LdcPtxModule *module, const char *symbol, GArray *sizes,
                                    GArray *locals);
