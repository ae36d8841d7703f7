// What all ways to start a program share.
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>

struct start {
    bool escapes; // the program will not load the shim; the status page has counted it
    size_t room;  // the bytes that environment_extend() needs; 0 if it is not needed
};

// Decides how to start a child. `directory`, `path` and `searches` are as for
// executable_ignores_preload(), and `variables` is the child's environment.
struct start children_begin(int directory, const char *path, bool searches, char *const *variables);
