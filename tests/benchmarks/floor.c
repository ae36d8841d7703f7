// floor EVENTS: prints the nanoseconds of one ordinary LTTng-UST tracepoint.
// It writes the event of `storm args`, and so `ldchecker record` gives it the same channel.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints/lttng_events.h"

#include "clock.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    long events = argc == 2 ? atol(argv[1]) : 0;
    if (events < 1 || !lttng_ust_tracepoint_enabled(ldchecker, argument32)) {
        fputs("usage: ldchecker record -o DIR -- floor EVENTS\n", stderr);
        return 2;
    }
    struct trace_writer writer = {0};
    struct trace_argument32 fields = {0};
    double begin = now();
    for (long i = 0; i < events; i++) {
        fields.value++;
        lttng_ust_tracepoint(ldchecker, argument32, &writer, &fields);
    }
    printf("floor: %.1f ns\n", (now() - begin) / (double)events);
    return 0;
}
