// Scans sources for #include lines and reads the files that they name.
#include "preload/opencl/headers.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_HEADERS = 1024, MAX_HEADER_BYTES = 16 << 20, MAX_FOLDERS = 128 };

struct search {
    struct build *build;
    const char *directory;
    const char *folders[MAX_FOLDERS];
    size_t folder_count, header_count;
};

// Cuts the next word out of `*rest` in place. Double quotes group, as drivers let them.
static char *next_word(char **rest)
{
    char *word = *rest + strspn(*rest, " \t\r\n"), *from = word, *to = word;
    if (!*word)
        return NULL;
    for (bool quoted = false; *from && (quoted || !strchr(" \t\r\n", *from)); from++) {
        if (*from == '"')
            quoted = !quoted;
        else
            *to++ = *from;
    }
    *rest = *from ? from + 1 : from;
    *to = '\0';
    return word;
}

static void find_folders(struct search *search, char *options)
{
    search->folders[search->folder_count++] = search->directory;
    for (char *word; search->folder_count < MAX_FOLDERS && (word = next_word(&options));) {
        const char *folder = strncmp(word, "-I", 2) != 0 ? NULL
                             : word[2]                   ? word + 2
                                                         : next_word(&options);
        if (folder)
            search->folders[search->folder_count++] = folder;
    }
}

// Drops "." and ".." by their spelling, so that each file has one name and cycles end.
static void normalize(char *path)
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
    normalize(path);
    char *contents = has_header(search->build, path) ? NULL : read_file(path);
    if (contents) {
        search->header_count++;
        build_add_text(search->build, TRACE_text_header, path, contents);
    }
    free(contents);
}

// Takes the file from every folder that has one, which leaves the choice to the compiler.
static void scan(struct search *search, const struct text *text)
{
    const char *own_folder_end = strrchr(text->name, '/');
    for (const char *at = text->contents; (at = strchr(at, '#'));) {
        at += 1 + strspn(at + 1, " \t");
        if (strncmp(at, "include", strlen("include")) != 0)
            continue;
        at += strlen("include");
        at += strspn(at, " \t");
        if (*at != '"' && *at != '<')
            continue;
        const char *name = ++at;
        at += strcspn(name, "\">\n");
        int length = (int)(at - name);
        if (own_folder_end)
            try_header(search, text->name, (int)(own_folder_end - text->name), name, length);
        for (size_t i = 0; i < search->folder_count; i++)
            try_header(search, search->folders[i], PATH_MAX, name, length);
    }
}

void headers_collect(struct build *build, const char *options)
{
    char *directory = getcwd(NULL, 0), *words = strdup(options);
    if (build && directory && words) {
        struct search search = {.build = build, .directory = directory};
        build_add_text(build, TRACE_text_directory, "", directory);
        find_folders(&search, words);
        // New texts go to the front of the list, so each round scans what the last one found.
        for (const struct text *done = NULL, *first; (first = build->texts) != done; done = first) {
            for (const struct text *text = first; text != done; text = text->next)
                scan(&search, text);
        }
    }
    free(words);
    free(directory);
}
