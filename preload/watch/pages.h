// The protection of whole pages of the program's memory.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pages {
    uintptr_t begin, end; // equal for none
};

// The pages that lie wholly between two addresses.
struct pages pages_within(uintptr_t begin, uintptr_t end);

// Whether they are private memory that can be read and written, and no part of this thread's stack
// or the main one's. A stack's pages may be reused with no notice, and a device's must stay as they
// are.
bool pages_are_ordinary(struct pages pages);

bool pages_protect(struct pages pages, int protection);
void pages_open(struct pages pages);

static inline bool pages_hold(struct pages pages, uintptr_t address)
{
    return address - pages.begin < pages.end - pages.begin;
}
