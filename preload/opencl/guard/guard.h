// Under --guard: pads each buffer with two zones, and checks after each launch that they are
// intact.
#pragma once

void guard_attach(void);
