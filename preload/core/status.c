// Maps the status page at the start, since the program may later change its user or its root.
#include "preload/core/status.h"

#include "preload/core/isolation.h"

#include <stdlib.h>

static struct trace_status *page;

// Another library's constructor may make a traced call before this has run as one.
__attribute__((constructor)) static void map_page(void)
{
    static bool has_looked;
    if (has_looked)
        return;
    ISOLATED;
    has_looked = true;
    page = trace_status_map(getenv("LTTNG_HOME"));
    if (page)
        page->has_shim = true;
}

struct trace_status *status_page(void)
{
    map_page();
    return page;
}

bool status_is_halted(void)
{
    return page && page->halt;
}

_Thread_local bool status_is_waiting;

void status_begin_wait(void)
{
    if (!status_is_waiting && status_page()) {
        status_is_waiting = true;
        status_page()->waits_begun++;
    }
}
