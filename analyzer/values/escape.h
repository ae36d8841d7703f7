// Makes text from a traced program safe to print.
#pragma once

#include <glib.h>

// Appends text so that it stays text on a terminal: control characters and bytes that are not UTF-8
// become \xNN.
void ldc_append_escaped(GString *out, const char *text);
