// Parses and applies filters.
#include "preload/core/filter.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static uint64_t take_number(char **text)
{
    return isdigit((unsigned char)**text) ? strtoull(*text, text, 10) : 0;
}

static bool add_term(struct filter *filter, char *item)
{
    if (!*item)
        return true;
    struct term term = {.name = strsep(&item, ":"), .first = 1, .last = UINT64_MAX};
    if (item) {
        term.first = term.last = take_number(&item);
        if (*item == '-') {
            item++;
            term.last = take_number(&item);
        }
        if (*item || term.first == 0 || term.last < term.first)
            return false;
    }
    if (strcmp(term.name, "*") == 0)
        term.name = "";
    filter->terms[filter->count++] = term;
    return true;
}

bool filter_parse(struct filter *filter, const char *text)
{
    size_t room = strlen(text) + 1;
    *filter = (struct filter){calloc(room, 1), 0, calloc(room, sizeof *filter->terms)};
    for (char *end = filter->names; end && *text; text++) {
        if (!isspace((unsigned char)*text))
            *end++ = *text;
    }
    for (char *rest = filter->names; filter->terms && rest;) {
        if (!add_term(filter, strsep(&rest, ","))) {
            filter->count = 0;
            break;
        }
    }
    return filter->count > 0;
}

bool filter_matches(const struct filter *filter, const char *kernel, uint64_t number)
{
    for (size_t i = 0; i < filter->count; i++) {
        const struct term *term = &filter->terms[i];
        if (number >= term->first && number <= term->last && strstr(kernel, term->name))
            return true;
    }
    return false;
}
