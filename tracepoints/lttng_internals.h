// The provider's uses of LTTng-UST beyond its documented tracepoint macros. docs/architecture.md
// lists the versions that they are known to hold for.
#pragma once

#include "tracepoints/packing.h"

#include <lttng/tracepoint-types.h>
#include <stdbool.h>

// Writes an event whose fields are already packed. Returns false, having written nothing, where the
// event needs LTTng's generated probe: for a filter, a notifier, a second session, or padding.
bool internals_write_packed(struct lttng_ust_tracepoint *tracepoint, const struct packing *packing);

// These implement the members of `struct trace_provider` that have the same names.
int internals_mark_sessions(struct lttng_ust_tracepoint *tracepoint);
bool internals_is_active(struct lttng_ust_tracepoint *tracepoint);
void internals_rejoin(void);
