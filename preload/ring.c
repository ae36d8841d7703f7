// Spaces restatements by the bytes written: time says nothing of how fast a ring turns.
#include "preload/ring.h"

#include "tracepoints/ring.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct trace_ring_meter *meter;
static _Atomic uint64_t due;
static _Thread_local bool is_describing;
static uint64_t description_bytes;

void ring_open(void)
{
    const char *home = getenv("LTTNG_HOME");
    if (!home || !getenv(TRACE_RING_VARIABLE))
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" TRACE_RING_METER, home);
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return;
    void *mapped = mmap(NULL, sizeof *meter, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapped != MAP_FAILED)
        meter = mapped;
    close(descriptor);
}

bool ring_advance(uint64_t bytes)
{
    if (!meter)
        return false;
    // If descriptions counted, those of two processes could call for each other without end.
    if (is_describing) {
        description_bytes += bytes;
        return false;
    }
    return atomic_fetch_add_explicit(&meter->written, bytes, memory_order_relaxed) >=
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
    if (meter)
        due = meter->written +
              (description_bytes > meter->interval ? description_bytes : meter->interval);
}
