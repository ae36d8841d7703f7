// What the calls and objects of all interfaces have in common.
#pragma once

#include "preload/core/recorder.h"

// Writes the event that represents a call, and notes its `seq` in `call` so that later events can
// refer to it. Use it before calling the driver, so that the trace shows a call that crashes.
#define EMIT_CALL(call, name, ...) \
    EMIT_CALL_FIELDS(call, name, ((const struct trace_##name){CALL_FIELDS(call), __VA_ARGS__}))

// The same from a struct, which must have the CALL_FIELDS() in it.
#define EMIT_CALL_FIELDS(call, name, fields)             \
    do {                                                 \
        if (recorder_is_on()) {                          \
            (call)->recorded = true;                     \
            (call)->seq = recorder_thread()->writer.seq; \
            EMIT_FIELDS(name, fields);                   \
        }                                                \
    } while (0)

#define CALL_FIELDS(call) .function = (call)->function, .site = WORD((call)->site)

// The fields that every object's event begins with.
#define OBJECT_FIELDS(object, is_restated)                          \
    .handle = WORD((object)->handle), .site = WORD((object)->site), \
    .references = (object)->references, .restated = (is_restated)
