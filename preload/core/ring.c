// Spaces restatements by the bytes written, since that and not time decides how soon events are
// overwritten.
#include "preload/core/ring.h"

#include "preload/core/status.h"

#include <stdatomic.h>

static _Atomic uint64_t due;
static _Thread_local bool is_describing;
static uint64_t description_bytes;

bool ring_advance(uint64_t bytes)
{
    struct trace_status *status = status_page();
    if (!status || !status->restate_interval)
        return false;
    // A description's own bytes do not count. Otherwise two processes could make each other restate
    // without end.
    if (is_describing) {
        description_bytes += bytes;
        return false;
    }
    return atomic_fetch_add_explicit(&status->ring_written, bytes, memory_order_relaxed) >=
           atomic_load_explicit(&due, memory_order_relaxed);
}

void ring_begin_description(void)
{
    is_describing = true;
    description_bytes = 0;
}

// However many objects there are, describing them takes at most half of a process's bytes.
void ring_end_description(void)
{
    is_describing = false;
    const struct trace_status *status = status_page();
    if (!status)
        return;
    uint64_t interval = status->restate_interval;
    due = status->ring_written + (description_bytes > interval ? description_bytes : interval);
}
