// The groups of functions that the events' field `function` has labels for. A reader that misses a
// label in an event's group looks in `any`, so a gap here shows only in plain Babeltrace2's text.
#pragma once

#include "tracepoints/interfaces.h"

// clang-format off
#define TRACE_LABELS(G) \
    G(any) G(named) G(retain) G(release) G(argument) G(launch) G(transfer) G(map) G(command) \
    G(wait) G(memory)

#define TRACE_LABELLED(name, functions, labelled) labelled
#define TRACE_LABELS_any(F) TRACE_LABELS_named(F) TRACE_INTERFACES(TRACE_LABELLED, F)
#define TRACE_LABELS_named(F) F(ldchecker_mark, ) F(extension, )
#define TRACE_LABELS_retain(F) OPENCL_GROUP_retain(F)
#define TRACE_LABELS_release(F) OPENCL_GROUP_release(F) F(target_data_delete, )
#define TRACE_LABELS_argument(F) OPENCL_GROUP_argument(F)
#define TRACE_LABELS_launch(F) OPENCL_GROUP_launch(F) F(target_submit, )
#define TRACE_LABELS_transfer(F) \
    OPENCL_GROUP_transfer(F) F(target_data_to_device, ) F(target_data_from_device, )
#define TRACE_LABELS_map(F) OPENCL_GROUP_map(F)
#define TRACE_LABELS_command(F) OPENCL_GROUP_command(F)
#define TRACE_LABELS_wait(F) OPENCL_GROUP_wait(F) F(target_wait, )
#define TRACE_LABELS_memory(F) OPENCL_GROUP_memory(F)
// clang-format on
