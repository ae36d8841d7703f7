// Tells whether a program that is about to be started will load the shim.
#pragma once

#include <stdbool.h>

// True for a static program, one for another processor or C library, and one that changes its user.
// The arguments are those of execveat(); with `searches`, a bare name is looked for on the PATH.
// Safe after vfork and in a signal handler.
bool executable_ignores_preload(int directory, const char *path, bool searches);
