// Reads and matches suppressions.
#include "analyzer/views/check/suppressions.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef enum { RULE, KERNEL, SOURCE, FUNCTION, LIBRARY, KEYS } Key;

static const char *const keywords[KEYS] = {"rule", "kernel", "file", "function", "library"};

typedef struct {
    char *patterns[KEYS]; // NULL matches anything
} Line;

struct LdcSuppressions {
    GArray *lines;
};

static void line_clear(void *line)
{
    for (Key key = 0; key < KEYS; key++)
        g_free(((Line *)line)->patterns[key]);
}

G_GNUC_PRINTF(2, 3) static bool fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, format, arguments));
    va_end(arguments);
    return false;
}

static bool names_a_rule(const char *pattern)
{
    for (const LdcRule *const *rule = ldc_rules; *rule; rule++) {
        if (g_pattern_match_simple(pattern, (*rule)->name))
            return true;
    }
    return false;
}

static bool parse_word(Line *line, const char *word, GError **error)
{
    size_t length = strcspn(word, ":=");
    const char *pattern = word[length] ? word + length + 1 : word;
    g_autofree char *keyword = word[length] ? g_strndup(word, length) : g_strdup(keywords[RULE]);
    Key key = 0;
    while (key < KEYS && g_ascii_strcasecmp(keyword, keywords[key]) != 0)
        key++;
    if (key == KEYS)
        return fail(error, "'%s' is not one of rule, kernel, file, function and library", keyword);
    if (!*pattern)
        return fail(error, "'%s' needs a pattern right after it, as in %s:PATTERN", word,
                    keywords[key]);
    g_autofree char *own = key == RULE ? g_ascii_strdown(pattern, -1) : g_strdup(pattern);
    if (key == RULE && !names_a_rule(own))
        return fail(error, "'%s' %s", pattern,
                    pattern == word ? "is neither KEYWORD:PATTERN nor a rule"
                                    : "matches no rule; 'ldchecker explain' lists them");
    if (line->patterns[key])
        return fail(error, "more than one %s is given; put each on a line of its own",
                    keywords[key]);
    line->patterns[key] = g_steal_pointer(&own);
    return true;
}

static bool parse_line(GArray *lines, const char *text, GError **error)
{
    // To GLib a comment begins only after a space, and ends only with a newline.
    g_autofree char *ended = g_strdelimit(g_strconcat(text, "\n", NULL), "\t", ' ');
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_shell_parse_argv(ended, NULL, &words, &cause))
        return cause->code == G_SHELL_ERROR_EMPTY_STRING || fail(error, "a quote is not closed");
    g_array_set_size(lines, lines->len + 1);
    for (char **word = words; *word; word++) {
        if (!parse_word(&g_array_index(lines, Line, lines->len - 1), *word, error))
            return false;
    }
    return true;
}

LdcSuppressions *ldc_suppressions_parse(const char *text, const char *name, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autoptr(LdcSuppressions) suppressions = g_new(LdcSuppressions, 1);
    suppressions->lines = g_array_new(FALSE, TRUE, sizeof(Line));
    g_array_set_clear_func(suppressions->lines, line_clear);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    size_t number = 1;
    for (char *line = valid; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        // Files that were joined have the mark on later lines too.
        if (g_str_has_prefix(line, byte_order_mark))
            line += strlen(byte_order_mark);
        if (!parse_line(suppressions->lines, line, error)) {
            g_prefix_error(error, "%s:%zu: ", name, number);
            return NULL;
        }
        line = next;
    }
    return g_steal_pointer(&suppressions);
}

LdcSuppressions *ldc_suppressions_load(const LdcViewOptions *options, GError **error)
{
    g_autofree char *file =
        options->suppress ? ldc_suppressions_read(options->suppress, error) : g_strdup("");
    if (!file)
        return NULL;
    // The file is known to parse, so an error has the number of a line of the text.
    g_autofree char *text =
        g_strconcat(options->suppress_text ? options->suppress_text : "", "\n", file, NULL);
    return ldc_suppressions_parse(text, "suppress-text", error);
}

void ldc_suppressions_free(LdcSuppressions *suppressions)
{
    g_array_unref(suppressions->lines);
    g_free(suppressions);
}

char *ldc_suppressions_read(const char *path, GError **error)
{
    g_autofree char *text = g_malloc0(LDC_MAX_SUPPRESSION_BYTES + 2);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, LDC_MAX_SUPPRESSION_BYTES + 1, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    g_autoptr(LdcSuppressions) parsed = NULL;
    if (cause)
        fail(error, "cannot read '%s': %s", path, g_strerror(cause));
    else if (size > LDC_MAX_SUPPRESSION_BYTES)
        fail(error, "'%s' is larger than the limit of 1 MiB for suppressions", path);
    else if (strlen(text) != size)
        fail(error, "'%s' holds NUL bytes; save it as UTF-8 text", path);
    else
        parsed = ldc_suppressions_parse(text, path, error);
    return parsed ? g_strdup(text) : NULL;
}

// A path also matches by what follows any of its slashes.
static bool matches(const char *pattern, const char *text, bool is_path)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    for (const char *rest = valid; rest;) {
        if (g_pattern_match_simple(pattern, rest))
            return true;
        const char *slash = is_path ? strchr(rest, '/') : NULL;
        rest = slash ? slash + 1 : NULL;
    }
    return false;
}

static bool matches_place(char *const *patterns, const LdcSubject *subject, const char *file,
                          const char *function)
{
    return (!patterns[FUNCTION] || matches(patterns[FUNCTION], function, false)) &&
           (!patterns[SOURCE] || matches(patterns[SOURCE], file, true) ||
            matches(patterns[SOURCE], subject->kernel_file, true) ||
            matches(patterns[SOURCE], subject->header, true));
}

static bool matches_line(char *const *patterns, const LdcSubject *subject)
{
    const LdcFrame *inner = subject->package_line;
    if ((patterns[RULE] && !matches(patterns[RULE], subject->rule, false)) ||
        (patterns[KERNEL] && !matches(patterns[KERNEL], subject->kernel, false)) ||
        !(matches_place(patterns, subject, subject->file, subject->function) ||
          (inner && matches_place(patterns, subject, inner->file, inner->function))))
        return false;
    for (size_t i = 0; patterns[LIBRARY] && i < subject->frame_count; i++) {
        if (matches(patterns[LIBRARY], subject->frames[i].module, true))
            return true;
    }
    return !patterns[LIBRARY];
}

bool ldc_suppressions_match(const LdcSuppressions *suppressions, const LdcSubject *subject)
{
    for (guint i = 0; i < suppressions->lines->len; i++) {
        if (matches_line(g_array_index(suppressions->lines, Line, i).patterns, subject))
            return true;
    }
    return false;
}

LdcSubject ldc_subject_of(const LdcFinding *finding)
{
    const LdcFrame *line = ldc_location_line(finding->location);
    LdcSubject subject = {.rule = finding->rule->name,
                          .kernel = finding->kernel,
                          .file = line ? line->file : NULL,
                          .kernel_file = finding->kernel_file,
                          .header = finding->recorded_file,
                          .function = line ? line->function : NULL};
    subject.frames = ldc_location_frames(finding->location, &subject.frame_count);
    for (size_t i = subject.frame_count; i-- > 0;) {
        const LdcStackFrame *frame = &subject.frames[i];
        if (frame->is_own)
            subject.package_line = NULL;
        else if (frame->library && frame->frame.file)
            subject.package_line = &frame->frame;
    }
    return subject;
}
