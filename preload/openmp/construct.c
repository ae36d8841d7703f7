// Reads the names and the items of a construct.
#include "preload/openmp/construct.h"

#include "preload/core/sites.h"
#include "preload/openmp/tables.h"

#include <stdio.h>
#include <string.h>

static _Thread_local const struct construct *current;

const struct construct *construct_current(void)
{
    static const struct construct unknown;
    return current ? current : &unknown;
}

const struct construct *construct_set_current(const struct construct *construct)
{
    const struct construct *outer = current;
    current = construct;
    return outer;
}

void construct_describe_item(const struct construct *construct, uint32_t index, struct item *item)
{
    const char *text =
        construct->names && index < construct->count ? construct->names[index] : NULL;
    *item = (struct item){0};
    if (!text || strcmp(text, ";unknown;unknown;0;0;;") == 0 ||
        sscanf(text, ";%255[^;]", item->name) != 1)
        return;
    item->site = text + 2;
    sites_find(item->site);
}

uint32_t construct_find_item(const struct construct *construct, uintptr_t host, size_t size)
{
    uint32_t i = 0;
    while (i < construct->count && (construct->types[i] & ITEM_LITERAL || !construct->sizes[i] ||
                                    (uintptr_t)construct->begins[i] - host >= size))
        i++;
    return i;
}

bool construct_has_members(const struct construct *construct, uint32_t index)
{
    return index + 1 < construct->count &&
           construct->types[index + 1] >> ITEM_MEMBER_SHIFT == index + 1;
}

// Whether the item is just the pointer to the next one.
static bool leads_to_next(const struct construct *construct, uint32_t index)
{
    return index + 1 < construct->count && construct->types[index + 1] & ITEM_ATTACHED &&
           construct->sizes[index] == sizeof(void *) &&
           construct->bases[index + 1] == construct->begins[index];
}

bool construct_names_item(const struct construct *construct, uint32_t index)
{
    return !(construct->types[index] & (ITEM_LITERAL | ITEM_PRIVATE)) &&
           !construct_has_members(construct, index) && !leads_to_next(construct, index);
}

bool construct_only_attaches(const struct construct *construct, uintptr_t host, size_t size)
{
    bool has_pointer = false;
    for (uint32_t i = 0; i < construct->count; i++) {
        if (construct_names_item(construct, i) && (uintptr_t)construct->begins[i] - host < size)
            return false;
        has_pointer |=
            construct->types[i] & ITEM_ATTACHED && (uintptr_t)construct->bases[i] - host < size;
    }
    return has_pointer;
}

size_t construct_find_padding(const struct construct *construct, uintptr_t host, size_t size)
{
    uint32_t index = construct_find_item(construct, host, 1);
    return construct_has_members(construct, index) && (size_t)construct->sizes[index] < size
               ? size - (size_t)construct->sizes[index]
               : 0;
}

bool construct_holds(const struct construct *construct, uintptr_t host, size_t size)
{
    for (uint32_t i = 0; i < construct->count; i++) {
        uint64_t whole = (uint64_t)construct->sizes[i];
        if (size <= whole && host - (uintptr_t)construct->begins[i] <= whole - size)
            return true;
    }
    return false;
}

bool construct_may_reach(const struct construct *construct, uintptr_t host, size_t size)
{
    for (uint32_t i = 0; i < construct->count; i++) {
        int64_t type = construct->types[i];
        bool is_pointer = !construct->sizes[i] || type & ITEM_LITERAL; // perhaps just past the end
        if (type & ITEM_ATTACHED || type >> ITEM_MEMBER_SHIFT ||
            (construct->mappers && construct->mappers[i]) ||
            (type & ITEM_PARAMETER && (uintptr_t)construct->begins[i] - host < size + is_pointer))
            return true;
    }
    return !construct->region || construct_find_item(construct, host, size) == construct->count;
}

// The symbol is no good as it stands: it holds the source file's inode, which differs by build.
void construct_name_region(const struct construct *construct, char name[MAX_NAME])
{
    char function[200], line[11];
    if (construct->place &&
        sscanf(construct->place, ";%*[^;];%199[^;];%10[0-9]", function, line) == 2) {
        snprintf(name, MAX_NAME, "%s_l%s", function, line);
        return;
    }
    struct table_entry entry;
    if (!construct->region || !tables_find((uintptr_t)construct->region, &entry))
        snprintf(name, MAX_NAME, "target");
    else if (sscanf(entry.name, "__omp_offloading_%*[^_]_%*[^_]_%255s", name) != 1)
        snprintf(name, MAX_NAME, "%s", entry.name);
}
