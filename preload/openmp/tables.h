// The target regions and `declare target` variables of the program's modules. Clang lists them in a
// table of offload entries, which each module registers with the runtime when it is loaded.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// LLVM's `__tgt_bin_desc`: what a module registers.
struct images {
    int32_t count;
    const void *images;
    const char *begin, *end; // the table, whose layout depends on Clang's version
};

// An entry, in the same form for each layout.
struct table_entry {
    const void *address;
    const char *name;
    size_t size; // 0 for a region
};

// Returns false, and leaves the table out, if its layout is not known.
bool tables_add(const struct images *images);

// Also calls `forget` for each of the table's entries.
void tables_remove(const struct images *images, void (*forget)(const struct table_entry *entry));

// Finds the region at this address, or the variable that holds it.
bool tables_find(uintptr_t address, struct table_entry *found);

// Whether a module requires that devices can use the host's addresses.
bool tables_share_memory(void);
