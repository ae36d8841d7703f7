// Changes how the dynamic linker has bound one library, and leaves all others alone.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct import {
    const char *name;
    void *replacement;
};

// `library` is the start of a loaded library's file name. Both return whether it was changed.

// Sends the library's calls of these functions elsewhere.
bool imports_redirect(const char *library, const struct import *imports, size_t count);

// Keeps the library's destructors from running at exit.
bool imports_drop_destructors(const char *library);
