// The one progress bar, on standard error, for all traces that are being read.
#pragma once

#include "cli/salvage/salvage.h"

// `spans` is of LdcPacketSpan, and `clock` is that of the latest event read. Both must stay until
// ldc_progress_end().
void ldc_progress_add(const GArray *spans, const uint64_t *clock);

// Draws the bar, if standard error is a terminal and the reading has taken a second.
void ldc_progress_update(void);

// Erases the bar for good, unless another trace is added. Any thread may call this.
void ldc_progress_end(void);

// Counts one more launch that is simulated on its inputs. Any thread may call it.
void ldc_progress_show_simulation(void);
