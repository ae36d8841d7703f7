// What the parts of the stand-in runtime share.
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

#define FUNCTION(name, ...)                          \
    int stand_in_##name(__VA_ARGS__) __asm__(#name); \
    int stand_in_##name(__VA_ARGS__)

#define WORD(value) ((uint64_t)(value))

enum { MAX_WORDS = 11 };

#define WORDS(...) ((const uint64_t[MAX_WORDS]){__VA_ARGS__})

typedef struct {
    unsigned x, y, z;
} Sizes;

// The driver's function, by its name without a version; or NULL.
void *find_function(const char *name);

// Calls it, with a context.
int call(const char *name, const uint64_t *words);

// The driver's handle of a kernel, or the address of a variable, by its address on the host.
uint64_t handle_of(const void *host);

// A function whose arguments are the driver's.
#define PLAIN(name, driver)                                                    \
    FUNCTION(name, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e) \
    {                                                                          \
        return call(#driver, WORDS(a, b, c, d, e));                            \
    }
