// Tells where a line of a program's text was written: by `#line`, or else by finding it in a file.
#include "analyzer/kernels/code.h"
#include "analyzer/kernels/limits.h"
#include "analyzer/kernels/line_directives.h"
#include "analyzer/kernels/source_files.h"

enum { MAX_NESTING = 256 };

// How the lines after some point of a text are numbered.
typedef struct {
    const char *name; // the last that a directive gave, with its quotes; or NULL
    size_t from;      // the index of the line after the last directive; 0 where there is none
    uint64_t number;  // of that line
    bool is_unsure;   // a directive that gives a name may have been left out by `#if`
} Numbering;

static void take_directive(Numbering *numbering, const char *number, size_t index)
{
    char *rest;
    uint64_t value = g_ascii_strtoull(number, &rest, 10);
    rest += strspn(rest, " \t");
    if (*rest == '"')
        *numbering = (Numbering){.name = rest};
    numbering->from = index + 1;
    numbering->number = value;
}

static bool ends_in_comment(const char *line, bool is_in_comment)
{
    char quote = '\0';
    for (const char *at = line; *at; at++) {
        if (quote) {
            if (*at == quote)
                quote = '\0';
            at += at[0] == '\\' && at[1];
        } else if (strncmp(at, is_in_comment ? "*/" : "/*", 2) == 0) {
            is_in_comment = !is_in_comment;
            at++;
        } else if (!is_in_comment && strncmp(at, "//", 2) == 0) {
            break;
        } else if (!is_in_comment && (*at == '"' || *at == '\'')) {
            quote = *at;
        }
    }
    return is_in_comment;
}

// No condition is evaluated. The wanted line was compiled, so each branch that holds it was taken,
// and the earlier branches of those groups were not. Nothing is known of a group that has ended.
static Numbering find_numbering(const GPtrArray *lines, size_t wanted)
{
    struct {
        Numbering before;
        size_t index;
    } groups[MAX_NESTING];
    Numbering numbering = {0};
    size_t depth = 0, latest = 0, latest_named = 0, length;
    bool is_in_comment = false;
    for (size_t i = 0; i < wanted; i++) {
        const char *line = lines->pdata[i];
        const char *word = is_in_comment ? NULL : ldc_find_directive(line);
        const char *number = word ? ldc_find_line_directive(line, &length) : NULL;
        is_in_comment = ends_in_comment(line, is_in_comment);
        if (number) {
            take_directive(&numbering, number, latest = i);
            latest_named = strchr(number, '"') ? i : latest_named;
        } else if (word && g_str_has_prefix(word, "if")) {
            if (depth == MAX_NESTING)
                return (Numbering){0};
            groups[depth].before = numbering;
            groups[depth++].index = i;
        } else if (word && depth && g_str_has_prefix(word, "el")) {
            numbering = groups[depth - 1].before;
        } else if (word && depth && g_str_has_prefix(word, "endif") &&
                   latest > groups[--depth].index) {
            numbering.from = 0;
            numbering.is_unsure |= latest_named > groups[depth].index;
        }
    }
    return numbering;
}

static const char *keep_unquoted(LdcCode *code, const char *quoted)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = quoted + 1; *at && *at != '"'; at++) {
        at += at[0] == '\\' && (at[1] == '\\' || at[1] == '"');
        g_string_append_c(name, *at);
    }
    return name->len ? ldc_code_keep_string(code, name->str) : NULL;
}

static LdcSourceLine find_origin(LdcCode *code, const LdcSourceFile *source, unsigned line)
{
    LdcSourceLine origin = {source->path, line};
    g_autofree char *text = g_strdup(source->text);
    g_autoptr(GPtrArray) lines = ldc_split_lines(text);
    if (line > lines->len)
        return origin;
    Numbering numbering = find_numbering(lines, line - 1);
    uint64_t number = MIN(numbering.number, G_MAXINT) + (line - 1 - numbering.from);
    if (numbering.from && !numbering.is_unsure && number > 0 && number <= G_MAXINT) {
        const char *name = numbering.name ? keep_unquoted(code, numbering.name) : NULL;
        return (LdcSourceLine){name ? name : source->path, (unsigned)number};
    }
    if (!source->path && code->hints) {
        if (!code->candidates)
            code->candidates = ldc_source_files_list(code->hints);
        ldc_source_files_search(code->candidates, lines, line - 1, &origin);
        origin.file = ldc_code_keep_string(code, origin.file);
    }
    return origin;
}

LdcSourceLine ldc_witness_origin(const LdcWitness *witness)
{
    if (!witness->code || !witness->line)
        return (LdcSourceLine){witness->file, witness->line};
    LdcSourceFile *source = &g_array_index(witness->code->files, LdcSourceFile, witness->source);
    if (!source->origins)
        source->origins = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    LdcSourceLine *origin = g_hash_table_lookup(source->origins, GUINT_TO_POINTER(witness->line));
    if (!origin) {
        origin = g_new(LdcSourceLine, 1);
        *origin = find_origin(witness->code, source, witness->line);
        g_hash_table_insert(source->origins, GUINT_TO_POINTER(witness->line), origin);
    }
    // The caller may have given the witness's own file a better name.
    return (LdcSourceLine){origin->file == source->path ? witness->file : origin->file,
                           origin->line};
}

void ldc_code_add_hint(LdcCode *code, const char *path)
{
    if (!code->hints)
        code->hints = g_ptr_array_new();
    if (code->hints->len == LDC_LIMIT_SOURCE_HINTS ||
        g_ptr_array_find_with_equal_func(code->hints, path, g_str_equal, NULL))
        return;
    g_ptr_array_add(code->hints, (void *)ldc_code_keep_string(code, path));
    g_clear_pointer(&code->candidates, g_ptr_array_unref);
}
