// Source lines in a device's code, from an ELF image in a trace.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Returns the line at the address and a new string for its file, or 0. Where code of a file that
// `is_header` was inlined, it is the line of the call.
unsigned ldc_find_device_line(GBytes *image, uint64_t address, bool (*is_header)(const char *file),
                              char **file);
