// Lets each interface wrap the functions that a program looks up with dlsym(), or imports.
#pragma once

#include <stdbool.h>

struct lookup_route {
    // Whether the name may be one of the interface's. It must be quick, and UNSANITIZED.
    bool (*knows)(const char *name);
    // The shim's function to hand out in place of one that was found, or NULL to leave that.
    void *(*wrap)(const char *name, void *function);
    // The shim has no symbols for these functions, so the libraries that import them are patched.
    bool patches_imports;
};

#define LOOKUP_ROUTE(route)                                                                    \
    __attribute__((                                                                            \
        used,                                                                                  \
        section("ldchecker_lookups"))) static const struct lookup_route *const route##_entry = \
        &(route)

// Patches the imports of the libraries that were loaded since the last call, and returns whether
// any needed that. dlopen() must leave by a tail call, so this runs at the next chance after it.
bool lookups_adopt(void);

// A library is about to be opened with RTLD_DEEPBIND, and so will get libc's dlsym().
void lookups_expect_deep_binding(void);

// The real dlsym(), which wraps nothing.
void *lookups_find(void *handle, const char *name);
