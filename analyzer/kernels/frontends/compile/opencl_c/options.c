// Picks from a program's build options those that may reach Clang. They come from the trace.
#include "analyzer/kernels/frontends/compile/opencl_c/request.h"

#include <gio/gio.h>

static const struct {
    const char *option;
    unsigned standard;
} standards[] = {
    {"-cl-std=CL1.0", 100}, {"-cl-std=CL1.1", 110}, {"-cl-std=CL1.2", 120},
    {"-cl-std=CL2.0", 200}, {"-cl-std=CL3.0", 300},
};

// Passed on as they are.
static const char *const passed[] = {"-cl-single-precision-constant", "-cl-uniform-work-group-size",
                                     "-cl-fast-relaxed-math", "-cl-finite-math-only", NULL};

// These change what the source means in ways that cannot be repeated here. All others only steer
// optimization or diagnostics, and are dropped.
static const char *const refused_prefixes[] = {
    "@",
    "-include",
    "-imacros",
    "-Xclang",
    "-Xpreprocessor",
    "-Wp,",
    "-cl-std=",
    "-cl-ext",
    "-funsigned-char",
    "-fno-signed-char",
    "-fpack-struct",
    "-fshort-enums",
    "-x",
};

// Double quotes group words and are removed; \" stands for the quote itself. Single quotes group
// too but stay, since they may be a character constant.
static GPtrArray *split_words(const char *text)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    while (*(text += strspn(text, " \t\r\n"))) {
        GString *word = g_string_new(NULL);
        char quote = '\0';
        for (; *text && (quote || !strchr(" \t\r\n", *text)); text++) {
            if (*text == '\\' && (text[1] == '"' || text[1] == ' ')) {
                g_string_append_c(word, *++text);
                continue;
            }
            bool toggles = quote ? *text == quote : *text == '"' || *text == '\'';
            if (toggles)
                quote = (char)(quote ? '\0' : *text);
            if (!toggles || *text == '\'')
                g_string_append_c(word, *text);
        }
        g_ptr_array_add(words, g_string_free(word, false));
    }
    return words;
}

static bool read_standard(LdcRequestUnit *unit, const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(standards); i++)
        if (g_ascii_strcasecmp(word, standards[i].option) == 0) {
            unit->standard = standards[i].standard;
            return true;
        }
    return false;
}

static bool is_refused(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(refused_prefixes); i++)
        if (g_str_has_prefix(word, refused_prefixes[i]))
            return true;
    return false;
}

// The value is joined to its option, so that Clang cannot take it for an option or an @file.
static void add_with_value(LdcRequestUnit *unit, char letter, const char *value)
{
    if (*value == '\0')
        return;
    g_autofree char *path = letter == 'I' ? g_canonicalize_filename(value, unit->directory) : NULL;
    g_ptr_array_add(unit->options, g_strdup_printf("-%c%s", letter, path ? path : value));
}

bool ldc_request_unit_read_options(LdcRequestUnit *unit, const char *options, GError **error)
{
    g_autoptr(GPtrArray) words = split_words(options);
    for (unsigned i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        if (word[0] == '-' && word[1] && strchr("DUI", word[1])) {
            bool apart = word[2] == '\0' && i + 1 < words->len;
            add_with_value(unit, word[1], apart ? words->pdata[++i] : word + 2);
        } else if (g_strv_contains(passed, word)) {
            g_ptr_array_add(unit->options, g_strdup(word));
        } else if (!read_standard(unit, word) && is_refused(word)) {
            g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                        "the build option '%.60s' is not supported; build without it", word);
            return false;
        }
    }
    return true;
}
