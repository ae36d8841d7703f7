// What a sink tells the command that runs it. Passed as the sink's initialization data.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// What a sink and the command tell each other about a trace that is read while it grows.
typedef struct {
    int64_t time;   // up to which the source has given all events when it next pauses; since 1970
    bool has_ended; // the program has, and the sink now runs on another thread
    struct bt_value *facts;              // the parameters that only the recording's end can give
    bool gives_verdict;                  // set with those
    _Atomic bool has_new_thread;         // after the end, the model does too
    _Atomic bool tells_news, has_told;   // of findings, as they are first seen
    _Atomic bool is_hushed;              // the command wants no more of that
    _Atomic bool has_error, has_warning; // among those findings
} LdcFollowed;

typedef struct {
    uint64_t events;         // ldchecker events read
    uint64_t failures;       // what the view's `finish` gave
    LdcFollowed *followed;   // given where the trace still grows
    struct LdcRun *run;      // given to the sink `diff`
    uint64_t clock;          // of the latest event read, as the trace holds it
    void (*make_room)(void); // given to the sink, which calls it before it writes to a terminal
    void (*show_simulation)(void); // likewise, before a launch is simulated on its inputs
} LdcOutcome;
