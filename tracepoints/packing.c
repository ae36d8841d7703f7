// Does what a generated probe does, through the same interface, with one write.
#include "tracepoints/packing.h"

#include <lttng/urcu/pointer.h>
#include <lttng/urcu/urcu-ust.h>
#include <lttng/ust-events.h>
#include <lttng/ust-ringbuffer-context.h>

static bool write_to(const struct lttng_ust_event_common *event, const struct packing *packing)
{
    if (event->type != LTTNG_UST_EVENT_TYPE_RECORDER || CMM_ACCESS_ONCE(event->eval_filter))
        return false;
    struct lttng_ust_event_recorder *recorder = event->child;
    const struct lttng_ust_channel_buffer *channel = recorder->chan;
    if (!CMM_ACCESS_ONCE(channel->parent->session->active) ||
        !CMM_ACCESS_ONCE(channel->parent->enabled) || !CMM_ACCESS_ONCE(event->enabled))
        return true;
    size_t size = (size_t)(packing->end - packing->bytes);
    struct lttng_ust_probe_ctx probe = {.struct_size = sizeof probe,
                                        .ip = __builtin_return_address(0)};
    struct lttng_ust_ring_buffer_ctx context;
    lttng_ust_ring_buffer_ctx_init(&context, recorder, size, 1, &probe);
    if (channel->ops->event_reserve(&context) >= 0) {
        channel->ops->event_write(&context, packing->bytes, size, 1);
        channel->ops->event_commit(&context);
    }
    return true;
}

bool packing_write(struct lttng_ust_tracepoint *tracepoint, const struct packing *packing)
{
    if (packing->left_out || lttng_ust_rb_alignof(uint64_t) != 1)
        return false;
    lttng_ust_urcu_read_lock();
    const struct lttng_ust_tracepoint_probe *probes = lttng_ust_rcu_dereference(tracepoint->probes);
    bool is_done =
        !probes || (probes[0].func && !probes[1].func && write_to(probes[0].data, packing));
    lttng_ust_urcu_read_unlock();
    return is_done;
}
