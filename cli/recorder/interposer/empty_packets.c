// Runs in LTTng's consumer, which closes a sub-buffer of each ring at every snapshot, even an empty
// one. A few snapshots of a hung program would so overwrite all that it has written.
#include <dlfcn.h>
#include <lttng/ust-version.h>
#include <stdlib.h>

#include "tracepoints/ring.h"

// Later releases write that empty packet outside the ring, and fail if a flush is refused.
#if LTTNG_UST_MAJOR_VERSION == 2 && LTTNG_UST_MINOR_VERSION < 14
__attribute__((visibility("default"))) int lttng_ust_ctl_flush_buffer(void *stream,
                                                                      int unless_empty);
int lttng_ust_ctl_flush_buffer(void *stream, int unless_empty)
{
    const char *ring = getenv(TRACE_RING_VARIABLE);
    int (*flush)(void *, int);
    *(void **)&flush = dlsym(RTLD_NEXT, "lttng_ust_ctl_flush_buffer");
    return flush(stream, unless_empty || (ring && *ring));
}
#endif
