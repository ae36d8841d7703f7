// Scans sources for directives, and reads the files that they name.
#include "preload/opencl/sources/headers.h"

#include "preload/opencl/sources/macros.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_HEADERS = 1024, MAX_HEADER_BYTES = 16 << 20, MAX_FOLDERS = 128 };

// An operand of #include or __has_include that is not a file's name until it is expanded.
struct computed {
    const struct text *text;
    struct computed *next;
    char operand[];
};

struct search {
    struct build *build;
    const char *directory;
    const char *folders[MAX_FOLDERS];
    size_t folder_count, header_count;
    struct macros macros;
    struct computed *computed;
    const struct text *text; // whose directive is in hand
};

// Cuts the next word out of `*rest` in place. Double quotes group, as drivers let them, and a
// backslash keeps a quote or a space.
static char *next_word(char **rest)
{
    char *word = *rest + strspn(*rest, " \t\r\n"), *from = word, *to = word;
    if (!*word)
        return NULL;
    for (bool quoted = false; *from && (quoted || !strchr(" \t\r\n", *from)); from++) {
        if (*from == '\\' && (from[1] == '"' || from[1] == ' '))
            *to++ = *++from;
        else if (*from == '"')
            quoted = !quoted;
        else
            *to++ = *from;
    }
    *rest = *from ? from + 1 : from;
    *to = '\0';
    return word;
}

static void define_by_option(struct search *search, const char *option)
{
    size_t length = strcspn(option, "=");
    char *definition;
    if (asprintf(&definition, "%.*s %s", (int)length, option,
                 option[length] ? option + length + 1 : "1") < 0)
        return;
    macros_define(&search->macros, definition);
    free(definition);
}

// Each value that the specification lets a driver give them.
static void define_standard_macros(struct search *search)
{
    static const char *const switches[] = {"__ENDIAN_LITTLE__", "__IMAGE_SUPPORT__",
                                           "__EMBEDDED_PROFILE__", "__FAST_RELAXED_MATH__"};
    static const int versions[] = {100, 110, 120, 200, 210, 220, 300};
    for (size_t i = 0; i < sizeof switches / sizeof *switches; i++)
        define_by_option(search, switches[i]);
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        char own_name[32], definition[64];
        (void)snprintf(own_name, sizeof own_name, "CL_VERSION_%d_%d", versions[i] / 100,
                       versions[i] / 10 % 10);
        const char *const names[] = {own_name, "__OPENCL_VERSION__", "__OPENCL_C_VERSION__"};
        for (size_t j = 0; j < sizeof names / sizeof *names; j++) {
            (void)snprintf(definition, sizeof definition, "%s %d", names[j], versions[i]);
            macros_define(&search->macros, definition);
        }
    }
}

static void read_options(struct search *search, char *options)
{
    search->folders[search->folder_count++] = search->directory;
    for (char *word; (word = next_word(&options));) {
        if (word[0] != '-' || (word[1] != 'I' && word[1] != 'D'))
            continue;
        const char *value = word[2] ? word + 2 : next_word(&options);
        if (value && word[1] == 'D')
            define_by_option(search, value);
        else if (value && search->folder_count < MAX_FOLDERS)
            search->folders[search->folder_count++] = value;
    }
}

// Drops "." and ".." by their spelling, so that each file has one name and cycles end.
__attribute__((nonnull)) static void normalize(char *path)
{
    char *end = path, *rest = path;
    for (char *part; (part = strsep(&rest, "/"));) {
        if (strcmp(part, "..") == 0) {
            while (end > path && *--end != '/') {
            }
        } else if (*part && strcmp(part, ".") != 0) {
            size_t length = strlen(part);
            *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
        }
    }
    *end = '\0';
}

static char *read_file(const char *path)
{
    // Opening a pipe or a device could block, or take what is meant for the compiler.
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_HEADER_BYTES)
        return NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    char *contents = calloc(1, (size_t)status.st_size + 1);
    if (contents && read(file, contents, (size_t)status.st_size) != status.st_size) {
        free(contents);
        contents = NULL;
    }
    close(file);
    return contents;
}

static bool has_header(const struct build *build, const char *path)
{
    for (const struct text *text = build->texts; text; text = text->next) {
        if (text->role == TRACE_text_header && strcmp(text->name, path) == 0)
            return true;
    }
    return false;
}

static void try_header(struct search *search, const char *folder, int folder_length,
                       const char *name, int name_length)
{
    char path[PATH_MAX];
    int length = *name == '/' ? snprintf(path, sizeof path, "%.*s", name_length, name)
                              : snprintf(path, sizeof path, "%s/%.*s/%.*s",
                                         *folder == '/' ? "" : search->directory, folder_length,
                                         folder, name_length, name);
    if (length >= PATH_MAX || search->header_count == MAX_HEADERS)
        return;
    // The file is read by the path as it is spelled, as ".." leads elsewhere behind a link.
    char *known_as = strdup(path);
    if (!known_as)
        return;
    normalize(known_as);
    char *contents = has_header(search->build, known_as) ? NULL : read_file(path);
    if (contents) {
        search->header_count++;
        build_add_text(search->build, TRACE_text_header, known_as, contents);
    }
    free(contents);
    free(known_as);
}

// Takes the file from every folder that has one, which leaves the choice to the compiler.
static void try_operand(const char *operand, void *data)
{
    struct search *search = data;
    if (*operand != '"' && *operand != '<')
        return;
    const char *name = operand + 1, *own = search->text->name, *own_folder_end = strrchr(own, '/');
    int length = (int)strcspn(name, *operand == '"' ? "\"" : ">");
    if (own_folder_end)
        try_header(search, own, (int)(own_folder_end - own), name, length);
    for (size_t i = 0; i < search->folder_count; i++)
        try_header(search, search->folders[i], PATH_MAX, name, length);
}

static void take_operand(struct search *search, const char *operand, size_t length)
{
    if (*operand == '"' || *operand == '<') {
        try_operand(operand, search);
        return;
    }
    struct computed *computed = calloc(1, sizeof *computed + length + 1);
    if (computed) {
        computed->text = search->text;
        computed->next = search->computed;
        memcpy(computed->operand, operand, length);
        search->computed = computed;
    }
}

static const char *skip_word(const char *at)
{
    at += macros_word_length(at);
    return at + strspn(at, " \t");
}

// Also records the files that __has_include tests for. Whether one exists can change the source's
// meaning, even if nothing includes it.
static void take_tests_for_files(struct search *search, const char *line)
{
    while ((line = strstr(line, "__has_include")) && *(line = skip_word(line))) {
        if (*line != '(')
            continue;
        line += 1 + strspn(line + 1, " \t");
        size_t length = 0;
        for (int depth = 0; line[length] && (depth || line[length] != ')'); length++)
            depth += (line[length] == '(') - (line[length] == ')');
        take_operand(search, line, length);
    }
}

// The name of the line's directive, or NULL.
static const char *find_directive(const char *line)
{
    line += strspn(line, " \t");
    return *line == '#' ? line + 1 + strspn(line + 1, " \t") : NULL;
}

static bool includes(const char *directive)
{
    return directive && (strncmp(directive, "include", strlen("include")) == 0 ||
                         strncmp(directive, "import", strlen("import")) == 0);
}

static const char *skip_splices(const char *at)
{
    while (*at == '\\' && at[1 + strspn(at + 1, " \t\r")] == '\n')
        at = strchr(at, '\n') + 1;
    return at;
}

// Copies one line as the preprocessor sees it: continued, and without comments. Returns the next.
static const char *read_line(const char *at, char *line)
{
    char *end = line, closer = '\0';
    bool is_comment = false, is_escaped = false, has_angle = false;
    while (*(at = skip_splices(at)) && *at != '\n' && *at != '\r') {
        char c = *at++;
        const char *next = skip_splices(at);
        if (is_comment)
            continue;
        if (closer) {
            closer = (char)(c == closer && !is_escaped ? '\0' : closer);
            is_escaped = c == '\\' && !is_escaped;
        } else if (c == '/' && *next == '*') {
            const char *close = strstr(next + 1, "*/");
            at = close ? close + 2 : next + strlen(next);
            c = ' ';
        } else if (c == '/' && *next == '/') {
            is_comment = true;
            c = ' ';
        } else if (c == '"' || c == '\'') {
            closer = c;
        } else if (c == '<' && !has_angle) {
            has_angle = true;
            *end = '\0';
            closer = includes(find_directive(line)) ? '>' : '\0';
        }
        *end++ = (char)(c == '\f' || c == '\v' ? ' ' : c);
    }
    *end = '\0';
    return *at ? at + 1 : at;
}

static void scan(struct search *search, const struct text *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    bool is_code = text->role == TRACE_text_source || text->role == TRACE_text_header;
    char *line = is_code ? malloc(text->size + 1) : NULL;
    const char *at = text->contents;
    if (strncmp(at, byte_order_mark, strlen(byte_order_mark)) == 0)
        at += strlen(byte_order_mark);
    search->text = text;
    while (line && *at) {
        at = read_line(at, line);
        const char *directive = find_directive(line);
        if (!directive)
            continue;
        const char *rest = skip_word(directive);
        if (includes(directive))
            take_operand(search, rest, strlen(rest));
        else if (strncmp(directive, "define", strlen("define")) == 0)
            macros_define(&search->macros, rest);
        take_tests_for_files(search, rest);
    }
    free(line);
}

// New texts go to the front of the list, so each round scans what the last one found. Those may
// define the macros of an earlier #include.
static void search_all(struct search *search)
{
    for (const struct text *done = NULL, *first; (first = search->build->texts) != done;
         done = first) {
        for (const struct text *text = first; text != done; text = text->next)
            scan(search, text);
        if (search->build->texts != first)
            continue;
        for (const struct computed *item = search->computed; item; item = item->next) {
            search->text = item->text;
            macros_expand(&search->macros, item->operand, try_operand, search);
        }
    }
}

void headers_collect(struct build *build, const char *options)
{
    char *directory = getcwd(NULL, 0), *words = strdup(options);
    if (build && words) {
        // Where the working directory is gone, the headers that have absolute paths are still
        // there.
        struct search search = {.build = build,
                                .directory = directory ? directory : "/proc/self/cwd"};
        build_add_text(build, TRACE_text_directory, "", search.directory);
        read_options(&search, words);
        define_standard_macros(&search);
        search_all(&search);
        macros_clear(&search.macros);
        for (struct computed *next; search.computed; search.computed = next) {
            next = search.computed->next;
            free(search.computed);
        }
    }
    free(words);
    free(directory);
}
