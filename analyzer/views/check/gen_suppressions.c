// Findings as lines for a file of suppressions.
#include "analyzer/views/check/check.h"
#include "analyzer/views/check/suppressions.h"

#include <string.h>

static void append_word(GString *line, const char *keyword, const char *text)
{
    if (!text || !*text)
        return;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *rest = valid; *rest; rest = g_utf8_next_char(rest)) {
        gunichar character = g_utf8_get_char(rest);
        g_string_append_unichar(pattern, g_unichar_isprint(character) ? character : '?');
    }
    g_autofree char *quoted = strpbrk(pattern->str, " '\"\\#") ? g_shell_quote(pattern->str) : NULL;
    g_string_append_printf(line, "%s%s:%s", line->len ? " " : "", keyword,
                           quoted ? quoted : pattern->str);
}

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    char *replaced = g_regex_replace(regex, valid, -1, 0, replacement, 0, NULL);
    return replaced ? replaced : g_steal_pointer(&valid);
}

// The end of a path that is the same on another machine and in another release. That is the part in
// a package or under the working directory, less the folders up to the last that has a version.
static char *lasting_path(const char *path)
{
    g_autofree char *directory = g_get_current_dir();
    size_t length = strlen(directory);
    bool is_under = strncmp(path, directory, length) == 0 && path[length] == '/';
    g_autofree char *rest =
        replace(is_under ? path + length + 1 : path, "^.*/(?:site|dist)-packages/", "");
    return replace(rest, "^/.*/|^(?:.*/)?(?:\\.\\.?|[^/]*\\d\\.\\d[^/]*)/", "");
}

// A star takes the place of each version: libfoo.so.1.2, libfoo-1.2.so, python3.11, a wheel's
// libfoo-0a1b2c3d.so, and _foo.cpython-311-x86_64-linux-gnu.so.
static char *lasting_name(const char *module)
{
    return replace(basename(module),
                   "(?<=\\.so)\\.[\\d.]+$"
                   "|(?<=-)(?:[0-9a-f]{8}|\\d+)(?:[.-](?:[0-9a-f]{8}|\\d+))*(?=\\.so|$)"
                   "|(?<=\\.)(?:cpython-|pypy|abi3)[^.]*(?=\\.so$)"
                   "|\\d+(?:\\.\\d+)+(?=\\.so|$)",
                   "*");
}

// What a package does is known by its own line, whichever line of the program has called it.
static LdcFrame place_of(const LdcSubject *subject)
{
    const LdcStackFrame *site = subject->frame_count ? subject->frames : NULL;
    return site && subject->package_line && g_strcmp0(site->module, site->frame.file) == 0
               ? *subject->package_line
               : (LdcFrame){.file = subject->file, .function = subject->function};
}

char *ldc_subject_to_suppression(const LdcSubject *subject)
{
    GString *line = g_string_new(NULL);
    LdcFrame place = place_of(subject);
    g_autofree char *file = place.file ? lasting_path(place.file) : NULL;
    append_word(line, "rule", subject->rule);
    append_word(line, "kernel", subject->kernel);
    append_word(line, "file", file);
    append_word(line, "function", place.function);
    // Name the library only where it made the call, or where nothing else tells the place.
    const LdcStackFrame *site = subject->frame_count ? subject->frames : NULL;
    g_autofree char *library =
        site && (!site->frame.file || !subject->file) ? lasting_name(site->module) : NULL;
    append_word(line, "library", library);
    return g_string_free(line, FALSE);
}

void ldc_check_print_suppressions(LdcOutput *output, const LdcVerdict *verdict)
{
    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < verdict->findings->len; i++) {
        const LdcFinding *finding = verdict->findings->pdata[i];
        if (finding->severity == LDC_NOTE && !verdict->notes)
            continue;
        LdcSubject subject = ldc_subject_of(finding);
        char *line = ldc_subject_to_suppression(&subject);
        if (!g_hash_table_add(printed, line))
            continue;
        const LdcFrame *host = ldc_location_line(finding->location);
        g_autofree char *file = host ? lasting_path(host->file) : NULL;
        if (host)
            ldc_output_format(output, "# %s:%u: %s", file, host->line, finding->message);
        else
            ldc_output_format(output, "# %s", finding->message);
        ldc_output_end_line(output);
        ldc_output_text(output, line);
        ldc_output_end_line(output);
    }
}
