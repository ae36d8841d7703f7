// Writes packed events, reads the sessions' state, follows fork(), and replaces LTTng-UST's list of
// its own descriptors.
#include "tracepoints/lttng_internals.h"

#include "tracepoints/tracker.h"

#include <fcntl.h>
#include <lttng/urcu/pointer.h>
#include <lttng/urcu/urcu-ust.h>
#include <lttng/ust-events.h>
#include <lttng/ust-fork.h>
#include <lttng/ust-ringbuffer-context.h>
#include <pthread.h>
#include <unistd.h>

// Does what a generated probe does, through the same interface, but with one write for all fields.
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

bool internals_write_packed(struct lttng_ust_tracepoint *tracepoint, const struct packing *packing)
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

// LTTng-UST stores 0 or 1 in `state` whenever the sessions change, and only tests it for 0. So a 2
// is harmless, and stays until the next change. Watching the list of probes would not do: a new
// session's list may well have the address of the last one's.
int internals_mark_sessions(struct lttng_ust_tracepoint *tracepoint)
{
    enum { ENABLED = 1, MARKED = 2 };
    int state = ENABLED;
    return __atomic_compare_exchange_n(&tracepoint->state, &state, MARKED, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? MARKED
               : state;
}

bool internals_is_active(struct lttng_ust_tracepoint *tracepoint)
{
    bool active = true;
    lttng_ust_urcu_read_lock();
    const struct lttng_ust_tracepoint_probe *probe = lttng_ust_rcu_dereference(tracepoint->probes);
    for (; probe && probe->func; probe++) {
        const struct lttng_ust_event_common *event = probe->data;
        if (event->type == LTTNG_UST_EVENT_TYPE_RECORDER) {
            const struct lttng_ust_event_recorder *recorder = event->child;
            active = active && CMM_LOAD_SHARED(recorder->chan->parent->session->active);
        }
    }
    lttng_ust_urcu_read_unlock();
    return active;
}

void internals_rejoin(void)
{
    sigset_t mask;
    lttng_ust_before_fork(&mask);
    lttng_ust_after_fork_child(&mask);
}

static _Thread_local sigset_t mask_at_fork;

static void before_fork(void)
{
    sigfillset(&mask_at_fork);
    lttng_ust_before_fork(&mask_at_fork);
}

static void in_parent(void)
{
    lttng_ust_after_fork_parent(&mask_at_fork);
}

// Most children never make a traced call, so a child only drops the locks and the parent's other
// threads here. It gets LTTng's threads and buffers in internals_rejoin(), at its first call.
static void in_child(void)
{
    // LTTng-UST takes no lock and saves no mask for its own forks; no real mask holds SIGKILL.
    if (sigismember(&mask_at_fork, SIGKILL))
        return;
    lttng_ust_after_fork_parent(&mask_at_fork);
    lttng_ust_urcu_before_fork();
    lttng_ust_urcu_after_fork_child();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

// The next two functions replace LTTng-UST's own, so that the shim learns of its descriptors. They
// come first in its symbol search, unless the program has loaded LTTng-UST itself.
__attribute__((visibility("default"))) int lttng_ust_add_fd_to_tracker(int descriptor);
__attribute__((visibility("default"))) void lttng_ust_delete_fd_from_tracker(int descriptor);

// These are NULL where the shim was loaded only as an OpenCL layer. It sees no close() then.
#pragma weak ldchecker_note_opening
#pragma weak ldchecker_adopt_descriptor
#pragma weak ldchecker_release_descriptor

// LTTng goes on with the number that this returns.
int lttng_ust_add_fd_to_tracker(int descriptor)
{
    if (ldchecker_note_opening)
        ldchecker_note_opening();
    if (ldchecker_adopt_descriptor)
        return ldchecker_adopt_descriptor(descriptor);
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy >= 0)
        close(descriptor);
    return copy;
}

void lttng_ust_delete_fd_from_tracker(int descriptor)
{
    if (ldchecker_release_descriptor)
        ldchecker_release_descriptor(descriptor);
}
