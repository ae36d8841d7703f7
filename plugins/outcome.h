// What a sink tells the command that runs it. Passed as the sink's initialization data.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t events;         // ldchecker events read
    uint64_t failures;       // what the view's `finish` gave
    int64_t time;            // up to which a live trace has been read, in nanoseconds since 1970
    struct LdcRun *run;      // given to the sink `diff`
    uint64_t clock;          // of the latest event read, as the trace holds it
    void (*make_room)(void); // given to the sink, which calls it before it writes to a terminal
    void (*show_simulation)(void); // likewise, before a launch is simulated on its inputs
} LdcOutcome;
