// Notices when the program takes CUPTI, as a profiler does. That tool must see what it would see
// without the shim, so the shim gives up its times and its automatic samples.
#include "preload/core/isolation.h"
#include "preload/cuda/activity.h"
#include "preload/cuda/sampling/sampler.h"
#include "preload/process/lookups.h"

#include <dlfcn.h>

typedef CUptiResult cupti_function(void *, void *, void *, void *);

static cupti_function *give_way(const char *name)
{
    ISOLATED;
    sampler_note_profiler();
    activity_stop();
    void *library = driver_find_cupti();
    return lookups_find(library ? library : RTLD_NEXT, name);
}

// Under other names in C, so that they need not match the headers of any one version.
#define INTERPOSE(name)                                                                  \
    EXPORT CUptiResult before_##name(void *a, void *b, void *c, void *d) __asm__(#name); \
    CUptiResult before_##name(void *a, void *b, void *c, void *d)                        \
    {                                                                                    \
        cupti_function *next = give_way(#name);                                          \
        return next ? next(a, b, c, d) : CUPTI_ERROR_NOT_INITIALIZED;                    \
    }
INTERPOSE(cuptiSubscribe)
INTERPOSE(cuptiSubscribe_v2)
INTERPOSE(cuptiActivityRegisterCallbacks)
