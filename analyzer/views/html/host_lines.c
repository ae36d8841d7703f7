// The host program's lines around a call. The trace has only their file's name.
#include "analyzer/views/html/sources.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

enum { CONTEXT = 2, MAX_FILE_BYTES = 4 << 20, MAX_LINE_BYTES = 400, NS_PER_SECOND = 1000000000 };

// A trace can name any file, and a report is passed on: only source files get into it.
static bool is_source_name(const char *path)
{
    static const char *const endings[] = {".c",  ".h",   ".cc",  ".cpp", ".cxx",
                                          ".hh", ".hpp", ".hxx", ".cu",  ".cuh",
                                          ".f",  ".f90", ".rs",  ".py",  NULL};
    const char *dot = strrchr(path, '.');
    g_autofree char *ending = dot ? g_ascii_strdown(dot, -1) : NULL;
    return ending && g_strv_contains(endings, ending);
}

static const char *module_of(const LdcLocation *location, const LdcFrame *line)
{
    size_t count;
    const LdcStackFrame *frames = ldc_location_frames(location, &count);
    for (size_t i = 0; i < count; i++) {
        if (&frames[i].frame == line && frames[i].module)
            return frames[i].module;
    }
    return ".";
}

// A relative name is looked for beside the binary, and then in the current folder. Gives the
// file's own name, which is not that of a link to it.
static char *find_file(const char *name, const char *module, GStatBuf *status)
{
    g_autofree char *folder = g_path_get_dirname(module);
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    const char *places[] = {g_path_is_absolute(name) ? name : beside, name};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (g_stat(places[i], status) == 0 && S_ISREG(status->st_mode))
            return realpath(places[i], NULL);
    }
    return NULL;
}

// Gives the text, or else NULL and the reason.
static char *read_file(const LdcLocation *location, const LdcProcess *process, const char **reason)
{
    const LdcFrame *line = ldc_location_line(location);
    GStatBuf status;
    g_autofree char *path = find_file(line->file, module_of(location, line), &status);
    char *text = NULL;
    if (!is_source_name(line->file) || (path && !is_source_name(path)))
        *reason = "its name is not that of a source file";
    else if (!path)
        *reason = "it was not found; export from the folder where it was compiled";
    else if (status.st_mtime > process->start_time / NS_PER_SECOND)
        *reason = "it has changed since the recording";
    else if (status.st_size > MAX_FILE_BYTES)
        *reason = "it is larger than 4 MiB";
    else if (!g_file_get_contents(path, &text, NULL, NULL))
        *reason = "it could not be read";
    return text;
}

json_object *ldc_host_lines_to_json(const LdcLocation *location, const LdcProcess *process)
{
    const LdcFrame *line = ldc_location_line(location);
    if (!line || !line->file)
        return NULL;
    const char *reason = "it has no such line";
    g_autofree char *text = read_file(location, process, &reason);
    json_object *object = json_object_new_object(), *lines = json_object_new_array();
    unsigned first = line->line > CONTEXT ? line->line - CONTEXT : 1, number = 1;
    for (const char *rest = text; rest && *rest && number <= line->line + CONTEXT; number++) {
        size_t length = strcspn(rest, "\n");
        if (number >= first) {
            g_autofree char *part = g_strndup(rest, MIN(length, MAX_LINE_BYTES));
            json_object_array_add(lines, ldc_json_string(g_strchomp(part)));
        }
        rest += length + (rest[length] == '\n');
    }
    ldc_json_add(object, "first", json_object_new_int64(first));
    ldc_json_add(object, "line", json_object_new_int64(line->line));
    ldc_json_add(object, "lines", lines);
    ldc_json_add(object, "absent", ldc_json_string(number > line->line ? NULL : reason));
    return object;
}
