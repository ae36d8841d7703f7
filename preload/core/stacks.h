// Call sites for a caller that is far up the stack, as when a driver calls the shim.
#pragma once

// Stands for the return addresses above the driver's, and serves as a call's `site`. The trace is
// told once what they are. NULL where they are unknown.
const void *stacks_current(void);

void stacks_restate(void);

// Has each stack unwound and told anew.
void stacks_forget(void);
