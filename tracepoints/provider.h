// What the provider library offers the shim. It alone links LTTng-UST, and is loaded on demand.
#pragma once

#include "tracepoints/events.h"

#include <stdbool.h>
#include <stddef.h>

#define TRACE_PROVIDER_FILE "libldchecker-provider.so"
#define TRACE_PROVIDER_SYMBOL "ldchecker_provider"

struct trace_provider {
    // Points to a value that is 0 while no LTTng session wants the events.
    const int *sessions;

    // Returns that value. It first changes a value other than 0 to one that LTTng never stores, so
    // that the next start or stop of a session is sure to change it again.
    int (*mark_sessions)(void);

    // Whether those sessions take events yet: they are attached a moment before they do.
    bool (*is_active)(void);

    // Registers a forked child with the session daemon, as a process of its own.
    void (*rejoin)(void);

    // Each returns about how many bytes the event takes.
#define TRACE_EMITTER(name) \
    size_t (*emit_##name)(const struct trace_writer *, const struct trace_##name *);
    TRACE_EVENTS(TRACE_EMITTER)
#undef TRACE_EMITTER
};
