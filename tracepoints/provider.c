// The LTTng-UST tracepoint provider: one function for each event.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints/lttng_events.h"

#include "tracepoints/lttng_internals.h"
#include "tracepoints/provider.h"

enum { EVENT_HEADER_BYTES = 6 };

#define DEFINE_EMITTER(name)                                                                  \
    static size_t emit_##name(const struct trace_writer *writer,                              \
                              const struct trace_##name *fields)                              \
    {                                                                                         \
        struct packing packing;                                                               \
        packing.end = mempcpy(packing.bytes, writer, sizeof *writer);                         \
        packing.left_out = 0;                                                                 \
        TRACE_FIELDS_##name(PACK);                                                            \
        if (!internals_write_packed(&lttng_ust_tracepoint_ldchecker___##name, &packing))      \
            lttng_ust_do_tracepoint(ldchecker, name, writer, fields);                         \
        return EVENT_HEADER_BYTES + (size_t)(packing.end - packing.bytes) + packing.left_out; \
    }
TRACE_EVENTS(DEFINE_EMITTER)

// Every session that wants the shim's events wants this one, so its state stands for all.
#define PROCESS_TRACEPOINT lttng_ust_tracepoint_ldchecker___process

static int mark_sessions(void)
{
    return internals_mark_sessions(&PROCESS_TRACEPOINT);
}

static bool is_active(void)
{
    return internals_is_active(&PROCESS_TRACEPOINT);
}

#define LIST_EMITTER(name) .emit_##name = emit_##name,
__attribute__((visibility("default"))) struct trace_provider ldchecker_provider = {
    .sessions = &PROCESS_TRACEPOINT.state,
    .mark_sessions = mark_sessions,
    .is_active = is_active,
    .rejoin = internals_rejoin,
    TRACE_EVENTS(LIST_EMITTER)};
