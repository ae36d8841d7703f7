// The option --ring.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Checks `size`, which `name` gave and which may be NULL. Leaves it in the environment, in bytes,
// for the recorder and the program.
bool ldc_ring_option_apply(const char *name, const char *size, GError **error);
