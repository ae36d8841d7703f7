// The descriptors that LTTng-UST holds inside the program, and their protection from it.
#pragma once

#include <stdbool.h>

// Called before LTTng-UST is loaded, which will open up to `needed` descriptors. `translate` is
// called before one of them is moved to another number. It must make LTTng's calls go through the
// two functions below, and returns whether it could.
void descriptors_prepare(long needed, bool (*translate)(void));

// The present number of the descriptor that LTTng knows as `descriptor`.
int descriptors_actual_number(int descriptor);

// Stands in for LTTng's close(). Does nothing to a descriptor that the shim holds: LTTng goes on to
// call ldchecker_release_descriptor(), which closes it.
int descriptors_close_for_lttng(int descriptor);
