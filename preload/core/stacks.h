// Call sites where the program's code is far up the stack, as it is behind CUDA's runtime or
// SYCL's.
#pragma once

#include "preload/core/sites.h"

// Returns a value that identifies the present stack of return addresses above the driver's, or NULL
// if that is unknown. It serves as a call's `site`. The first time, a `stack` event lists the
// addresses. In an interpreter, the script's lines come last.
//
// Unless `payer` is NULL, a stack that is not known yet is unwound only as that site's budget
// allows.
const void *stacks_find(struct site *payer);

static inline const void *stacks_current(void)
{
    return stacks_find(NULL);
}

// The same for a launch. Between an operator's kernel and a script lie mostly the frames of a
// framework's dispatcher, so all but the first are left out, unless the run is --deep.
const void *stacks_of_launch(void);

// The same for a line of a package's script, and the user's own lines that have called it.
const void *stacks_of_script(const void *line);

// The same for the script's lines alone; NULL where there are none.
const void *stacks_script(void);

// What a framework knows of a thread's script. The pointers are results of stacks_script(), or
// NULL.
struct script_state {
    // Stands for a thread that runs none of the user's own lines, as a forward operator's lines do
    // in a backward pass.
    const void *inherited;
    // While the script stands still, its lines are looked for once, and then `kept`.
    bool stands_still;
    const void *kept;
};

extern _Thread_local struct script_state stacks_script_state;

// Whether a site is such a value, and no return address.
bool stacks_is_stack(const void *site);

// The site itself, or the `payer` that a stack was found for. NULL for a stack that has none.
const void *stacks_return_address(const void *site);

// Writes the `stack` event of each known stack again.
void stacks_restate(void);

// Forgets all stacks, after a library was unloaded and its addresses may be reused.
void stacks_forget(void);
