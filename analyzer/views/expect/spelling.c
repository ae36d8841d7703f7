// Checks the words of a line against the names that events are printed with.
#include "analyzer/views/expect/spelling.h"

#include "analyzer/model/api.h"

#include <string.h>

#define LETTERS G_CSET_a_2_z G_CSET_A_2_Z
#define WORD LETTERS G_CSET_DIGITS "_"

// By how many letters a name may differ from another, and still be taken for a typo of it.
enum { MAX_TYPO_LETTERS = 2 };

// The names that `show --calls` prints beside those of the interfaces.
static const char *const own_names[] = {"NULL", "blocking", "nan", "inf"};

size_t ldc_measure_difference(const char *one, const char *other)
{
    while (*one && g_ascii_tolower(*one) == g_ascii_tolower(*other))
        one++, other++;
    size_t first = strlen(one), second = strlen(other);
    while (first && second && g_ascii_tolower(one[first - 1]) == g_ascii_tolower(other[second - 1]))
        first--, second--;
    return MAX(first, second);
}

bool ldc_is_typo(const char *one, const char *other)
{
    return !g_str_equal(one, other) && ldc_measure_difference(one, other) <= MAX_TYPO_LETTERS;
}

static bool is_known(const GPtrArray *names, const char *word, bool is_part)
{
    for (guint i = 0; i < names->len; i++) {
        if (is_part ? strstr(names->pdata[i], word) != NULL : g_str_equal(names->pdata[i], word))
            return true;
    }
    return false;
}

static bool looks_like_name(const char *word)
{
    for (const LdcApi *const *api = ldc_apis; *api; api++) {
        if ((*api)->looks_like_name && (*api)->looks_like_name(word))
            return true;
    }
    return false;
}

// In a word with a star, only a name with an interface's prefix is checked: the rest may be any
// text.
static char *find_unknown(const GPtrArray *names, const char *fields)
{
    for (LdcSlice rest = ldc_slice(fields), name, value;
         ldc_slice_take_field(&rest, &name, &value);) {
        g_autofree char *text = g_strndup(value.start, value.length);
        if (text[strspn(text, WORD "|*")])
            continue;
        bool is_part = strchr(text, '*') != NULL;
        g_auto(GStrv) words = g_strsplit_set(text, "|*", 0);
        for (char **word = words; *word; word++) {
            bool is_name = is_part ? looks_like_name(*word) : g_ascii_isalpha(**word);
            if (is_name && !is_known(names, *word, is_part))
                return g_strdup(*word);
        }
    }
    return NULL;
}

static char *advise(const GPtrArray *names, const char *word)
{
    const char *best = NULL;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (ldc_is_typo(word, name) &&
            (!best || ldc_measure_difference(word, name) < ldc_measure_difference(word, best)))
            best = name;
    }
    return best ? g_strdup_printf("did you mean '%s'?", best)
                : g_strdup("write a value as 'show --calls' does");
}

bool ldc_script_check_spelling(const LdcScript *script, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(own_names); i++)
        g_ptr_array_add(names, (void *)own_names[i]);
    for (const LdcApi *const *api = ldc_apis; *api; api++) {
        if ((*api)->list_names)
            (*api)->list_names(names);
    }
    for (const LdcExpectation *line = script->lines; line < script->lines + script->count; line++) {
        if (line->kind != LDC_EXPECT_COUNT || line->least)
            continue;
        g_autofree char *word = find_unknown(names, line->pattern.fields);
        if (word || (word = find_unknown(names, line->pattern.result))) {
            g_autofree char *advice = advise(names, word);
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "%s:%u: no event can have the value '%s'; %s", script->name, line->line,
                        word, advice);
            return false;
        }
    }
    return true;
}
