// Running a program to its end, for what it prints.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *output, *messages; // standard output and error; never NULL
    char *failure;           // why it did not exit with 0, in one line; or NULL
} LdcChild;

// `debug` is its LDCHECKER_DEBUG, or NULL. It inherits none of the shim's other settings.
LdcChild ldc_child_run(const char *const *command, const char *debug);

void ldc_child_clear(LdcChild *child);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcChild, ldc_child_clear)
