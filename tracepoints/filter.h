// Parses and applies kernel filters, for the shim and the command alike.
//
// A filter chooses launches. It is a comma-separated list of terms: `name`, `name:N`, `name:N-M`,
// or `N@name` as the output has it. A name matches each kernel whose name contains it, and `*` or
// no name matches all kernels. The numbers count a kernel's launches from 1. White space around a
// name or a number is ignored.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct trace_filter_term {
    const char *name;     // empty for `*`
    uint64_t first, last; // 0 and UINT64_MAX where the term has no numbers
};

// All zeros matches nothing.
struct trace_filter {
    char *text; // the copy that the names point into
    size_t count;
    struct trace_filter_term *terms;
};

static inline char *trace_filter_strip(char *text)
{
    static const char spaces[] = " \t\n\f\r";
    text += strspn(text, spaces);
    for (char *end = text + strlen(text); end > text && strchr(spaces, end[-1]);)
        *--end = '\0';
    return text;
}

// Gives 0 for anything but a positive decimal number that fits.
static inline uint64_t trace_filter_parse_number(char *text)
{
    uint64_t number = 0;
    for (text = trace_filter_strip(text); *text; text++) {
        if (*text < '0' || *text > '9' || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *text - '0', &number))
            return 0;
    }
    return number;
}

// Returns what is wrong with the term, or NULL.
static inline const char *trace_filter_parse_term(struct trace_filter_term *term, char *text)
{
    size_t digits = strspn(text, "0123456789");
    if (digits && text[digits] == '@') {
        text[digits] = '\0';
        uint64_t number = trace_filter_parse_number(text);
        *term = (struct trace_filter_term){text + digits + 1, number, number};
        return number ? NULL : "launches are counted from 1";
    }
    // A name may have "::" in it, as an operator's does.
    char *name = text;
    while ((text = strchr(text, ':')) && text[1] == ':')
        text += 2;
    if (text)
        *text++ = '\0';
    name = trace_filter_strip(name);
    *term = (struct trace_filter_term){strcmp(name, "*") == 0 ? "" : name, 0, UINT64_MAX};
    if (!text)
        return NULL;
    term->first = trace_filter_parse_number(strsep(&text, "-"));
    term->last = text ? trace_filter_parse_number(text) : term->first;
    if (!term->first || !term->last)
        return "after ':' comes N or N-M, counted from 1";
    return term->first > term->last ? "a range must not end before it begins" : NULL;
}

static inline void trace_filter_clear(struct trace_filter *filter)
{
    free(filter->text);
    free(filter->terms);
    *filter = (struct trace_filter){0};
}

// Returns NULL, or else what is wrong with the text. The filter is then all zeros.
static inline const char *trace_filter_parse(struct trace_filter *filter, const char *text)
{
    size_t most_terms = 1;
    for (const char *letter = text; *letter; letter++)
        most_terms += *letter == ',';
    *filter = (struct trace_filter){strdup(text), 0, calloc(most_terms, sizeof *filter->terms)};
    const char *fault = filter->text && filter->terms ? NULL : "there is no memory for it";
    for (char *rest = filter->text; rest && !fault;) {
        char *term = trace_filter_strip(strsep(&rest, ","));
        if (*term)
            fault = trace_filter_parse_term(&filter->terms[filter->count++], term);
    }
    if (!fault && !filter->count)
        fault = "it names no kernel";
    if (fault)
        trace_filter_clear(filter);
    return fault;
}

static inline bool trace_filter_matches(const struct trace_filter *filter, const char *kernel,
                                        uint64_t number)
{
    for (size_t i = 0; i < filter->count; i++) {
        const struct trace_filter_term *term = &filter->terms[i];
        if (number >= term->first && number <= term->last && strstr(kernel, term->name))
            return true;
    }
    return false;
}
