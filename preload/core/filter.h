// A choice of launches: a comma-separated list of `name`, `name:N` or `name:N-M`.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct term {
    const char *name; // a part of the kernel's; empty for `*`
    uint64_t first, last;
};

// Lives for ever.
struct filter {
    char *names;
    size_t count;
    struct term *terms;
};

// Where the text is malformed or has no term, gives false and a filter that matches nothing.
bool filter_parse(struct filter *filter, const char *text);

bool filter_matches(const struct filter *filter, const char *kernel, uint64_t number);
