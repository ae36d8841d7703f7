// What the calls and objects of all interfaces have in common.
#pragma once

#include "preload/core/recorder.h"

// EMIT for the event that stands for a call. It comes before the driver, which may crash.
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
