// What the calls and objects of all interfaces have in common.
#pragma once

#include "preload/core/recorder.h"

// Writes the event that represents a call, and notes its `seq` in `call` so that later events can
// refer to it. Use it before calling the driver, so that the trace shows a call that crashes.
#define EMIT_CALL(call, name, ...)                                                             \
    do {                                                                                       \
        if (recorder_is_on()) {                                                                \
            (call)->recorded = true;                                                           \
            (call)->seq = recorder_thread()->writer.seq;                                       \
            EMIT(name, .function = (call)->function, .site = WORD((call)->site), __VA_ARGS__); \
        }                                                                                      \
    } while (0)

// The fields that every object's event begins with.
#define OBJECT_FIELDS(object, is_restated)                          \
    .handle = WORD((object)->handle), .site = WORD((object)->site), \
    .references = (object)->references, .restated = (is_restated)
