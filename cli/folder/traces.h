// The CTF traces in a folder. With per-process buffers, LTTng writes one for each process.
#pragma once

#include <glib.h>
#include <stdbool.h>

// The folders at or under `directory` that each hold one CTF trace, sorted.
GPtrArray *ldc_find_traces(const char *directory, GError **error);

// Where LTTng makes a folder for each process of a recording.
#define LDC_PROCESSES_FOLDER "ust/pid"

// The paths of those folders in a recording that may still be running, in no order.
GPtrArray *ldc_list_process_folders(const char *directory);

// Whether it has streams and no event in them. A process that dies while LTTng sets it up leaves
// such a trace, with half its metadata, which would make those of all others unreadable.
bool ldc_trace_is_blank(const char *trace);

// The set of streams that tell of no event and no loss, each as "| CLASS | ID". That is how the
// name of its port ends in source.ctf.fs.
GHashTable *ldc_trace_idle_streams(const char *trace);
