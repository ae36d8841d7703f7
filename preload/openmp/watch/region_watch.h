// Under --deep, on a device that is the host's processor: watches what a target region touches.
// One region is watched at a time, and only while nothing else uses the device.
#pragma once

#include "preload/openmp/offload.h"

void region_watch_begin(const struct target *target);
void region_watch_end(const struct target *target);

// Around a copy, an allocation or a deletion. No page is protected in between.
void region_watch_hold_off(void);
void region_watch_allow(void);

// In each thread that begins its part of a parallel region, and may be the last of its team.
void region_watch_add_thread(bool is_last);
