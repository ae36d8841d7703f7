// Storing a fresh trace's source lines beside it, while the binaries are still those that ran.
#pragma once

#include <glib.h>
#include <stdbool.h>

// `directory` is an absolute path.
bool ldc_sites_store(const char *directory, GError **error);
