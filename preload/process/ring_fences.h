// Protects LTTng's ring buffers from a loop that runs off the end of the program's memory.
#pragma once

// Call this after LTTng has mapped them, and before the program maps more.
void ring_fences_raise(void);
