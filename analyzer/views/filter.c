// Parses and applies filters.
#include "analyzer/views/filter.h"

#include <string.h>

typedef struct {
    const char *name;
    guint64 first, last;
} Term;

struct LdcFilter {
    char **words;
    GArray *terms;
};

static bool parse_number(char *text, guint64 *number)
{
    return g_ascii_string_to_unsigned(g_strstrip(text), 10, 1, G_MAXUINT64, number, NULL);
}

// Returns what is wrong with the word, or NULL.
static const char *parse_term(char *word, Term *term)
{
    *term = (Term){.name = word, .first = 0, .last = G_MAXUINT64};
    char *numbers = strchr(word, ':');
    if (numbers)
        *numbers++ = '\0';
    if (g_str_equal(g_strstrip(word), "*"))
        *word = '\0';
    if (!numbers)
        return NULL;
    char *last = strchr(numbers, '-');
    if (last)
        *last++ = '\0';
    if (!parse_number(numbers, &term->first) || !parse_number(last ? last : numbers, &term->last))
        return "after ':' comes N or N-M, counted from 1";
    return term->first > term->last ? "a range must not end before it begins" : NULL;
}

LdcFilter *ldc_filter_parse(const char *text, GError **error)
{
    g_autoptr(LdcFilter) filter = g_new(LdcFilter, 1);
    *filter = (LdcFilter){g_strsplit(text, ",", -1), g_array_new(FALSE, FALSE, sizeof(Term))};
    const char *fault = NULL;
    for (char **word = filter->words; *word && !fault; word++) {
        Term term;
        if (*g_strstrip(*word) && !(fault = parse_term(*word, &term)))
            g_array_append_val(filter->terms, term);
    }
    if (!fault && filter->terms->len)
        return g_steal_pointer(&filter);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "malformed filter '%s': %s", text,
                fault ? fault : "it names no kernel");
    return NULL;
}

void ldc_filter_free(LdcFilter *filter)
{
    g_strfreev(filter->words);
    g_array_unref(filter->terms);
    g_free(filter);
}

bool ldc_filter_matches(const LdcFilter *filter, const char *kernel, uint64_t number)
{
    for (guint i = 0; i < filter->terms->len; i++) {
        const Term *term = &g_array_index(filter->terms, Term, i);
        if (number >= term->first && number <= term->last && strstr(kernel, term->name))
            return true;
    }
    return false;
}
