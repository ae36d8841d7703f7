// Gets the shim between program and driver in three ways, as none of them serves every program:
// exported symbols, dlsym() on a loader that was opened by hand, and a loader layer.
#include "preload/opencl/entry/routes.h"

#include "preload/core/debug.h"
#include "preload/core/libraries.h"
#include "preload/opencl/calls/call.h"
#include "preload/opencl/layer/layer.h"
#include "preload/process/environment.h"
#include "preload/process/lookups.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOADER_NAME "libOpenCL"

static const struct slot {
    const char *name;
    size_t offset;
} slots[] = {
#define SLOT(name, ...) {#name, offsetof(cl_icd_dispatch, name)},
    OPENCL_SLOTS(SLOT, )};

static void **entry(const cl_icd_dispatch *table, const struct slot *slot)
{
    return (void **)((char *)table + slot->offset);
}

// Fills the gaps of the table from one scope. Returns whether the table now has a loader in it.
static bool fill(cl_icd_dispatch *table, void *scope)
{
    for (const struct slot *slot = slots; scope && slot < slots + LENGTH(slots); slot++) {
        void *function = *entry(table, slot) ? NULL : lookups_find(scope, slot->name);
        if (function && function != *entry(&routes_exported, slot))
            *entry(table, slot) = function;
    }
    return table->clGetPlatformIDs && table->clEnqueueNDRangeKernel && table->clReleaseSampler;
}

// Takes no lock, as the caller may hold the dynamic linker's. Of racing threads, the first wins.
const cl_icd_dispatch *routes_resolve(const void *caller)
{
    ISOLATED;
    cl_icd_dispatch *table = calloc(1, sizeof *table);
    if (!table)
        return &routes_missing;
    // A library that Python opened has its loader outside the global scope.
    void *callers_library = NULL;
    if (fill(table, RTLD_NEXT) || fill(table, callers_library = libraries_open_at(caller)) ||
        fill(table, dlopen(LOADER_NAME ".so.1", RTLD_LAZY)))
        libraries_open_at(table->clReleaseSampler);
    Dl_info loader;
    if (dladdr(table->clGetPlatformIDs, &loader))
        debug_say(DEBUG_LOG, "calls go on to %s", loader.dli_fname);
    else
        debug_say(DEBUG_WARNINGS, "there is no OpenCL loader, so each call fails");
    if (callers_library)
        dlclose(callers_library);
    dlerror();
    for (const struct slot *slot = slots; slot < slots + LENGTH(slots); slot++) {
        if (!*entry(table, slot))
            *entry(table, slot) = *entry(&routes_missing, slot);
    }

    const cl_icd_dispatch *winner = NULL;
    if (atomic_compare_exchange_strong(&driver_below_symbols, &winner, table))
        return table;
    free(table);
    return winner;
}

UNSANITIZED static const struct slot *find_slot(const char *name)
{
    if (name[0] != 'c' || name[1] != 'l')
        return NULL;
    for (const struct slot *slot = slots; slot < slots + LENGTH(slots); slot++) {
        if (strcmp(slot->name, name) == 0)
            return slot;
    }
    return NULL;
}

static bool is_in_loader(const void *function)
{
    Dl_info info;
    return dladdr(function, &info) &&
           strncmp(basename(info.dli_fname), LOADER_NAME, strlen(LOADER_NAME)) == 0;
}

void *routes_wrapper_of(const char *name, void *function)
{
    const struct slot *slot = find_slot(name);
    if (!slot || function == *entry(&routes_exported, slot))
        return slot ? function : NULL;
    bool is_next = is_in_loader(function) && *entry(routes_by_symbol(function), slot) == function;
    return is_next ? *entry(&routes_exported, slot) : NULL;
}

UNSANITIZED static bool knows(const char *name)
{
    return !call_inside && find_slot(name);
}

static const struct lookup_route route = {knows, routes_wrapper_of, false};
LOOKUP_ROUTE(route);

EXPORT const cl_icd_dispatch *ldchecker_attach_layer(const cl_icd_dispatch *below)
{
    if (!below) {
        driver_below_layer = &routes_missing;
        return NULL;
    }
    // There is one table below the layer, so a second loader in the process goes without.
    if (driver_below_layer)
        return NULL;
    libraries_open_at(below->clReleaseSampler);
    driver_below_layer = below;
    debug_say(DEBUG_LOG, "the loader took the shim as a layer");
    return &routes_layer;
}

// The last layer in the list is the one nearest to the program.
__attribute__((constructor)) static void offer_layer(void)
{
    ISOLATED;
    const char *layers = getenv("OPENCL_LAYERS"), *folder = libraries_shim_directory();
    char *extended;
    layers = layers ? layers : "";
    if (strchr(folder, ':') ||
        asprintf(&extended, "%s%s%s/" LAYER_FILE, layers, *layers ? ":" : "", folder) < 0)
        return;
    if (!strstr(layers, extended + strlen(layers) + (*layers != '\0')))
        environment_set("OPENCL_LAYERS", extended);
    free(extended);
}
