// Call sites where the program's code is far up the stack, as it is behind CUDA's runtime or
// SYCL's.
#pragma once

#include <stdbool.h>

// Returns a value that identifies the present stack of return addresses above the driver's, or NULL
// if that is unknown. It serves as a call's `site`. The first time, a `stack` event lists the
// addresses.
const void *stacks_current(void);

// Whether a site is such a value, and no return address.
bool stacks_is_stack(const void *site);

// Writes the `stack` event of each known stack again.
void stacks_restate(void);

// Forgets all stacks, after a library was unloaded and its addresses may be reused.
void stacks_forget(void);
