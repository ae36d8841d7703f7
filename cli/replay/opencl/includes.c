// Finds whatever a compiler might take for an #include. It looks in comments and strings too,
// since a scanner that tried to tell them apart could be led to disagree with the compiler.
#include "cli/replay/opencl/includes.h"

#include <string.h>

static size_t prefix_length(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (*text == **prefixes && strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return strlen(*prefixes);
    return 0;
}

static size_t line_end_length(const char *text)
{
    return prefix_length(text, (const char *[]){"\r\n", "\n", "\r", NULL});
}

// Joins continued lines. The removed line ends are put after the joined line, which keeps the line
// numbers and lets no new continuation form.
static char *join_lines(const char *text)
{
    GString *joined = g_string_new(NULL);
    size_t owed = 0;
    while (*text) {
        size_t length = prefix_length(text, (const char *[]){"\\", "?\?/", NULL});
        length += length ? strspn(text + length, " \t\f\v") : 0;
        size_t end = line_end_length(text + length);
        if (!end)
            g_string_append_c(joined, *text++);
        else if (length)
            owed++;
        else
            for (owed++; owed > 0; owed--)
                g_string_append_c(joined, '\n');
        text += end ? length + end : 0;
    }
    return g_string_free(joined, false);
}

// Clang takes Unicode's spaces too.
static const char *skip_blanks(const char *text)
{
    while (*text && (strchr(" \t\f\v", *text) || (unsigned char)*text >= 0x80))
        text++;
    return text;
}

// `text` follows the directive's keyword. Returns where the directive ends.
static const char *rewrite(GString *out, const char *text, LdcIncludeResolver *resolve, void *data)
{
    text = skip_blanks(text);
    char closing = *text == '<' ? '>' : '"';
    size_t length = *text == '<' || *text == '"' ? strcspn(text + 1, "\"<>\n") : 0;
    if (!length || text[length + 1] != closing) {
        g_string_append(out, "#error replay takes only an include that names its file: ");
        return text;
    }
    g_autofree char *name = g_strndup(text + 1, length);
    const char *copy = resolve(name, data);
    if (copy)
        g_string_append_printf(out, "#include \"%s\"", copy);
    else
        g_string_append_printf(
            out, "#error the header %s is not in the capture",
            g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "./-", '_'));
    return text + length + 2;
}

char *ldc_confine_includes(const char *source, LdcIncludeResolver *resolve, void *data)
{
    static const char *const hashes[] = {"#", "%:", "?\?=", NULL};
    static const char *const keywords[] = {"include_next", "include",          "import",
                                           "embed",        "__include_macros", NULL};
    // A comment or a universal character name could stand before the keyword.
    static const char *const disguises[] = {"/*", "\\u", "\\U", "?\?/", NULL};
    g_autofree char *joined = join_lines(source);
    GString *out = g_string_new(NULL);
    for (const char *text = joined; *text;) {
        size_t hash = prefix_length(text, hashes);
        const char *word = hash ? skip_blanks(text + hash) : "";
        size_t keyword = prefix_length(word, keywords);
        if (keyword && !g_ascii_isalnum(word[keyword]) && word[keyword] != '_') {
            text = rewrite(out, word + keyword, resolve, data);
        } else if (prefix_length(word, disguises)) {
            g_string_append(out, "#error replay takes nothing between a hash and its keyword ");
            text = word;
        } else {
            g_string_append_c(out, *text++);
        }
    }
    return g_string_free(out, false);
}
