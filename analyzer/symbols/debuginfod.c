// Loads libdebuginfod only on request, so that a reading otherwise has no code for the network.
#include "analyzer/symbols/debuginfod.h"

#include <dlfcn.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

// As in elfutils/debuginfod.h.
typedef struct {
    void *(*begin)(void);
    int (*find_debuginfo)(void *client, const char *build_id, int length, char **path);
    void (*end)(void *client);
} Functions;

// The library stays loaded.
static bool load(Functions *functions)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    return library && (functions->begin = dlsym(library, "debuginfod_begin")) &&
           (functions->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo")) &&
           (functions->end = dlsym(library, "debuginfod_end"));
}

bool ldc_debuginfod_is_wanted(void)
{
    return g_strcmp0(g_getenv(LDC_DEBUGINFOD_VARIABLE), "1") == 0;
}

bool ldc_debuginfod_check(GError **error)
{
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    const char *lack = !servers || !*servers    ? "a server's address in DEBUGINFOD_URLS"
                       : !load(&(Functions){0}) ? LIBRARY ", of the package libdebuginfod1"
                                                : NULL;
    if (lack)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "--debuginfod needs %s", lack);
    return !lack;
}

char *ldc_debuginfod_fetch(const char *build_id)
{
    Functions functions;
    void *client = ldc_debuginfod_is_wanted() && load(&functions) ? functions.begin() : NULL;
    if (!client)
        return NULL;
    // A length of 0 says that the build id is hexadecimal text.
    char *path = NULL;
    int descriptor = functions.find_debuginfo(client, build_id, 0, &path);
    if (descriptor >= 0)
        close(descriptor);
    functions.end(client);
    return descriptor >= 0 ? path : NULL;
}
