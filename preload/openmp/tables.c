// A list of the modules' tables of entries. It is searched once for each region and variable.
#include "preload/openmp/tables.h"

#include "preload/core/lock.h"

#include <stdlib.h>

static lock_t lock;
static struct module {
    const struct images *images;
    struct module *next;
} * modules;

// From Clang 20 on, an entry begins with a zero word, and then a version and a kind of 16 bits.
static bool has_known_layout(const struct images *images)
{
    return images->begin < images->end &&
           (images->begin->address || (uintptr_t)images->begin->name & 0xfff0fff0);
}

void tables_add(const struct images *images)
{
    struct module *module = images && has_known_layout(images) ? malloc(sizeof *module) : NULL;
    if (!module)
        return;
    lock_take(&lock);
    *module = (struct module){images, modules};
    modules = module;
    lock_drop(&lock);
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
    for (const struct table_entry *entry = images->begin; entry < images->end; entry++)
        forget(entry);
    free(module);
}

bool tables_find(uintptr_t address, struct table_entry *found)
{
    bool is_found = false;
    lock_take(&lock);
    for (const struct module *module = modules; module && !is_found; module = module->next) {
        for (const struct table_entry *entry = module->images->begin;
             entry < module->images->end && !is_found; entry++) {
            is_found = address - (uintptr_t)entry->address < (entry->size ? entry->size : 1);
            *found = *entry;
        }
    }
    lock_drop(&lock);
    return is_found;
}
