// Finds the CTF traces in a folder.
#include "cli/traces.h"

#include <dirent.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/files.h"
#include "cli/salvage/seal.h"
#include "tracepoints/packet.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

// Symbolic links are not followed: they could loop, or show one trace twice. Hidden folders hold
// work in progress.
static bool collect_traces(const char *directory, GPtrArray *traces, GError **error)
{
    g_autoptr(DIR) entries = opendir(directory);
    if (!entries)
        return ldc_fail_errno(error, "cannot read '%s'", directory);
    g_autofree char *metadata = g_build_filename(directory, "metadata", NULL);
    g_autofree char *seal = g_build_filename(directory, LDC_SEAL_NAME, NULL);
    if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR) || g_file_test(seal, G_FILE_TEST_EXISTS)) {
        g_ptr_array_add(traces, g_strdup(directory));
        return true;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (entry->d_name[0] == '.')
            continue;
        g_autofree char *path = g_build_filename(directory, entry->d_name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
            !collect_traces(path, traces, error))
            return false;
    }
    return true;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *ldc_find_traces(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);
    if (!collect_traces(directory, traces, error))
        return NULL;
    g_ptr_array_sort(traces, compare_paths);
    return g_steal_pointer(&traces);
}

static bool is_one_empty_packet(const char *path, off_t size)
{
    g_autoptr(FILE) file = fopen(path, "rbe");
    LdcPacketHeader header;
    return file && fread(&header, sizeof header, 1, file) == 1 &&
           header.content_bits == sizeof header * 8 && header.packet_bits / 8 == (uint64_t)size &&
           header.discarded_events == 0;
}

bool ldc_trace_is_blank(const char *trace)
{
    bool has_streams = false;
    g_autoptr(GDir) entries = g_dir_open(trace, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(trace, name, NULL);
        struct stat status;
        if (name[0] == '.' || g_str_equal(name, "metadata") || stat(path, &status) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        if (status.st_size > 0 && !is_one_empty_packet(path, status.st_size))
            return false;
        has_streams = true;
    }
    return has_streams;
}
