// Compares a program's text with files. Their paths come from a trace, so the search is bounded,
// and nothing of a file is told but its name and the number of a line that the trace holds too.
#include "analyzer/kernels/source_files.h"

#include "analyzer/kernels/limits.h"

#include <string.h>
#include <sys/stat.h>

enum {
    MAX_OCCURRENCES = 64, // of the line in one file
    ENOUGH_LINES = 20,    // where neither text holds the whole of the other
};

typedef enum { NO_MATCH, PARTIAL_MATCH, WHOLE_MATCH } Match;

GPtrArray *ldc_split_lines(char *text)
{
    GPtrArray *lines = g_ptr_array_new();
    for (char *line = text, *next; *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        g_ptr_array_add(lines, g_strstrip(line));
    }
    return lines;
}

static bool is_kernel_source(const char *folder, const char *name)
{
    static const char *const suffixes[] = {".cl", ".clh", ".ocl", ".opencl", NULL};
    const char *suffix = strrchr(name, '.');
    if (!suffix || !g_strv_contains(suffixes, suffix))
        return false;
    // A capture has a copy of the joined text.
    g_autofree char *sizes = g_build_filename(folder, "problem_size", NULL);
    return !g_file_test(sizes, G_FILE_TEST_EXISTS);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

// Adds the folder's sources to `files`, and its folders on the same file system to `folders`.
static void list_folder(const char *folder, dev_t device, GPtrArray *files, GPtrArray *folders,
                        size_t *room)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && *room && (name = g_dir_read_name(entries)); --*room) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (is_kernel_source(folder, name))
            g_ptr_array_add(files, g_steal_pointer(&path));
        else if (*name != '.' && lstat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
                 status.st_dev == device)
            g_ptr_array_add(folders, g_steal_pointer(&path));
    }
}

// The nearest files come first.
static void list_tree(const char *root, dev_t device, GPtrArray *paths)
{
    size_t room = LDC_LIMIT_SEARCHED_ENTRIES;
    g_autoptr(GPtrArray) level = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(level, g_strdup(root));
    for (int depth = 0; depth <= LDC_LIMIT_SEARCHED_DEPTH; depth++) {
        GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
        GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
        for (guint i = 0; room && i < level->len; i++)
            list_folder(level->pdata[i], device, files, folders, &room);
        g_ptr_array_sort(files, compare_paths);
        g_ptr_array_sort(folders, compare_paths);
        g_ptr_array_extend_and_steal(paths, files);
        g_ptr_array_unref(level);
        level = folders;
    }
}

GPtrArray *ldc_source_files_list(const GPtrArray *hints)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < hints->len; i++) {
        struct stat status;
        if (stat(hints->pdata[i], &status) == 0 && S_ISDIR(status.st_mode))
            list_tree(hints->pdata[i], status.st_dev, paths);
        else
            g_ptr_array_add(paths, g_strdup(hints->pdata[i]));
    }
    return paths;
}

// A place in a text, which moves a line at a time in one direction.
typedef struct {
    const GPtrArray *lines;
    size_t index;
    bool goes_down;
} Cursor;

// The next line, or NULL at the text's end. A program that joins files often drops their includes.
static const char *advance(Cursor *cursor)
{
    while ((cursor->index += cursor->goes_down ? 1 : SIZE_MAX) < cursor->lines->len) {
        const char *line = cursor->lines->pdata[cursor->index];
        if (*line && !g_str_has_prefix(line, "#include"))
            return line;
    }
    return NULL;
}

// Whether `line` is the last that the cursor gives, and the other text goes on within that line: a
// string in a script begins and ends so, and a file that lacks its last newline.
static bool ends_within(Cursor cursor, const char *line, const char *other)
{
    return other && (cursor.goes_down ? g_str_has_prefix : g_str_has_suffix)(other, line) &&
           !advance(&cursor);
}

// Counts the equal lines in one direction. Clears `is_whole` of each text that does not end there.
static size_t count_equal(Cursor cursors[2], bool is_whole[2])
{
    for (size_t count = 0;; count++) {
        const char *lines[] = {advance(&cursors[0]), advance(&cursors[1])};
        if (lines[0] && lines[1] && g_str_equal(lines[0], lines[1]))
            continue;
        for (int i = 0; i < 2; i++)
            is_whole[i] &= !lines[i] || ends_within(cursors[i], lines[i], lines[!i]);
        return count;
    }
}

static Match compare_around(const GPtrArray *lines, size_t index, const GPtrArray *others,
                            size_t other)
{
    bool is_whole[] = {true, true};
    size_t count = 1;
    for (int goes_down = 0; goes_down <= 1; goes_down++)
        count += count_equal((Cursor[]){{lines, index, goes_down}, {others, other, goes_down}},
                             is_whole);
    return is_whole[0] || is_whole[1] ? WHOLE_MATCH
           : count >= ENOUGH_LINES    ? PARTIAL_MATCH
                                      : NO_MATCH;
}

// There is no match where two lines of the file would do equally well.
static Match search_text(char *text, const GPtrArray *lines, size_t index, unsigned *line)
{
    g_autoptr(GPtrArray) others = ldc_split_lines(text);
    Match best = NO_MATCH;
    size_t occurrences = 0, ties = 0;
    for (guint i = 0; i < others->len; i++) {
        if (!g_str_equal(others->pdata[i], lines->pdata[index]))
            continue;
        if (++occurrences > MAX_OCCURRENCES)
            return NO_MATCH;
        Match match = compare_around(lines, index, others, i);
        ties = match > best ? 0 : ties + (match == best);
        *line = match > best ? i + 1 : *line;
        best = MAX(best, match);
    }
    return ties ? NO_MATCH : best;
}

// Opening a pipe or a device could block, and the files of /proc have no size.
static char *read_text(const char *path, size_t *room)
{
    struct stat status;
    char *text = NULL;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        (size_t)status.st_size > MIN(*room, (size_t)LDC_LIMIT_SOURCE_BYTES))
        return NULL;
    *room -= (size_t)status.st_size;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

void ldc_source_files_search(const GPtrArray *paths, const GPtrArray *lines, size_t index,
                             LdcSourceLine *origin)
{
    Match best = NO_MATCH;
    size_t room = LDC_LIMIT_SEARCHED_BYTES;
    for (guint i = 0; i < paths->len && best != WHOLE_MATCH; i++) {
        g_autofree char *text = read_text(paths->pdata[i], &room);
        unsigned line = 0;
        Match match = text && strstr(text, lines->pdata[index])
                          ? search_text(text, lines, index, &line)
                          : NO_MATCH;
        if (match > best)
            *origin = (LdcSourceLine){paths->pdata[i], line};
        best = MAX(best, match);
    }
}
