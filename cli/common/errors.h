// Ways to fail with a message, in one statement.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Sets `error` to the formatted text followed by the meaning of errno. Returns false.
bool ldc_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Sets `error` to the formatted text. Returns false.
bool ldc_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The last line of `text` that is not empty, or NULL: where a child process says why it failed.
char *ldc_last_line(const char *text);
