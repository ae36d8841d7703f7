// Under --timing: each command's times on the device, from CUPTI's activity records.
#pragma once

#include "preload/cuda/call.h"

void activity_start(void);

// The call is about to enqueue a launch, a copy or a memset. Notes it, so that CUPTI's record can
// be matched with it later.
void activity_expect(const struct cuda_call *call);

// Both write the times of the commands that are complete. The second also ends the recording of
// times.
void activity_flush(void);
void activity_stop(void);
