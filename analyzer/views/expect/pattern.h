// One call as `show --calls` words it, and whether an event fits it.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { LDC_MAX_GROUPS = 64 };

typedef struct {
    const char *start; // NULL where there is nothing
    size_t length;
} LdcSlice;

// A call of the trace, or a pattern for one. In a pattern, a part that is NULL is omitted.
typedef struct {
    const char *thread, *function, *fields, *result, *site;
} LdcCallText;

// The groups of a file, with the values that they have so far.
typedef struct {
    char *names[LDC_MAX_GROUPS];
    size_t count;
    uint64_t bound; // a bit for each
    struct {
        LdcSlice text;
        uint64_t pid; // an identifier means nothing in another process
    } values[LDC_MAX_GROUPS];
} LdcGroups;

LdcSlice ldc_slice(const char *text);

// The first of `stops` outside quotes and brackets, or the end of the slice.
const char *ldc_slice_find(LdcSlice text, const char *stops);

// Takes the next field off a list. The name is empty where it has none. False at the end.
bool ldc_slice_take_field(LdcSlice *list, LdcSlice *name, LdcSlice *value);

// Whether one of the fields has that name.
bool ldc_fields_have(const char *fields, LdcSlice wanted);

// The name of the group that ends a value, as in `buffer $in`; or an empty slice.
LdcSlice ldc_slice_group(LdcSlice value);

// Its index, or `groups->count`.
size_t ldc_groups_find(const LdcGroups *groups, LdcSlice name);

bool ldc_pattern_fits_function(const char *pattern, const char *function);

typedef void LdcValueTaker(void *data, LdcSlice value);

// Calls `take` for each value of the event that a group could be bound to.
void ldc_call_list_values(const LdcCallText *event, LdcValueTaker *take, void *data);

// Compares all but the function. Returns how many parts differ, stopping at `enough`. Binds groups
// as it goes, for the caller to undo; without `groups`, each stands for any value.
unsigned ldc_pattern_compare(const LdcCallText *pattern, const LdcCallText *event, uint64_t pid,
                             LdcGroups *groups, unsigned enough);
