// What all ways to start a program share.
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>

struct start {
    bool escapes; // the shim cannot follow the program, which has been counted
    size_t room;  // for environment_extend(); 0 where the caller's own environment will do
};

// The arguments are those of executable_ignores_preload(), and the child's environment.
struct start children_begin(int directory, const char *path, bool searches, char *const *variables);
