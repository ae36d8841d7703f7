// Runs in LTTng's consumer, and leaves the memory of new rings untouched.
#include "cli/recorder/interposer/ring_memory.h"

#include <stdlib.h>
#include <string.h>

#include "tracepoints/status_page.h"

static _Thread_local bool makes_rings;
static _Thread_local const struct trace_status *status;

void ldc_ring_memory_begin(void)
{
    if (!status)
        status = trace_status_map(getenv("LTTNG_HOME"));
    makes_rings = true;
}

void ldc_ring_memory_end(void)
{
    makes_rings = false;
}

bool ldc_ring_memory_is_clearing(const void *bytes, size_t size)
{
    const char *first = bytes;
    return makes_rings && size && !*first && memcmp(first, first + 1, size - 1) == 0;
}

// Under another name in C, since the headers may give this one to mmap64().
__attribute__((visibility("default"))) void *ldc_mmap(void *address, size_t size, int protection,
                                                      int flags, int descriptor,
                                                      off_t offset) __asm__("mmap");
void *ldc_mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    if (makes_rings && status && trace_status_has_lazy_rings(status))
        flags &= ~MAP_POPULATE;
    return (void *)syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)descriptor,
                           offset);
}
