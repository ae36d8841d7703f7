// The recorder's end of the status page.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "tracepoints/status_page.h"

// Makes the page in `home`, for a trace in `directory`. NULL with an error.
struct trace_status *ldc_status_create(const char *home, const char *directory, GError **error);
