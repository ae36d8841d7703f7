// Runs in LTTng's consumer, which adds an empty packet to each idle ring at every snapshot.
#include <dlfcn.h>
#include <lttng/ust-ctl.h>
#include <lttng/ust-version.h>
#include <stdbool.h>
#include <stdlib.h>

#include "tracepoints/ring.h"

#define INTERPOSED __attribute__((visibility("default")))

static bool has_ring(void)
{
    const char *ring = getenv(TRACE_RING_VARIABLE);
    return ring && *ring;
}

#if LTTNG_UST_MAJOR_VERSION == 2 && LTTNG_UST_MINOR_VERSION < 14
// The packet takes a sub-buffer, so a few snapshots of a hung program would overwrite all that it
// has written. LTTng closes no empty sub-buffer of a producer that is active.
INTERPOSED int lttng_ust_ctl_flush_buffer(struct lttng_ust_ctl_consumer_stream *stream,
                                          int producer_active)
{
    __typeof__(lttng_ust_ctl_flush_buffer) *flush;
    *(void **)&flush = dlsym(RTLD_NEXT, "lttng_ust_ctl_flush_buffer");
    return flush(stream, producer_active || has_ring());
}
#else
// The packet is made outside the ring, and may get a wrong number, which readers take for a loss.
INTERPOSED int
lttng_ust_ctl_flush_events_or_populate_packet(struct lttng_ust_ctl_consumer_stream *stream,
                                              struct lttng_ust_ctl_consumer_packet *packet,
                                              bool *packet_populated, bool *flush_done)
{
    __typeof__(lttng_ust_ctl_flush_events_or_populate_packet) *flush;
    *(void **)&flush = dlsym(RTLD_NEXT, "lttng_ust_ctl_flush_events_or_populate_packet");
    int result = flush(stream, packet, packet_populated, flush_done);
    *packet_populated &= !has_ring();
    return result;
}
#endif
