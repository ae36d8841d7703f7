// Finds the CTF traces in a folder.
#include "cli/folder/traces.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/common/errors.h"
#include "cli/salvage/seal.h"
#include "tracepoints/packet.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static bool is_trace(const char *directory)
{
    g_autofree char *metadata = g_build_filename(directory, "metadata", NULL);
    return g_file_test(metadata, G_FILE_TEST_IS_REGULAR) || ldc_seal_exists(directory);
}

// Links could loop, or show one trace twice.
static bool is_new_folder(const char *path, GHashTable *seen)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           g_hash_table_add(seen, g_strdup_printf("%jx:%jx", (uintmax_t)status.st_dev,
                                                  (uintmax_t)status.st_ino));
}

// Hidden folders hold work in progress, but under `pid` they are of processes with such a name.
// A link is followed only where a recording has a folder, so that none leads through a whole disk.
static bool may_hold_traces(const char *directory, const char *name, const char *path)
{
    if (g_str_has_suffix(directory, "/pid"))
        return !g_str_equal(name, ".") && !g_str_equal(name, "..") &&
               (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) || is_trace(path));
    g_autofree char *inner = g_build_filename(path, "ust", NULL);
    return name[0] != '.' &&
           (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) || is_trace(path) ||
            g_file_test(inner, G_FILE_TEST_IS_DIR) ||
            g_strv_contains((const char *[]){"ust", "pid", "uid", "ring", NULL}, name));
}

static bool collect_traces(const char *directory, GPtrArray *traces, GHashTable *seen,
                           GError **error)
{
    g_autoptr(DIR) entries = opendir(directory);
    if (!entries)
        return ldc_fail_errno(error, "cannot read '%s'", directory);
    if (is_trace(directory)) {
        g_ptr_array_add(traces, g_strdup(directory));
        return true;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        g_autofree char *path = g_build_filename(directory, entry->d_name, NULL);
        if (may_hold_traces(directory, entry->d_name, path) && is_new_folder(path, seen) &&
            !collect_traces(path, traces, seen, error))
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
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    is_new_folder(directory, seen);
    if (!collect_traces(directory, traces, seen, error))
        return NULL;
    g_ptr_array_sort(traces, compare_paths);
    return g_steal_pointer(&traces);
}

GPtrArray *ldc_list_process_folders(const char *directory)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *parent = g_build_filename(directory, LDC_PROCESSES_FOLDER, NULL);
    g_autoptr(GDir) entries = g_dir_open(parent, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_ptr_array_add(paths, g_build_filename(parent, name, NULL));
    return paths;
}

static bool read_header(const char *path, LdcPacketHeader *header)
{
    g_autoptr(FILE) file = fopen(path, "rbe");
    return file && fread(header, sizeof *header, 1, file) == 1;
}

static bool is_one_empty_packet(const LdcPacketHeader *header, off_t size)
{
    return ldc_packet_is_empty(header) && header->packet_bits / 8 == (uint64_t)size &&
           header->discarded_events == 0;
}

// Maps the name of each stream to whether any of its files holds something. A file with no header
// counts for the name "".
static GHashTable *list_streams(const char *trace)
{
    GHashTable *streams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) entries = g_dir_open(trace, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(trace, name, NULL);
        struct stat status;
        if (name[0] == '.' || g_str_equal(name, "metadata") || stat(path, &status) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        LdcPacketHeader header;
        bool has_header = read_header(path, &header);
        char *stream = has_header ? g_strdup_printf("| %" PRIu32 " | %" PRIu64, header.stream_class,
                                                    header.stream)
                                  : g_strdup("");
        bool holds_any =
            g_hash_table_lookup(streams, stream) ||
            (has_header ? !is_one_empty_packet(&header, status.st_size) : status.st_size > 0);
        g_hash_table_insert(streams, stream, GINT_TO_POINTER(holds_any));
    }
    return streams;
}

static gboolean is_used(void *name, void *value, void *unused)
{
    (void)name, (void)unused;
    return value != NULL;
}

bool ldc_trace_is_blank(const char *trace)
{
    g_autoptr(GHashTable) streams = list_streams(trace);
    return g_hash_table_size(streams) > 0 && !g_hash_table_find(streams, is_used, NULL);
}

GHashTable *ldc_trace_idle_streams(const char *trace)
{
    GHashTable *streams = list_streams(trace);
    g_hash_table_foreach_remove(streams, is_used, NULL);
    return streams;
}
