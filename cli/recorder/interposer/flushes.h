// The streams whose open sub-buffers are written out on request.
#pragma once

#include <stdbool.h>

// This thread's next streams belong to a channel of metadata, which has a timer, or to one of
// events.
void ldc_flushes_begin_channel(bool has_events);

void ldc_flushes_forget(const void *stream);
