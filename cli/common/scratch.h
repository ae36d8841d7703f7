// A temporary folder that is gone when ldchecker is, however that ends.
#pragma once

#include <glib.h>
#include <stdint.h>

// Makes a new, empty folder that only the user can enter, in a place with `bytes` free if there is
// one. May fork, so the first must be made before any thread. NULL with an error.
char *ldc_scratch_make(uint64_t bytes, GError **error);

// Removes them all now, as an exit would. Safe in a signal handler.
void ldc_scratch_remove(void);
