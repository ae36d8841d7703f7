// The LTTng-UST tracepoint provider, and its care across fork.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints/lttng_events.h"

#include "tracepoints/packing.h"
#include "tracepoints/provider.h"

#include <lttng/urcu/urcu-ust.h>
#include <lttng/ust-fork.h>
#include <pthread.h>

enum { EVENT_HEADER_BYTES = 6 };

#define DEFINE_EMITTER(name)                                                                  \
    static size_t emit_##name(const struct trace_writer *writer,                              \
                              const struct trace_##name *fields)                              \
    {                                                                                         \
        struct packing packing;                                                               \
        packing.end = mempcpy(packing.bytes, writer, sizeof *writer);                         \
        packing.left_out = 0;                                                                 \
        TRACE_FIELDS_##name(PACK);                                                            \
        if (!packing_write(&lttng_ust_tracepoint_ldchecker___##name, &packing))               \
            lttng_ust_do_tracepoint(ldchecker, name, writer, fields);                         \
        return EVENT_HEADER_BYTES + (size_t)(packing.end - packing.bytes) + packing.left_out; \
    }
TRACE_EVENTS(DEFINE_EMITTER)

#define PROCESS_PROBES (lttng_ust_tracepoint_ldchecker___process.probes)
#define PROCESS_STATE (lttng_ust_tracepoint_ldchecker___process.state)

// LTTng-UST stores 0 or 1 here whenever the sessions change, and only tests it for 0. The list of
// probes would not do: a new session's may well have the address of the last one's.
static int mark_sessions(void)
{
    enum { ENABLED = 1, MARKED = 2 };
    int state = ENABLED;
    return __atomic_compare_exchange_n(&PROCESS_STATE, &state, MARKED, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? MARKED
               : state;
}

static bool is_active(void)
{
    bool active = true;
    lttng_ust_urcu_read_lock();
    const struct lttng_ust_tracepoint_probe *probe = lttng_ust_rcu_dereference(PROCESS_PROBES);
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

static void rejoin(void)
{
    sigset_t mask;
    lttng_ust_before_fork(&mask);
    lttng_ust_after_fork_child(&mask);
}

#define LIST_EMITTER(name) .emit_##name = emit_##name,
__attribute__((visibility("default"))) struct trace_provider ldchecker_provider = {
    .sessions = &PROCESS_STATE,
    .mark_sessions = mark_sessions,
    .is_active = is_active,
    .rejoin = rejoin,
    TRACE_EVENTS(LIST_EMITTER)};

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
// threads here. It gets LTTng's threads and buffers in rejoin(), at its first call.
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
