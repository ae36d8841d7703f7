// A list of the modules' tables of entries. It is searched once for each region and variable.
#include "preload/openmp/tables.h"

#include "preload/core/lock.h"

#include <stdlib.h>

// LLVM's `__tgt_offload_entry`, up to Clang 19.
struct plain_entry {
    const void *address;
    const char *name;
    size_t size;
    int32_t flags, data;
};

// `llvm::offloading::EntryTy`, from Clang 20 on. Such a table may hold CUDA's and HIP's entries
// too.
struct versioned_entry {
    uint64_t zero;
    uint16_t version, kind;
    uint32_t flags;
    const void *address;
    const char *name;
    uint64_t size, data;
    const void *other_address;
};

enum { KNOWN_VERSION = 1, KIND_OPENMP = 1 };

// An entry with this flag stands for a `requires` directive, and its data has a bit for each
// clause.
enum { FLAG_REQUIRES = 0x10, UNIFIED_ADDRESS_OR_MEMORY = 0x4 | 0x8 };

static atomic_bool shares_memory;

static lock_t lock;
static struct module {
    const struct images *images;
    bool is_versioned;
    size_t count;
    struct module *next;
} * modules;

// A plain entry may begin with a zero too, as that of a `requires` directive does. But its second
// word is an address, which hardly ever looks like two small numbers.
static bool looks_versioned(const void *table)
{
    const struct versioned_entry *first = table;
    return !first->zero && first->version < 16 && first->kind < 16;
}

// Sets the module's layout and count. Returns false if the table has neither layout.
static bool measure(struct module *module)
{
    const void *table = module->images->begin;
    size_t bytes = (size_t)(module->images->end - module->images->begin);
    module->is_versioned = bytes >= sizeof(struct versioned_entry) && looks_versioned(table);
    size_t entry_size =
        module->is_versioned ? sizeof(struct versioned_entry) : sizeof(struct plain_entry);
    module->count = bytes / entry_size;
    const struct versioned_entry *entries = table;
    for (size_t i = 0; module->is_versioned && i < module->count; i++) {
        if (entries[i].zero || entries[i].version != KNOWN_VERSION)
            return false;
    }
    return bytes % entry_size == 0;
}

// Returns false for an entry that is not OpenMP's.
static bool read_entry(const struct module *module, size_t index, struct table_entry *entry)
{
    const void *table = module->images->begin;
    if (!module->is_versioned) {
        const struct plain_entry *plain = (const struct plain_entry *)table + index;
        *entry = (struct table_entry){plain->address, plain->name, plain->size};
        return true;
    }
    const struct versioned_entry *versioned = (const struct versioned_entry *)table + index;
    *entry = (struct table_entry){versioned->address, versioned->name, versioned->size};
    return versioned->kind == KIND_OPENMP;
}

static void note_requirements(const struct module *module)
{
    const struct plain_entry *plain = (const void *)module->images->begin;
    const struct versioned_entry *versioned = (const void *)module->images->begin;
    for (size_t i = 0; i < module->count; i++) {
        uint64_t flags = module->is_versioned ? versioned[i].flags : (uint32_t)plain[i].flags,
                 data = module->is_versioned ? versioned[i].data : (uint32_t)plain[i].data;
        if (flags & FLAG_REQUIRES && data & UNIFIED_ADDRESS_OR_MEMORY)
            shares_memory = true;
    }
}

bool tables_share_memory(void)
{
    return shares_memory;
}

bool tables_add(const struct images *images)
{
    struct module measured = {.images = images};
    if (images && !measure(&measured))
        return false;
    struct module *module = measured.count ? malloc(sizeof *module) : NULL;
    if (module) {
        *module = measured;
        note_requirements(module);
        lock_take(&lock);
        module->next = modules;
        modules = module;
        lock_drop(&lock);
    }
    return true;
}

void tables_remove(const struct images *images, void (*forget)(const struct table_entry *entry))
{
    lock_take(&lock);
    struct module **link = &modules;
    while (*link && (*link)->images != images)
        link = &(*link)->next;
    struct module *module = *link;
    if (module)
        *link = module->next;
    lock_drop(&lock);
    if (!module)
        return;
    struct table_entry entry;
    for (size_t i = 0; i < module->count; i++) {
        if (read_entry(module, i, &entry))
            forget(&entry);
    }
    free(module);
}

bool tables_find(uintptr_t address, struct table_entry *found)
{
    bool is_found = false;
    lock_take(&lock);
    for (const struct module *module = modules; module && !is_found; module = module->next) {
        for (size_t i = 0; i < module->count && !is_found; i++)
            is_found = read_entry(module, i, found) &&
                       address - (uintptr_t)found->address < (found->size ? found->size : 1);
    }
    lock_drop(&lock);
    return is_found;
}
