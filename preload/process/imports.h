// Changes how the dynamic linker has bound one library, and leaves all others alone.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct import {
    const char *name;
    void *replacement;
};

// How many libraries are loaded, with the program; and a number that grows with each load.
size_t imports_count_libraries(void);
unsigned long long imports_count_loads(void);

// Tells `take` each name that a library imports, and that library's index and path. It runs under
// the dynamic linker's lock.
typedef void import_taker(size_t index, const char *path, const char *name, void *data);
void imports_list(import_taker *take, void *data);

// As imports_redirect(), for the library with this path. A variable that was initialized to the
// function is changed only if it still holds `former`. Returns whether anything was changed.
bool imports_redirect_in(const char *path, const struct import *import, const void *former);

// Sends the calls of all libraries but the shim elsewhere, unless they go to the shim already. The
// functions' addresses, as the program sees them, stay the same.
void imports_redirect_calls(const struct import *imports, size_t count);

// `library` is the start of a loaded library's file name. Both return whether it was changed.

// Sends the library's calls of these functions elsewhere.
bool imports_redirect(const char *library, const struct import *imports, size_t count);

// Keeps the library's destructors from running at exit.
bool imports_drop_destructors(const char *library);
