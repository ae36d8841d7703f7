// What ldchecker does when memory runs out: it says so and ends, where GLib would abort.
#pragma once

#include <glib.h>
#include <stddef.h>

// From now on it ends with this status.
void ldc_memory_refuse_with(int status);

// Ends unless so many more bytes can be had. For before a library that would give another reason.
void ldc_memory_require(size_t bytes);

G_NORETURN void ldc_memory_refuse(void);
