// Changes texts in the ways that damage and typing do.
#include "tests/fuzz/mutation.h"

#include <stdbool.h>
#include <stdlib.h>

guint32 mutation_rounds(guint32 usual)
{
    const char *asked = g_getenv("LDCHECKER_MUTATIONS");
    return asked ? (guint32)strtoul(asked, NULL, 10) : usual;
}

size_t mutation_below(GRand *random, size_t bound)
{
    return g_rand_int(random) % bound;
}

char *mutation_of(GRand *random, const char *text)
{
    static const char special[] = "\"'\\#<>/.:,-=*?%[]{}09 \t\n";
    GString *result = g_string_new(text);
    for (size_t edits = 1 + mutation_below(random, 4); edits > 0 && result->len; edits--) {
        size_t at = mutation_below(random, result->len);
        size_t length = 1 + mutation_below(random, MIN(result->len - at, 12));
        g_autofree char *piece = g_strndup(result->str + at, length);
        switch (mutation_below(random, 5)) {
        case 0:
            result->str[at] = (char)(1 + mutation_below(random, 255));
            break;
        case 1:
            result->str[at] = special[mutation_below(random, sizeof special - 1)];
            break;
        case 2:
            g_string_erase(result, (gssize)at, (gssize)length);
            break;
        case 3:
            g_string_truncate(result, at);
            break;
        default:
            for (size_t copies = (size_t)1 << mutation_below(random, 10); copies > 0; copies--)
                g_string_insert(result, (gssize)at, piece);
        }
    }
    return g_string_free(result, false);
}
