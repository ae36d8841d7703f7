// Picks the part of a saved ring, or of what --keep has left, in which nothing is missing.
//
// Each processor's ring has its own oldest event. The window opens at the latest of those, and for
// each process at its first description after that.
#pragma once

#include "analyzer/intake/records.h"

#include <babeltrace2/babeltrace.h>

typedef struct LdcWindow LdcWindow;

// NULL unless the stream is of such a trace. One window serves all the streams of a trace.
LdcWindow *ldc_window_new(const bt_stream *stream);
void ldc_window_free(LdcWindow *window);

bool ldc_window_spans(const LdcWindow *window, const bt_clock_snapshot *time);

// Wants the records within the span, in order.
bool ldc_window_admits(LdcWindow *window, const LdcRecord *record);

// Whether a process is missing altogether, so that the model cannot tell of its earlier calls.
bool ldc_window_hides_a_process(const LdcWindow *window);
