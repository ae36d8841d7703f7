// Under --deep: chooses the launches whose arguments are captured.
#pragma once

#include "preload/core/recorder.h"

// Whether this is one of a kernel's first two launches, or its first with these sizes. At most four
// of a kernel are chosen. `kernel` is an interned name, and `number` counts its launches from 1.
bool first_launches_choose(const char *kernel, uint64_t number, struct trace_list global,
                           struct trace_list local);
