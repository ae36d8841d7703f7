// Watches the daemons and their log. LTTng itself lets a program wait for a consumer that has
// died or cannot write, and still answers that all is well.
#include "cli/recorder/watchdog.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/common/errors.h"

// A process that is dead but not yet reaped has no executable.
static bool is_alive(GPid process)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", process);
    g_autofree char *executable = g_file_read_link(link, NULL);
    return executable != NULL;
}

static bool is_consumer(GPid process)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", process);
    g_autofree char *name = NULL;
    return g_file_get_contents(path, &name, NULL, NULL) && g_str_equal(name, "lttng-consumerd\n");
}

LdcWatchdog ldc_watchdog_new(const LdcDaemon *daemon)
{
    LdcWatchdog watchdog = {.daemon = daemon};
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        GPid process = (GPid)strtol(name, NULL, 10);
        // The consumer's own child bears its name for a moment.
        if (process > 0 && getpgid(process) == daemon->group && is_consumer(process) &&
            is_alive(process) && !watchdog.consumer)
            watchdog.consumer = process;
    }
    return watchdog;
}

// Other errors concern one process, and are no reason to give up the rest.
static bool has_written_all(LdcWatchdog *watchdog, GError **error)
{
    off_t size = lseek(watchdog->daemon->log, 0, SEEK_END);
    if (size == watchdog->log_read)
        return true;
    watchdog->log_read = size;
    g_autofree char *log = ldc_daemon_read_log(watchdog->daemon);
    if (g_regex_match_simple("Too many open files|Control message truncated", log, G_REGEX_RAW, 0))
        return ldc_fail(error, "LTTng ran out of descriptors; run fewer processes at once, or "
                               "raise the hard limit (ulimit -Hn)");
    if (g_regex_match_simple("Cleaning up relayd|(recv|send)msg inet", log, G_REGEX_RAW, 0))
        return ldc_fail(error, "the connection to the relay was lost");
    g_autoptr(GRegex) pattern =
        g_regex_new("(?:Error in write mmap|writing index file).*?: (.*?)(?: \\(in |$)",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, log, 0, &match))
        return true;
    g_autofree char *reason = g_match_info_fetch(match, 1);
    return ldc_fail(error, "LTTng could not write the trace: %s", reason);
}

bool ldc_watchdog_finds_all_well(LdcWatchdog *watchdog, GError **error)
{
    if (watchdog->daemon->status->halt == TRACE_HALT_STALLED)
        return ldc_fail(error, "LTTng took no events for %d s, so the program went on unrecorded",
                        TRACE_BLOCKING_MILLISECONDS / 1000);
    if (!has_written_all(watchdog, error))
        return false;
    // Where /proc does not show the daemons, there is only their log to go by.
    if (!watchdog->consumer)
        return true;
    // The consumer follows its daemon, so it is looked at first and blamed last.
    bool has_consumer = is_alive(watchdog->consumer);
    if (!is_alive(watchdog->daemon->group))
        return ldc_fail(error, "LTTng's session daemon died");
    return has_consumer || ldc_fail(error, "LTTng's consumer daemon died");
}

struct LdcBackgroundWatch {
    LdcWatchdog *watchdog;
    GThread *thread;
    GAsyncQueue *finished; // gets one item
    GError *trouble;
};

// A consumer that loses its relay can deadlock: the thread that deletes the metadata's stream waits
// for the timer's thread, which waits for a lock that the first one holds.
static void *watch_until_finished(void *data)
{
    LdcBackgroundWatch *watch = data;
    for (bool is_finished = false; ldc_watchdog_finds_all_well(watch->watchdog, &watch->trouble);
         is_finished =
             g_async_queue_timeout_pop(watch->finished, UINT64_C(1000) * LDC_WATCHDOG_MILLISECONDS))
        if (is_finished)
            return NULL;
    ldc_daemon_kill(watch->watchdog->daemon);
    return NULL;
}

LdcBackgroundWatch *ldc_watchdog_start(LdcWatchdog *watchdog)
{
    LdcBackgroundWatch *watch = g_new0(LdcBackgroundWatch, 1);
    watch->watchdog = watchdog;
    watch->finished = g_async_queue_new();
    watch->thread = g_thread_new("watchdog", watch_until_finished, watch);
    return watch;
}

bool ldc_watchdog_finish(LdcBackgroundWatch *watch, GError **error)
{
    g_async_queue_push(watch->finished, watch);
    g_thread_join(watch->thread);
    g_async_queue_unref(watch->finished);
    GError *trouble = watch->trouble;
    g_free(watch);
    if (!trouble)
        return true;
    g_clear_error(error);
    g_propagate_error(error, trouble);
    return false;
}
