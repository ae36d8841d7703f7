// A driver's function that the program has found by address query.
#pragma once

#include "preload/opencl/driver.h"

#include <stdint.h>

// All parameters of OpenCL's functions are integers or pointers, and a callee ignores those that it
// does not have. So any of them can be called with more words than any takes.
// clang-format off
#define EXTENSION_EACH_WORD(W) W(0), W(1), W(2), W(3), W(4), W(5), W(6), W(7), W(8), W(9), \
    W(10), W(11), W(12), W(13), W(14), W(15), W(16), W(17), W(18), W(19)
// clang-format on
#define EXTENSION_PARAMETER(index) uintptr_t word##index

enum { EXTENSION_WORDS = 20 };

typedef uintptr_t extension_function(EXTENSION_EACH_WORD(EXTENSION_PARAMETER));

struct extension {
    extension_function *function;
    const char *name;
    cl_platform_id platform; // NULL where the query named none
    void (*enter)(void);     // the generated enter_clFoo, or NULL if the shim does not follow it
    // The index of a parameter of enter_clFoo that this driver's revision lacks; or 0.
    unsigned missing_word;
};

// `words` has one more than EXTENSION_WORDS, in the order of enter_clFoo.
static inline uintptr_t extension_call(const struct extension *extension, const uintptr_t *words)
{
    unsigned missing = extension->missing_word;
#define PASSED(index) words[(index) + (missing && (index) + 1 > missing)]
    return extension->function(EXTENSION_EACH_WORD(PASSED));
#undef PASSED
}

// Another function of the same driver, for the shim's own use; or NULL.
static inline void *extension_find_sibling(const struct extension *extension, const char *name)
{
    return extension->platform
               ? DRIVER.clGetExtensionFunctionAddressForPlatform(extension->platform, name)
               : DRIVER.clGetExtensionFunctionAddress(name);
}
