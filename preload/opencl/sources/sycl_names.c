// Demangles with the C++ library that the program has loaded, and drops what tells a user nothing.
#include "preload/opencl/sources/sycl_names.h"

#include "preload/process/lookups.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TYPE_PREFIX "_ZTS"
#define LAMBDA "{lambda"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// The first of `stops` that lies outside all brackets, or else the end of the text.
static char *find_outside(char *text, const char *stops)
{
    for (int depth = 0; *text && (depth > 0 || !strchr(stops, *text)); text++)
        depth += (strchr("<({[", *text) != NULL) - (strchr(">)}]", *text) != NULL);
    return text;
}

// The runtime wraps a kernel whose range it rounds up. The last template argument is the program's.
static char *unwrap(char *type)
{
    char *open = strchr(type, '<');
    if (!open || !starts_with(type, "sycl::"))
        return type;
    *open = '\0';
    bool is_wrapper = strstr(type, "::RoundedRangeKernel") || strstr(type, "::__pf_kernel_wrapper");
    *open = '<';
    if (!is_wrapper)
        return type;
    char *last = open + 1, *end;
    while (*(end = find_outside(last, ",>")) == ',')
        last = end + 1;
    *end = '\0';
    return unwrap(last + strspn(last, " "));
}

char *sycl_names_shorten_type(char *type)
{
    char *name = malloc(2 * strlen(type) + 1), *end = name;
    if (!name)
        return NULL;
    bool is_local = false, is_in_lambda = false;
    for (char *part = unwrap(type), *next; *part; part = next) {
        next = find_outside(part, ":");
        for (; *next == ':'; next++)
            *next = '\0';
        const char *number = starts_with(part, LAMBDA) ? strrchr(part, '#') : NULL;
        size_t length = strcspn(part, "<([");
        if (number) {
            end += sprintf(end, "%s%.*s",
                           is_in_lambda ? "."
                           : end > name ? "::lambda#"
                                        : "lambda#",
                           (int)strspn(number + 1, "0123456789"), number + 1);
            is_local = is_in_lambda = true;
        } else if (length && !starts_with(part, "operator(") && !starts_with(part, "_V1")) {
            // A class that is declared in a function needs no more than its own name.
            if (!*next && (is_local || (end - name == strlen("main") && starts_with(name, "main"))))
                end = name;
            // A function template's name may follow its result.
            const char *space = memrchr(part, ' ', length), *word = space ? space + 1 : part;
            end +=
                sprintf(end, "%s%.*s", end > name ? "::" : "", (int)(part + length - word), word);
            is_local |= *find_outside(part, "(") == '(';
            is_in_lambda = false;
        }
    }
    while (is_in_lambda && end - name > 2 && memcmp(end - 2, ".1", 2) == 0)
        end -= 2;
    *end = '\0';
    if (end > name)
        return name;
    free(name);
    return NULL;
}

char *sycl_names_shorten(const char *symbol)
{
    if (!starts_with(symbol, TYPE_PREFIX))
        return NULL;
    // The library stays open, as it is never unloaded anyway.
    static char *(*_Atomic demangle)(const char *, char *, size_t *, int *);
    void *library = demangle ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        demangle = lookups_find(library, "__cxa_demangle");
    char *type = demangle ? demangle(symbol + strlen(TYPE_PREFIX), NULL, NULL, &(int){0}) : NULL;
    char *name = type ? sycl_names_shorten_type(type) : NULL;
    free(type);
    return name;
}
