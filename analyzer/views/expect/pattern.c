// Compares a pattern with an event field by field, on their texts as they lie.
#include "analyzer/views/expect/pattern.h"

#include <string.h>

// A number of "0x" and at least nine digits is taken for an address, which changes from run to run.
enum { SHORTEST_ADDRESS = 11 };

typedef struct {
    LdcGroups *groups; // or NULL
    uint64_t pid;
} Scope;

LdcSlice ldc_slice(const char *text)
{
    return (LdcSlice){text, text ? strlen(text) : 0};
}

static const char *end_of(LdcSlice text)
{
    return text.start + text.length;
}

static LdcSlice trim(const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    return (LdcSlice){start, (size_t)(end - start)};
}

static bool are_equal(LdcSlice one, LdcSlice other)
{
    return one.length == other.length && memcmp(one.start, other.start, one.length) == 0;
}

static bool is_quote(char character)
{
    return character == '"' || character == '\'';
}

static bool is_word(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

const char *ldc_slice_find(LdcSlice text, const char *stops)
{
    const char *next = text.start, *end = end_of(text);
    char quote = 0;
    for (size_t depth = 0; next < end; next++) {
        if (is_word(*next))
            continue;
        if (quote) {
            if (*next == quote)
                quote = 0;
        } else if (!depth && strchr(stops, *next)) {
            break;
        } else if (is_quote(*next)) {
            quote = *next;
        } else if (*next == '(' || *next == '[' || *next == '{') {
            depth++;
        } else if (depth && (*next == ')' || *next == ']' || *next == '}')) {
            depth--;
        }
    }
    return next;
}

bool ldc_slice_take_field(LdcSlice *list, LdcSlice *name, LdcSlice *value)
{
    if (!list->length)
        return false;
    const char *end = end_of(*list), *comma = ldc_slice_find(*list, ",");
    const char *start = trim(list->start, comma).start, *equals = start;
    while (equals < comma && (is_word(*equals) || *equals == ' '))
        equals++;
    bool is_named = equals < comma && *equals == '=';
    *name = trim(start, is_named ? equals : start);
    *value = trim(is_named ? equals + 1 : start, comma);
    *list = trim(comma < end ? comma + 1 : end, end);
    return true;
}

LdcSlice ldc_slice_group(LdcSlice value)
{
    const char *end = end_of(value), *start = end;
    while (start > value.start && is_word(start[-1]))
        start--;
    return trim(start > value.start && start[-1] == '$' ? start : end, end);
}

size_t ldc_groups_find(const LdcGroups *groups, LdcSlice name)
{
    size_t index = 0;
    while (index < groups->count && !are_equal(ldc_slice(groups->names[index]), name))
        index++;
    return index;
}

// The length of the hexadecimal number at `start`, or 0.
static size_t measure_hexadecimal(const char *start, const char *end)
{
    if (end - start < 3 || start[0] != '0' || start[1] != 'x')
        return 0;
    size_t length = 2;
    while (start + length < end && g_ascii_isxdigit(start[length]))
        length++;
    return length;
}

// With `is_prefix`, as if the pattern ended in a star.
static bool fits_glob(LdcSlice pattern, LdcSlice text, bool is_prefix)
{
    const char *want = pattern.start, *want_end = end_of(pattern), *after_star = NULL;
    const char *have = text.start, *have_end = end_of(text), *retry = NULL;
    while (want < want_end || (have < have_end && !is_prefix)) {
        size_t address = measure_hexadecimal(want, want_end);
        size_t number = address >= SHORTEST_ADDRESS ? measure_hexadecimal(have, have_end) : 0;
        if (number) {
            want += address;
            have += number;
        } else if (want < want_end && *want == '*') {
            after_star = ++want;
            retry = have;
        } else if (want < want_end && have < have_end &&
                   (*want == *have || (is_quote(*want) && is_quote(*have)))) {
            want++;
            have++;
        } else if (after_star && retry < have_end) {
            want = after_star;
            have = ++retry;
        } else {
            return false;
        }
    }
    return true;
}

bool ldc_pattern_fits_function(const char *pattern, const char *function)
{
    g_autofree char *want = g_ascii_strdown(pattern, -1), *have = g_ascii_strdown(function, -1);
    return fits_glob(ldc_slice(want), ldc_slice(have), false);
}

static bool fits_group(const Scope *scope, LdcSlice name, LdcSlice value)
{
    LdcGroups *groups = scope->groups;
    size_t index = ldc_groups_find(groups, name);
    if (index == groups->count)
        return false;
    if (groups->bound >> index & 1)
        return groups->values[index].pid == scope->pid &&
               are_equal(groups->values[index].text, value);
    groups->bound |= UINT64_C(1) << index;
    groups->values[index].text = value;
    groups->values[index].pid = scope->pid;
    return true;
}

static bool fits_scalar(const Scope *scope, LdcSlice pattern, LdcSlice value)
{
    LdcSlice group = ldc_slice_group(pattern);
    if (!group.length)
        return fits_glob(pattern, value, false);
    pattern.length -= group.length + 1;
    return fits_glob(pattern, value, true) && (!scope->groups || fits_group(scope, group, value));
}

static bool is_ellipsis(LdcSlice value)
{
    return are_equal(value, ldc_slice("..."));
}

static bool open_list(LdcSlice *value)
{
    if (value->length < 2 || *value->start != '[' || end_of(*value)[-1] != ']')
        return false;
    *value = trim(value->start + 1, end_of(*value) - 1);
    return true;
}

// As `global=16` fits `global=[16]`.
static bool fits_only_item(const Scope *scope, LdcSlice pattern, LdcSlice list)
{
    return open_list(&list) && ldc_slice_find(list, ",") == end_of(list) &&
           fits_scalar(scope, pattern, list);
}

static bool fits_value(const Scope *scope, LdcSlice pattern, LdcSlice value)
{
    if (!open_list(&pattern))
        return fits_scalar(scope, pattern, value) || fits_only_item(scope, pattern, value);
    if (!open_list(&value))
        return false;
    bool is_partial = memmem(pattern.start, pattern.length, "...", 3) != NULL;
    for (LdcSlice name, want, have; ldc_slice_take_field(&pattern, &name, &want);) {
        for (bool is_found = is_ellipsis(want); !is_found;) {
            if (!ldc_slice_take_field(&value, &name, &have))
                return false;
            is_found = fits_scalar(scope, want, have);
            if (!is_found && !is_partial)
                return false;
        }
    }
    return is_partial || !value.length;
}

static bool is_same_name(LdcSlice one, LdcSlice other)
{
    return one.length == other.length &&
           g_ascii_strncasecmp(one.start, other.start, one.length) == 0;
}

bool ldc_fields_have(const char *fields, LdcSlice wanted)
{
    for (LdcSlice rest = ldc_slice(fields), name, value;
         ldc_slice_take_field(&rest, &name, &value);) {
        if (is_same_name(wanted, name))
            return true;
    }
    return false;
}

// Advances past the first field that fits. Changes nothing if there is none.
static bool find_field(const Scope *scope, LdcSlice wanted, LdcSlice pattern, LdcSlice *fields)
{
    uint64_t bound = scope->groups ? scope->groups->bound : 0;
    for (LdcSlice rest = *fields, name, value; ldc_slice_take_field(&rest, &name, &value);) {
        if ((!wanted.length || is_same_name(wanted, name)) && fits_value(scope, pattern, value)) {
            *fields = rest;
            return true;
        }
        if (scope->groups)
            scope->groups->bound = bound;
    }
    return false;
}

// Whether a field before `name` in the pattern has that name too, as a copy has two offsets.
static bool is_repeated(const char *patterns, LdcSlice name)
{
    LdcSlice earlier = {patterns, (size_t)(name.start - patterns)};
    for (LdcSlice other, value; ldc_slice_take_field(&earlier, &other, &value);) {
        if (is_same_name(name, other))
            return true;
    }
    return false;
}

static unsigned compare_fields(const Scope *scope, const char *patterns, const char *fields,
                               unsigned enough)
{
    if (!patterns)
        return 0;
    unsigned differences = 0;
    LdcSlice all = ldc_slice(fields), after_unnamed = all, after_last = all;
    for (LdcSlice rest = ldc_slice(patterns), name, value;
         differences < enough && ldc_slice_take_field(&rest, &name, &value);) {
        if (is_ellipsis(value))
            continue;
        after_last = !name.length ? after_unnamed : is_repeated(patterns, name) ? after_last : all;
        differences += !find_field(scope, name, value, &after_last);
        if (!name.length)
            after_unnamed = after_last;
    }
    return differences;
}

static void list_values(const char *fields, LdcValueTaker *take, void *data)
{
    for (LdcSlice rest = ldc_slice(fields), name, value, item;
         ldc_slice_take_field(&rest, &name, &value);) {
        take(data, value);
        for (bool is_list = open_list(&value);
             is_list && ldc_slice_take_field(&value, &name, &item);)
            take(data, item);
    }
}

static const char *result_of(const LdcCallText *event)
{
    return event->result ? event->result : "0";
}

void ldc_call_list_values(const LdcCallText *event, LdcValueTaker *take, void *data)
{
    take(data, ldc_slice(event->thread));
    list_values(event->fields, take, data);
    list_values(result_of(event), take, data);
}

// A path also fits by what follows any of its slashes, and without its line.
static bool fits_site(const char *pattern, const char *site)
{
    const char *colon = strrchr(site, ':');
    while (!fits_glob(ldc_slice(pattern), ldc_slice(site), false)) {
        if (colon && colon > site && fits_glob(ldc_slice(pattern), trim(site, colon), false))
            break;
        site = strchr(site, '/');
        if (!site++)
            return false;
    }
    return true;
}

unsigned ldc_pattern_compare(const LdcCallText *pattern, const LdcCallText *event, uint64_t pid,
                             LdcGroups *groups, unsigned enough)
{
    const Scope scope = {groups, pid};
    unsigned differences = compare_fields(&scope, pattern->fields, event->fields, enough);
    if (differences >= enough)
        return differences;
    differences += compare_fields(&scope, pattern->result, result_of(event), enough);
    differences += pattern->site && !fits_site(pattern->site, event->site);
    differences += pattern->thread &&
                   !fits_scalar(&scope, ldc_slice(pattern->thread), ldc_slice(event->thread));
    return differences;
}
