// Writes each unit's source, and its headers in the same tree of folders as they were found in.
#include "analyzer/views/extract/programs.h"

#include "analyzer/model/api.h"
#include "analyzer/views/output.h"

#include <string.h>

#define SPACE " \t\r\n"

enum { MAX_FOLDERS = 128 };

typedef struct {
    const LdcText *code;
    const char *options, *directory;
    GPtrArray *headers;    // of LdcText
    const char *constants; // or NULL
} Unit;

// Moves past a word, and gives it without its double quotes, which group as drivers let them.
static char *take_word(const char **rest)
{
    GString *word = g_string_new(NULL);
    *rest += strspn(*rest, SPACE);
    for (bool is_quoted = false; **rest && (is_quoted || !strchr(SPACE, **rest)); ++*rest) {
        if (**rest == '"')
            is_quoted = !is_quoted;
        else
            g_string_append_c(word, **rest);
    }
    return g_string_free(word, FALSE);
}

// Returns the options without each -I, and adds the places where headers were looked for.
static char *split_options(const Unit *unit, GPtrArray *folders)
{
    g_autofree char *directory = g_canonicalize_filename(unit->directory, "/");
    GString *others = g_string_new(NULL);
    g_ptr_array_add(folders, g_strdup(directory));
    for (const char *rest = unit->options, *start; *(start = rest);) {
        g_autofree char *word = take_word(&rest);
        if (!g_str_has_prefix(word, "-I")) {
            g_string_append_len(others, start, rest - start);
            continue;
        }
        g_autofree char *folder = word[2] ? g_strdup(word + 2) : take_word(&rest);
        if (folders->len < MAX_FOLDERS)
            g_ptr_array_add(folders, g_canonicalize_filename(folder, directory));
    }
    return g_strstrip(g_string_free(others, FALSE));
}

static bool is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 &&
           (length <= 1 || !path[length] || path[length] == '/');
}

static void widen(char **root, const char *folder)
{
    if (!*root)
        *root = g_strdup(folder);
    while (!is_within(folder, *root))
        *strrchr(*root, '/') = '\0';
}

static bool includes(const Unit *unit, const GRegex *pattern)
{
    bool is_found = g_regex_match(pattern, unit->code->contents->str, 0, NULL);
    for (guint i = 0; !is_found && i < unit->headers->len; i++)
        is_found =
            g_regex_match(pattern, ((LdcText *)unit->headers->pdata[i])->contents->str, 0, NULL);
    return is_found;
}

static bool holds_header(const Unit *unit, const char *folder)
{
    for (guint i = 0; i < unit->headers->len; i++) {
        if (is_within(((const LdcText *)unit->headers->pdata[i])->name, folder))
            return true;
    }
    return false;
}

// An #include of an absolute path loses its first slash, and is then found from the tree's root.
static void write_code(LdcDraft *draft, const char *name, const LdcText *text,
                       const GRegex *absolute)
{
    g_autofree char *changed =
        absolute ? g_regex_replace(absolute, text->contents->str, -1, 0, "\\1", 0, NULL) : NULL;
    ldc_draft_remove(draft, name);
    ldc_draft_append(draft, name, changed ? changed : text->contents->str,
                     changed ? strlen(changed) : text->contents->len);
}

static void add_folder(LdcDraft *draft, json_object *list, const char *tree, const char *path)
{
    g_autofree char *name = g_build_filename(tree, g_str_equal(path, "/") ? "" : path, NULL);
    ldc_draft_make_folder(draft, name);
    json_object_array_add(list, ldc_json_string(name));
}

// Returns the folders for -I. The tree starts at the deepest folder that holds all that is needed.
static json_object *write_sources(LdcDraft *draft, const Unit *unit, const char *file, guint number,
                                  GPtrArray *folders)
{
    g_autoptr(GRegex) absolute = g_regex_new("(#[ \t]*include[ \t]*[\"<])/+", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) upward =
        g_regex_new("include[ \t]*[\"<][^\"<>\n]*\\.\\./", G_REGEX_RAW, 0, NULL);
    if (!unit->headers->len || !includes(unit, absolute))
        g_clear_pointer(&absolute, g_regex_unref);
    else
        g_ptr_array_add(folders, g_strdup("/"));
    bool needs_all = unit->headers->len && includes(unit, upward), has_given = false;
    g_autofree char *root = NULL;
    for (guint i = folders->len; i-- > 0;) {
        if (needs_all || holds_header(unit, folders->pdata[i]))
            widen(&root, folders->pdata[i]);
        else
            g_ptr_array_remove_index(folders, i);
    }
    for (guint i = 0; i < unit->headers->len; i++) {
        const char *name = ((const LdcText *)unit->headers->pdata[i])->name;
        g_autofree char *folder = g_path_get_dirname(name);
        if (*name == '/')
            widen(&root, folder);
    }

    size_t cut = root ? strlen(root) : 0;
    g_autofree char *tree = g_strdup_printf("include/%u", number);
    g_autofree char *given = g_strdup_printf("include/%u-given", number);
    write_code(draft, file, unit->code, absolute);
    for (guint i = 0; i < unit->headers->len; i++) {
        const LdcText *header = unit->headers->pdata[i];
        bool is_given = header->name[0] != '/'; // as a program, to clCompileProgram
        g_autofree char *path = g_canonicalize_filename(header->name + (is_given ? 0 : cut), "/");
        g_autofree char *name = g_build_filename(is_given ? given : tree, path, NULL);
        write_code(draft, name, header, absolute);
        has_given |= is_given;
    }
    json_object *list = json_object_new_array();
    if (has_given)
        add_folder(draft, list, given, "");
    for (guint i = 0; i < folders->len; i++)
        add_folder(draft, list, tree, (const char *)folders->pdata[i] + cut);
    return list;
}

static char *name_file(const Unit *unit, guint number, LdcOrigin origin)
{
    if (origin == LDC_ORIGIN_IL)
        return number == 1 ? g_strdup("program.spv") : g_strdup_printf("program_%u.spv", number);
    for (const LdcApi *const *api = ldc_apis; *api; api++) {
        char *name = (*api)->name_binary ? (*api)->name_binary(origin, unit->code->contents) : NULL;
        if (name)
            return name;
    }
    return number == 1 ? g_strdup("source.cl") : g_strdup_printf("source_%u.cl", number);
}

static json_object *write_unit(LdcDraft *draft, const Unit *unit, guint number, LdcOrigin origin)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *options = split_options(unit, folders);
    g_autofree char *file = name_file(unit, number, origin);
    if (origin != LDC_ORIGIN_SOURCE)
        write_code(draft, file, unit->code, NULL);
    json_object *object = json_object_new_object();
    ldc_json_add(object, "file", json_object_new_string(file));
    ldc_json_add(object, "options", ldc_json_string(options));
    if (unit->constants)
        ldc_json_add(object, "constants", ldc_json_string(unit->constants));
    ldc_json_add(object, "include",
                 origin == LDC_ORIGIN_SOURCE ? write_sources(draft, unit, file, number, folders)
                                             : json_object_new_array());
    return object;
}

static void unit_clear(void *unit)
{
    g_ptr_array_unref(((Unit *)unit)->headers);
}

// NULL unless each unit has its code.
static GArray *gather_units(const LdcBuild *build)
{
    const GArray *texts = ldc_build_texts(build);
    bool is_source = ldc_build_origin(build) == LDC_ORIGIN_SOURCE;
    g_autoptr(GArray) units = g_array_new(FALSE, FALSE, sizeof(Unit));
    g_array_set_clear_func(units, unit_clear);
    for (guint i = 0; i < texts->len; i++) {
        const LdcText *text = &g_array_index(texts, LdcText, i);
        while (units->len <= text->unit)
            g_array_append_vals(units, &(Unit){NULL, "", "/", g_ptr_array_new(), NULL}, 1);
        Unit *unit = &g_array_index(units, Unit, text->unit);
        if (text->role == (is_source ? LDC_TEXT_SOURCE : LDC_TEXT_BINARY))
            unit->code = text;
        else if (text->role == LDC_TEXT_OPTIONS)
            unit->options = text->contents->str;
        else if (text->role == LDC_TEXT_DIRECTORY)
            unit->directory = text->contents->str;
        else if (text->role == LDC_TEXT_CONSTANTS)
            unit->constants = text->contents->str;
        else if (text->role == LDC_TEXT_HEADER)
            g_ptr_array_add(unit->headers, (void *)text);
    }
    for (guint i = 0; i < units->len; i++) {
        if (!g_array_index(units, Unit, i).code)
            return NULL;
    }
    return units->len ? g_steal_pointer(&units) : NULL;
}

json_object *ldc_program_write(LdcDraft *draft, const LdcBuild *build)
{
    static const char *const origins[] = {[LDC_ORIGIN_SOURCE] = "source",
                                          [LDC_ORIGIN_BINARY] = "binary",
                                          [LDC_ORIGIN_IL] = "il",
                                          [LDC_ORIGIN_MODULE] = "module"};
    LdcOrigin origin = build ? ldc_build_origin(build) : LDC_ORIGIN_UNKNOWN;
    g_autoptr(GArray) units =
        origin < G_N_ELEMENTS(origins) && origins[origin] && ldc_build_is_whole(build)
            ? gather_units(build)
            : NULL;
    if (!units)
        return NULL;
    json_object *program = json_object_new_object(), *list = json_object_new_array();
    for (guint i = 0; i < units->len; i++)
        json_object_array_add(list,
                              write_unit(draft, &g_array_index(units, Unit, i), i + 1, origin));
    ldc_json_add(program, "origin", json_object_new_string(origins[origin]));
    ldc_json_add(program, "units", list);
    return program;
}
