// Parses a file of expectations.
#include "analyzer/views/expect/script.h"

#include "analyzer/views/show/calls.h"

#include <errno.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MAX_FIELDS = 64 };

typedef struct {
    LdcScript *script;
    unsigned line, block;
    uint64_t bound; // the groups that events have named so far
    GError **error;
} Parser;

static G_GNUC_PRINTF(2, 3) bool fail(const Parser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(parser->error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s:%u: %s",
                parser->script->name, parser->line, cause);
    return false;
}

static const char *keep(const Parser *parser, const char *start, const char *end)
{
    return g_strstrip(g_string_chunk_insert_len(parser->script->texts, start, end - start));
}

// Collapses the spaces outside quotes, and removes the comment. The "#" of "buffer #0" does not
// begin one.
static char *normalize(const char *line)
{
    GString *out = g_string_new(NULL);
    char quote = 0;
    for (const char *next = line; *next; next = g_utf8_next_char(next)) {
        bool begins_word = !out->len || out->str[out->len - 1] == ' ';
        if (!quote && *next == '#' &&
            (!out->len || (begins_word && !g_ascii_isdigit(next[1]) && next[1] != '*')))
            break;
        if (*next == quote)
            quote = 0;
        else if (!quote && (*next == '"' || *next == '\''))
            quote = *next;
        gunichar character = g_utf8_get_char(next);
        if (quote || !g_unichar_isspace(character))
            g_string_append_unichar(out, character);
        else if (!begins_word)
            g_string_append_c(out, ' ');
    }
    return g_strchomp(g_string_free(out, FALSE));
}

static bool take_words(const char **text, const char *words)
{
    size_t length = strlen(words);
    if (g_ascii_strncasecmp(*text, words, length) != 0 || !strchr(" {", (*text)[length]))
        return false;
    *text += length + ((*text)[length] == ' ');
    return true;
}

static bool take_number(const Parser *parser, const char **text, uint64_t *number)
{
    g_autofree char *word = g_strndup(*text, strcspn(*text, " "));
    return (g_ascii_string_to_unsigned(word, 10, 0, INT64_MAX, number, NULL) &&
            take_words(text, word)) ||
           fail(parser, "a count is a whole number, not '%s'", word);
}

static bool parse_count(const Parser *parser, const char **text, LdcExpectation *line)
{
    line->is_overall = take_words(text, "overall");
    line->kind = LDC_EXPECT_COUNT;
    if (take_words(text, "never"))
        return true;
    if (take_words(text, "at most"))
        return take_number(parser, text, &line->most);
    line->most = UINT64_MAX;
    if (take_words(text, "at least"))
        return take_number(parser, text, &line->least);
    if (take_words(text, "exactly")) {
        bool has_number = take_number(parser, text, &line->least);
        line->most = line->least;
        return has_number;
    }
    line->kind = LDC_EXPECT_EVENT;
    return !line->is_overall ||
           fail(parser, "'overall' goes before 'never', 'exactly', 'at least' or 'at most'");
}

static bool name_group(const Parser *parser, LdcSlice value, LdcExpectation *line)
{
    LdcGroups *groups = &parser->script->groups;
    LdcSlice name = ldc_slice_group(value);
    const char *end = value.start + value.length;
    if (ldc_slice_find(value, "$") != (name.length ? name.start - 1 : end))
        return fail(parser, "a group is '$name' at the end of a value, not '%.*s'",
                    (int)value.length, value.start);
    if (!name.length)
        return true;
    size_t index = ldc_groups_find(groups, name);
    if (index == LDC_MAX_GROUPS)
        return fail(parser, "a file may have %d groups at most", LDC_MAX_GROUPS);
    if (index == groups->count)
        groups->names[groups->count++] = (char *)keep(parser, name.start, end);
    line->groups |= UINT64_C(1) << index;
    return line->kind != LDC_EXPECT_COUNT || parser->bound >> index & 1 ||
           fail(parser, "no earlier event gives $%s a value; write * for any",
                groups->names[index]);
}

static bool parse_fields(const Parser *parser, const char *fields, LdcExpectation *line)
{
    size_t count = 0;
    for (LdcSlice rest = ldc_slice(fields), name, value, item;
         ldc_slice_take_field(&rest, &name, &value);) {
        if (++count > MAX_FIELDS)
            return fail(parser, "an event may have %d fields at most", MAX_FIELDS);
        if (!value.length)
            return fail(parser, "a value is missing; write * for any");
        if (!name_group(parser, value, line))
            return false;
        if (*value.start != '[' || value.length < 2)
            continue;
        for (LdcSlice items = {value.start + 1, value.length - 2};
             ldc_slice_take_field(&items, &name, &item);) {
            if (!name_group(parser, item, line))
                return false;
        }
    }
    return true;
}

// What follows the fields. A source line without `at` was pasted, and goes out of date.
static bool parse_tail(const Parser *parser, const char *tail, LdcCallText *pattern)
{
    g_autoptr(GRegex) shape =
        *tail
            ? g_regex_new(
                  "^(?: ?= ?(.+?))?(?: at (.+)| unknown location| \\S+(?::\\d+|\\+0x[0-9a-f]+))?$",
                  G_REGEX_CASELESS, 0, NULL)
            : NULL;
    g_autoptr(GMatchInfo) match = NULL;
    if (shape && !g_regex_match(shape, tail, 0, &match))
        return fail(parser,
                    "'%s' cannot follow an event; a line is like name(field=value) = result",
                    tail + (*tail == ' '));
    int start, end;
    if (match && g_match_info_fetch_pos(match, 1, &start, &end) && start >= 0)
        pattern->result = keep(parser, tail + start, tail + end);
    if (match && g_match_info_fetch_pos(match, 2, &start, &end) && start >= 0)
        pattern->site = keep(parser, tail + start, tail + end);
    return true;
}

static bool parse_pattern(const Parser *parser, const char *text, LdcExpectation *line)
{
    LdcCallText *pattern = &line->pattern;
    const char *end = strchr(text, ']');
    if (*text == '[' && end) {
        const char *thread = keep(parser, text + 1, end);
        // A thread's number was pasted from `show`. It changes from run to run, so it is ignored.
        pattern->thread = *thread == '$' ? thread : NULL;
        if (!pattern->thread && thread[strspn(thread, "*" G_CSET_DIGITS)])
            return fail(parser, "a thread is [$name] or [*], not [%s]", thread);
        text = end + 1 + (end[1] == ' ');
    }
    end = text + strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_*");
    if (g_ascii_isdigit(*text))
        return fail(parser, "a count begins with 'exactly', 'at least' or 'at most'");
    if (end == text)
        return fail(parser, "the name of a function or an event is missing");
    pattern->function = keep(parser, text, end);
    if (end[*end == ' '] == '(') {
        text = strchr(end, '(') + 1;
        end = ldc_slice_find(ldc_slice(text), ")");
        if (!*end)
            return fail(parser, "a bracket or a quote is not closed");
        pattern->fields = keep(parser, text, end++);
    }
    return parse_tail(parser, end, pattern) && parse_fields(parser, pattern->fields, line) &&
           parse_fields(parser, pattern->result, line) &&
           parse_fields(parser, pattern->thread, line);
}

static bool parse_expectation(Parser *parser, const char *text, LdcExpectation *line)
{
    g_autofree char *mark = NULL;
    if (take_words(&text, "sync")) {
        if (!*text || parser->block)
            return fail(parser, *text ? "a sync point cannot be in 'any order'"
                                      : "'sync' needs the name of a mark");
        const char *quote = strchr("\"'", *text) ? "" : "\"";
        mark = g_strconcat(LDC_MARK_FUNCTION "(", quote, text, quote, ")", NULL);
        text = mark;
    }
    if (!parse_count(parser, &text, line) || !parse_pattern(parser, text, line))
        return false;
    if (line->kind == LDC_EXPECT_COUNT)
        return !parser->block ||
               fail(parser, "a count has no order; put it after the '}' of 'any order'");
    parser->bound |= line->groups;
    if (!parser->block && !line->groups &&
        g_ascii_strcasecmp(line->pattern.function, LDC_MARK_FUNCTION) == 0)
        line->kind = LDC_EXPECT_SYNC;
    return true;
}

// What `show` puts above the calls of a process, and below those of a trace.
static bool is_remark(const char *text)
{
    return take_words(&text, "ldchecker:") ||
           ((take_words(&text, "process") || take_words(&text, "rank")) && g_ascii_isdigit(*text));
}

// The source line of a pasted call may hold any character. Only the gap before it tells it apart.
static char *drop_pasted_site(const char *line)
{
    if (line[strspn(line, " \t")] != '[')
        return g_strdup(line);
    g_autoptr(GRegex) shape =
        g_regex_new("^(\\s*\\[\\d+\\] (?:\"[^\"]*\"|[^\"])*?\\)(?: = .*?)?) {2,}+(?!at |#|=).*"
                    "(?::\\d+|\\+0x[0-9a-f]+)\\s*$",
                    0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(shape, line, 0, &match) ? g_match_info_fetch(match, 1) : g_strdup(line);
}

static bool parse_line(Parser *parser, const char *written)
{
    if (strlen(written) > LDC_MAX_SCRIPT_LINE)
        return fail(parser, "a line may have %d bytes at most", LDC_MAX_SCRIPT_LINE);
    if (!g_utf8_validate(written, -1, NULL))
        return fail(parser, "the line is not UTF-8 text");
    g_autofree char *call = drop_pasted_site(written);
    g_autofree char *line = normalize(call);
    const char *text = line;
    if (!*text || is_remark(text))
        return true;
    if (g_ascii_strcasecmp(text, "strict") == 0) {
        parser->script->is_strict = true;
        return true;
    }
    if (take_words(&text, "any order")) {
        if (parser->block || !g_str_equal(text, "{"))
            return fail(parser, parser->block ? "'any order' cannot be nested"
                                              : "write 'any order {' on a line of its own");
        parser->block = parser->line;
        return true;
    }
    if (g_str_equal(text, "}")) {
        if (!parser->block)
            return fail(parser, "this '}' closes no 'any order {'");
        parser->block = 0;
        return true;
    }
    LdcScript *script = parser->script;
    if (script->count == LDC_MAX_EXPECTATIONS)
        return fail(parser, "a file may have %d expectations at most", LDC_MAX_EXPECTATIONS);
    LdcExpectation *added = &script->lines[script->count++];
    *added = (LdcExpectation){.line = parser->line,
                              .text = g_string_chunk_insert(script->texts, text),
                              .block = parser->block};
    return parse_expectation(parser, text, added);
}

LdcScript *ldc_script_parse(const char *text, const char *name, GError **error)
{
    g_autoptr(LdcScript) script = g_new0(LdcScript, 1);
    script->texts = g_string_chunk_new(4096);
    script->name = g_string_chunk_insert(script->texts, name);
    script->lines = g_new(LdcExpectation, LDC_MAX_EXPECTATIONS);
    Parser parser = {.script = script, .error = error};
    text += g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    while (*text) {
        size_t length = strcspn(text, "\r\n");
        g_autofree char *line = g_strndup(text, length);
        parser.line++;
        if (!parse_line(&parser, line))
            return NULL;
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
    if (!parser.block && script->count)
        return g_steal_pointer(&script);
    parser.line = MAX(parser.block, 1);
    fail(&parser, parser.block ? "this 'any order {' has no '}'" : "the file expects nothing");
    return NULL;
}

void ldc_script_free(LdcScript *script)
{
    g_string_chunk_free(script->texts);
    g_free(script->lines);
    g_free(script);
}

char *ldc_script_read(const char *path, GError **error)
{
    g_autofree char *text = g_malloc0(LDC_MAX_SCRIPT_BYTES + 2);
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, LDC_MAX_SCRIPT_BYTES + 1, file) : 0;
    const char *cause = !file || ferror(file)         ? g_strerror(errno)
                        : size > LDC_MAX_SCRIPT_BYTES ? "it is larger than the limit of 1 MiB"
                        : strlen(text) != size        ? "it holds NUL bytes; save it as UTF-8 text"
                                                      : NULL;
    if (file)
        fclose(file);
    if (cause)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot read '%s': %s", path, cause);
    g_autoptr(LdcScript) script = cause ? NULL : ldc_script_parse(text, path, error);
    return script ? g_steal_pointer(&text) : NULL;
}
