// After a hard omp_pause_resource, libomp starts again when it is next needed, and calls no tool.
// That looks to a tool like the end of the program, so the shim watches the runtime for a new
// start.
#include "preload/openmp/offload.h"
#include "preload/process/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static void tell_missed(void)
{
    static _Atomic pid_t told;
    int saved_errno = errno;
    if (told != getpid() && openmp_enter(NULL)) {
        told = getpid();
        EMIT(missed, .reason = "OpenMP's runtime calls no tool after a hard omp_pause_resource");
    }
    errno = saved_errno;
}

// The runtime makes a key each time that it starts.
static int create_key(pthread_key_t *key, void (*destroy)(void *))
{
    tell_missed();
    return pthread_key_create(key, destroy);
}

// It starts in every forked child, needed or not. There only a team shows that it is in use.
static int create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                         void *argument)
{
    tell_missed();
    return pthread_create(thread, attributes, run, argument);
}

void pauses_watch(const void *runtime)
{
    static const struct import imports[] = {{"pthread_key_create", create_key},
                                            {"pthread_create", create_thread}};
    // A program's end closes its devices first. Those that are open go on without the runtime.
    if (devices_are_open())
        tell_missed();
    Dl_info info;
    struct link_map *library;
    if (dladdr1(runtime, &info, (void **)&library, RTLD_DL_LINKMAP))
        imports_redirect(basename(library->l_name), imports, LENGTH(imports));
}
