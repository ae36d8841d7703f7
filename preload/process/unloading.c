// Interposes dlclose(), after which another library may be loaded at the address of a known call
// site.
#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/core/registry.h"
#include "preload/core/sites.h"
#include "preload/core/stacks.h"

#include <dlfcn.h>
#include <link.h>

static int read_unloads(struct dl_phdr_info *info, size_t size, void *unloads)
{
    (void)size;
    *(unsigned long long *)unloads = info->dlpi_subs;
    return 1;
}

static unsigned long long count_unloads(void)
{
    unsigned long long unloads = 0;
    dl_iterate_phdr(read_unloads, &unloads);
    return unloads;
}

// Otherwise a restatement would say that the next library at that address made the object.
static bool drop_unloaded_site(struct object *object, const void *unused)
{
    (void)unused;
    if (object->site && sites_is_unloaded(object->site))
        object->site = NULL;
    return false;
}

EXPORT int dlclose(void *handle)
{
    static _Atomic(int (*)(void *)) next;
    if (!next)
        next = dlsym(RTLD_NEXT, "dlclose");
    unsigned long long unloads = count_unloads();
    int result = next(handle);
    // A driver unloads its own libraries inside the shim's calls, where the registry may be locked.
    if (!__atomic_load_n(&recorder.provider, __ATOMIC_RELAXED) || isolation_is_on ||
        count_unloads() == unloads)
        return result;
    ISOLATED;
    if (sites_forget_unloaded()) {
        registry_sweep(drop_unloaded_site, NULL);
        stacks_forget();
    }
    return result;
}
