// Carries the recording's variables to a child whose parent has dropped them, as `env -i` does.
//
// The child is started with three more variables, which the shim takes out before main() runs. So
// it lists the environment that its parent meant it to have, while getenv() still finds ours.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum environment_state {
    ENVIRONMENT_INTACT,   // it has what a child needs to be recorded
    ENVIRONMENT_STRIPPED, // environment_extend() can make up for what it lacks
    ENVIRONMENT_FOREIGN,  // it leads to another LTTng daemon, or ours is out of reach
};

// These three are safe after vfork and in a signal handler. `variables` may be NULL.
enum environment_state environment_classify(char *const *variables);
size_t environment_extended_size(char *const *variables);
char **environment_extend(char *const *variables, void *memory);

// As setenv(), for a constructor. The variable is hidden where the recording's others are.
void environment_set(const char *name, const char *value);
