// Runs in LTTng's consumer, and makes it fetch the metadata while the program runs. Otherwise the
// metadata is written last, and after a fault no event could be read. Since LTTng 2.15 no client
// can set the metadata channel's timer, so it is set in the attributes that the consumer goes by.
#include <dlfcn.h>
#include <lttng/ust-ctl.h>
#include <stdlib.h>

#include "cli/recorder/interposer/flushes.h"
#include "cli/recorder/interposer/ring_memory.h"
#include "cli/recorder/protocol.h"

enum { PERIOD_MICROSECONDS = 200000 };

__attribute__((visibility("default"))) struct lttng_ust_ctl_consumer_channel *
lttng_ust_ctl_create_channel(struct lttng_ust_ctl_consumer_channel_attr *attr,
                             const int *stream_fds, int nr_stream_fds)
{
    __typeof__(lttng_ust_ctl_create_channel) *create;
    *(void **)&create = dlsym(RTLD_NEXT, "lttng_ust_ctl_create_channel");
    ldc_ring_memory_begin();
    struct lttng_ust_ctl_consumer_channel *channel = create(attr, stream_fds, nr_stream_fds);
    ldc_ring_memory_end();
    ldc_flushes_begin_channel(attr->type != LTTNG_UST_ABI_CHAN_METADATA);
    if (attr->type == LTTNG_UST_ABI_CHAN_METADATA && getenv(LDC_EARLY_METADATA_VARIABLE))
        attr->switch_timer_interval = PERIOD_MICROSECONDS;
    return channel;
}
