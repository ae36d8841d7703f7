// Finishes the traces here and not in ldchecker, which may have been killed.
#include "cli/recorder/closing.h"

#include "cli/folder/traces.h"
#include "cli/salvage/seal.h"
#include "cli/salvage/torn.h"

// The consumer gets the first to finish a leftover, and the second to free the rings of files that
// it has closed.
enum { SETTLING_SECONDS = 1, PAUSE_MICROSECONDS = 500000 };

static bool recover(const char *directory, const GPtrArray *traces, GError **error)
{
    return ldc_torn_recover(directory, traces, (uint64_t)(g_get_monotonic_time() + 1) * 1000,
                            error);
}

bool ldc_close_traces(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) traces = ldc_find_traces(directory, error);
    if (!traces)
        return false;
    bool is_done = recover(directory, traces, error);
    for (guint i = 0; i < traces->len; i++)
        if (!ldc_seal_is_current(traces->pdata[i]))
            is_done &= ldc_seal_write(traces->pdata[i], is_done ? error : NULL);
    return is_done;
}

// The set of unsealed traces that the consumer has begun to write, and has no file open of.
static GHashTable *find_idle(const char *directory, const GPtrArray *traces,
                             const LdcDaemon *daemon)
{
    GHashTable *idle = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < traces->len; i++) {
        g_autofree char *metadata = g_build_filename(traces->pdata[i], "metadata", NULL);
        if (!ldc_seal_exists(traces->pdata[i]) && g_file_test(metadata, G_FILE_TEST_EXISTS))
            g_hash_table_add(idle, g_strdup(traces->pdata[i]));
    }
    g_autoptr(GPtrArray) files = ldc_daemon_open_files(daemon, directory);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *folder = g_path_get_dirname(files->pdata[i]);
        g_hash_table_remove(idle, folder);
    }
    return idle;
}

// What fails here is tried again by ldc_close_traces(), which tells of it.
void ldc_close_ended_traces(const char *directory, const LdcWatchdog *watchdog)
{
    static int64_t due;
    static GHashTable *idle_before;
    if (g_get_monotonic_time() < due)
        return;
    g_autoptr(GPtrArray) traces = ldc_list_process_folders(directory);
    int64_t leftover = ldc_torn_latest_leftover(directory);
    if (leftover && ABS(g_get_real_time() / G_USEC_PER_SEC - leftover) > SETTLING_SECONDS)
        recover(directory, traces, NULL);
    // Where /proc does not show the daemons, no file looks open.
    if (!leftover && watchdog->consumer) {
        g_autoptr(GHashTable) former = idle_before;
        idle_before = find_idle(directory, traces, watchdog->daemon);
        for (guint i = 0; former && i < traces->len; i++)
            if (g_hash_table_contains(former, traces->pdata[i]) &&
                g_hash_table_contains(idle_before, traces->pdata[i]))
                ldc_seal_write(traces->pdata[i], NULL);
    }
    due = g_get_monotonic_time() + PAUSE_MICROSECONDS;
}
