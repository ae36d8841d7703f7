// Sends one library's calls of a function elsewhere, and leaves all other callers alone.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct import {
    const char *name;
    void *replacement;
};

// `library` is the start of a loaded library's file name.
bool imports_redirect(const char *library, const struct import *imports, size_t count);
