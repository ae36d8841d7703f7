// At shutdown, Python's main thread frees the frames of any other that does not hold its lock.
#pragma once

#include <stdbool.h>

// Returns whether this thread's frames last until python_exit_allow(), which must follow in any
// case.
bool python_exit_hold(void);
void python_exit_allow(void);
