// What the shim says about itself on standard error, as LDCHECKER_DEBUG asks.
#pragma once

#include <stdbool.h>

enum debug_topic { DEBUG_WARNINGS = 1, DEBUG_LOG = 2, DEBUG_CALLS = 4, DEBUG_DISPATCH = 8 };

bool debug_wants(enum debug_topic topic);

// Writes one line if the topic is wanted. All but printable ASCII is escaped. Keeps errno.
__attribute__((format(printf, 2, 3))) void debug_say(enum debug_topic topic, const char *format,
                                                     ...);
