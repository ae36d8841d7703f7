// Reads the size of a ring, and refuses one that this machine's processors cannot share.
#include "cli/options/ring.h"

#include <inttypes.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/recorder/buffers.h"
#include "tracepoints/ring.h"
#include "tracepoints/sizes.h"

bool ldc_ring_option_apply(const char *name, const char *size, GError **error)
{
    if (!size)
        return true;
    uint64_t bytes = trace_parse_size(size);
    uint64_t least = ldc_smallest_overwriting_ring() * ldc_ring_buffer_count();
    uint64_t most = (uint64_t)get_phys_pages() * (uint64_t)sysconf(_SC_PAGESIZE) / 2;
    if (bytes < least || bytes > most)
        return ldc_fail(
            error, "%s takes a size from %" PRIu64 "K to %" PRIu64 "M on this machine, not '%s'",
            name, least >> 10, most >> 20, size);
    g_autofree char *number = g_strdup_printf("%" PRIu64, bytes);
    g_setenv(TRACE_RING_VARIABLE, number, true);
    return true;
}
