// Sets up the session's channels, and waits at the end until they are empty.
#include "cli/recorder/session.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/recorder/buffers.h"
#include "cli/recorder/control.h"
#include "cli/recorder/protocol.h"

enum {
    // A thread that waits for room looks at nothing else, so only this frees it once the consumer
    // is gone.
    BLOCKING_MICROSECONDS = TRACE_BLOCKING_MILLISECONDS * 1000,
    POLL_MICROSECONDS = 2000,
    GRACE_MICROSECONDS = 500000,
    // On a busy machine. It is not endless, as a forked child can keep a dead process's files open.
    GRACE_FOR_THE_DEAD_MICROSECONDS = 4000000,
};

typedef struct {
    const char *name;
    const char *events;
    char *excluded; // or NULL
    LdcRing ring;
    uint64_t file_bytes; // 0 for one file
} Channel;

static LttngDescriptor *describe_session(const LdcDestination *destination)
{
    const char *relay = destination->relay;
    return relay ? lttng_session_descriptor_network_create(LDC_SESSION, relay, NULL)
                 : lttng_session_descriptor_local_create(LDC_SESSION, destination->directory);
}

static bool create_session(const LdcDestination *destination, GError **error)
{
    g_autoptr(LttngDescriptor) descriptor = describe_session(destination);
    if (!descriptor && destination->relay)
        return ldc_fail(error, "LTTng cannot make out the host or the ports of '%s'",
                        destination->relay);
    if (!descriptor)
        return ldc_fail(error, "LTTng does not accept the path '%s'", destination->directory);
    enum lttng_error_code code = lttng_create_session_ext(descriptor);
    return ldc_lttng_succeeded(code == LTTNG_OK ? 0 : -(int)code, "create a session", error);
}

static bool add_channel(LttngHandle *handle, Channel *wanted, GError **error)
{
    g_autoptr(LttngChannel) channel = lttng_channel_create(&handle->domain);
    g_autoptr(LttngEvent) event = lttng_event_create();
    if (!channel || !event)
        return ldc_lttng_succeeded(-LTTNG_ERR_NOMEM, "create a channel", error);

    g_strlcpy(channel->name, wanted->name, sizeof channel->name);
    channel->enabled = 1;
    channel->attr.overwrite = 0;
    channel->attr.subbuf_size = wanted->ring.sub_buffer_bytes;
    channel->attr.num_subbuf = wanted->ring.sub_buffers;
    channel->attr.tracefile_size = wanted->file_bytes;
    lttng_channel_set_blocking_timeout(channel, BLOCKING_MICROSECONDS);
    lttng_channel_set_monitor_timer_interval(channel, 0);

    g_strlcpy(event->name, wanted->events, sizeof event->name);
    event->type = LTTNG_EVENT_TRACEPOINT;
    event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
    event->loglevel = -1;
    return ldc_lttng_succeeded(lttng_enable_channel(handle, channel), "create a channel", error) &&
           ldc_lttng_succeeded(lttng_enable_event_with_exclusions(handle, event, wanted->name, NULL,
                                                                  wanted->excluded ? 1 : 0,
                                                                  &wanted->excluded),
                               "enable the events", error);
}

bool ldc_session_start(const LdcDestination *destination, GError **error)
{
    if (!create_session(destination, error))
        return false;
    // In buffers that processes share, one that dies inside a tracepoint loses the others' events.
    struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_PID};
    g_autoptr(LttngHandle) handle = lttng_create_handle(LDC_SESSION, &domain);
    if (!handle)
        return ldc_lttng_succeeded(-LTTNG_ERR_NOMEM, "create a session", error);

    unsigned rings = ldc_ring_buffer_count();
    Channel events = {"events", "ldchecker:*", LDC_SITE_EVENT, ldc_main_ring(rings), 0};
    Channel sites = {LDC_SITE_CHANNEL, LDC_SITE_EVENT, NULL, ldc_site_ring(), 0};
    if (destination->keep_bytes) {
        events.file_bytes = ldc_rotated_file_bytes(destination->keep_bytes, rings);
        events.ring = ldc_ring_for_files(events.ring, events.file_bytes);
        sites.file_bytes = sites.ring.sub_buffer_bytes;
    }
    return add_channel(handle, &events, error) && add_channel(handle, &sites, error) &&
           ldc_lttng_succeeded(lttng_start_tracing(LDC_SESSION), "start recording", error);
}

// Ends only once the relay has closed every file of the session.
static bool destroy_session(GError **error)
{
    struct lttng_destruction_handle *handle = NULL;
    enum lttng_error_code code = lttng_destroy_session_ext(LDC_SESSION, &handle);
    if (code == LTTNG_OK &&
        (lttng_destruction_handle_wait_for_completion(handle, -1) !=
             LTTNG_DESTRUCTION_HANDLE_STATUS_COMPLETED ||
         lttng_destruction_handle_get_result(handle, &code) != LTTNG_DESTRUCTION_HANDLE_STATUS_OK))
        code = LTTNG_ERR_UNK;
    lttng_destruction_handle_destroy(handle);
    return ldc_lttng_succeeded(code == LTTNG_OK ? 0 : -(int)code, "close the trace at the relay",
                               error);
}

// A process's files lie in a folder NAME-PID-DATE-TIME.
static bool is_of_dead_process(const char *path)
{
    g_autoptr(GRegex) pattern = g_regex_new("-(\\d{1,9})-\\d+-\\d+/[^/]+$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, path, 0, &match))
        return false;
    g_autofree char *pid = g_match_info_fetch(match, 1);
    return kill((pid_t)g_ascii_strtoll(pid, NULL, 10), 0) != 0 && errno == ESRCH;
}

static bool are_files_done(const LdcDaemon *daemon, const char *directory, int64_t waited)
{
    g_autoptr(GPtrArray) files = ldc_daemon_open_files(daemon, directory);
    if (waited <= GRACE_MICROSECONDS)
        return files->len == 0;
    for (guint i = 0; waited <= GRACE_FOR_THE_DEAD_MICROSECONDS && i < files->len; i++)
        if (is_of_dead_process(files->pdata[i]))
            return false;
    return true;
}

// "No data pending" is also the answer while the daemons have yet to notice that a process is gone
// and to flush its buffers. What proves such a process done is that its files are closed. Those of
// a process that lives on stay open, but the stop has flushed them: hence the time limit.
static bool stop(const LdcDaemon *daemon, const LdcDestination *destination, GError **error)
{
    if (!ldc_lttng_succeeded(lttng_stop_tracing_no_wait(LDC_SESSION), "stop recording", error))
        return false;
    for (int64_t last_pending = g_get_monotonic_time();; g_usleep(POLL_MICROSECONDS)) {
        int pending = lttng_data_pending(LDC_SESSION);
        if (!ldc_lttng_succeeded(pending, "write the trace", error))
            return false;
        if (pending)
            last_pending = g_get_monotonic_time();
        else if (destination->relay)
            return destroy_session(error);
        else if (are_files_done(daemon, destination->directory,
                                g_get_monotonic_time() - last_pending))
            return true;
    }
}

bool ldc_session_stop(LdcWatchdog *watchdog, const LdcDestination *destination, GError **error)
{
    LdcBackgroundWatch *watch = ldc_watchdog_start(watchdog);
    bool is_stopped = stop(watchdog->daemon, destination, error);
    return ldc_watchdog_finish(watch, error) && is_stopped;
}

// LTTng tells whether data is pending only of a stopped session. The last pause outlasts the
// metadata's timer.
void ldc_session_flush(struct trace_status *status)
{
    uint32_t asked = trace_status_ask_flush(status);
    for (int64_t waited = 0; status->processes && (int32_t)(status->flushes_done - asked) < 0 &&
                             waited < GRACE_FOR_THE_DEAD_MICROSECONDS;
         waited += POLL_MICROSECONDS)
        g_usleep(POLL_MICROSECONDS);
    g_usleep(GRACE_MICROSECONDS);
}
