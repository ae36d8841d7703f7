// What Clang's code tells its runtime of a target construct, and OMPT does not pass on. An *item*
// is one entry of the construct's arrays: a variable or an array section that is mapped or passed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Bits of an item's type.
enum {
    ITEM_TO = 0x1,
    ITEM_FROM = 0x2,
    ITEM_DELETE = 0x8,
    ITEM_ATTACHED = 0x10, // a pointer on the device is set to it
    ITEM_PARAMETER = 0x20,
    ITEM_RETURNED = 0x40, // the program gets its address on the device
    ITEM_PRIVATE = 0x80,
    ITEM_LITERAL = 0x100, // its place in `begins` holds the value
};

enum { ITEM_MEMBER_SHIFT = 48, MAX_NAME = 256 };

struct construct {
    const void *site;
    const char *place;  // ";file;function;line;column;;", or NULL
    const void *region; // NULL for a construct that only moves data
    bool is_deferred;   // by `nowait`
    uint32_t count;
    void *const *bases; // of an attached item, where the pointer to it lies
    void *const *begins;
    const int64_t *sizes, *types;
    const char *const *names; // each ";expression;file;line;column;;"; may be NULL
    void *const *mappers;     // may be NULL
};

// The construct that this thread's runtime is carrying out. Has no items where that is unknown.
const struct construct *construct_current(void);

// Returns the previous one, which the caller puts back when the runtime has returned.
const struct construct *construct_set_current(const struct construct *construct);

struct item {
    char name[MAX_NAME]; // empty where unknown
    const void *site;    // by which a reader finds its type; or NULL
};

// Gives the name and the site of an item. `index` may be `count`, which gives neither.
void construct_describe_item(const struct construct *construct, uint32_t index, struct item *item);

// The first item that is mapped or copied, and begins in these bytes; or `count`.
uint32_t construct_find_item(const struct construct *construct, uintptr_t host, size_t size);

// Whether the item is a struct that is mapped in parts, which are the next items.
bool construct_has_members(const struct construct *construct, uint32_t index);

// Whether the program's clause maps the item. Clang adds others: the part of a struct that spans
// its members, and the pointer that leads to an array section.
bool construct_names_item(const struct construct *construct, uint32_t index);

// Whether these bytes are mapped only because they hold pointers that the runtime attaches to
// items.
bool construct_only_attaches(const struct construct *construct, uintptr_t host, size_t size);

// How many bytes of an allocation for `host` the runtime puts first, to align a struct's members.
size_t construct_find_padding(const struct construct *construct, uintptr_t host, size_t size);

// Whether these bytes lie in an item.
bool construct_holds(const struct construct *construct, uintptr_t host, size_t size);

// Whether the construct's region can be given an address in these bytes.
bool construct_may_reach(const struct construct *construct, uintptr_t host, size_t size);

// Names the region by its function and its line, such as "main_l32".
void construct_name_region(const struct construct *construct, char name[MAX_NAME]);
