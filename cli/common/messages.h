// What the command itself says on standard error.
#pragma once

#include <glib.h>

// Prints "ldchecker: " and one line. Control characters and stray bytes in it are escaped.
void ldc_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

// Says the error, and returns `status`.
int ldc_report(const GError *error, int status);
