// Sets up the session's channels, and waits at the end until they are empty.
#include "cli/recorder/session.h"

#include <lttng/lttng.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/recorder/buffers.h"
#include "cli/recorder/protocol.h"

#define SESSION "ldchecker"

enum {
    // A thread that waits for room looks at nothing else, so only this frees it once the consumer
    // is gone.
    BLOCKING_MICROSECONDS = 5000000,
    METADATA_MICROSECONDS = 200000,
    POLL_MICROSECONDS = 2000,
    GRACE_MICROSECONDS = 500000,
};

typedef struct lttng_channel LttngChannel;
typedef struct lttng_event LttngEvent;
typedef struct lttng_handle LttngHandle;
typedef struct lttng_session_descriptor LttngDescriptor;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LttngChannel, lttng_channel_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LttngEvent, lttng_event_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LttngHandle, lttng_destroy_handle)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LttngDescriptor, lttng_session_descriptor_destroy)

typedef struct {
    const char *name;
    const char *events;
    char *excluded; // or NULL
    LdcRing ring;
} Channel;

static bool succeeded(int result, const char *action, GError **error)
{
    return result >= 0 || ldc_fail(error, "LTTng could not %s: %s", action, lttng_strerror(result));
}

static bool create_session(const char *directory, GError **error)
{
    g_autoptr(LttngDescriptor) descriptor =
        lttng_session_descriptor_local_create(SESSION, directory);
    if (!descriptor)
        return ldc_fail(error, "LTTng does not accept the path '%s'", directory);
    enum lttng_error_code code = lttng_create_session_ext(descriptor);
    return succeeded(code == LTTNG_OK ? 0 : -(int)code, "create a session", error);
}

static bool add_channel(LttngHandle *handle, Channel *wanted, GError **error)
{
    g_autoptr(LttngChannel) channel = lttng_channel_create(&handle->domain);
    g_autoptr(LttngEvent) event = lttng_event_create();
    if (!channel || !event)
        return succeeded(-LTTNG_ERR_NOMEM, "create a channel", error);

    g_strlcpy(channel->name, wanted->name, sizeof channel->name);
    channel->attr.overwrite = 0;
    channel->attr.subbuf_size = wanted->ring.sub_buffer_bytes;
    channel->attr.num_subbuf = wanted->ring.sub_buffers;
    lttng_channel_set_blocking_timeout(channel, BLOCKING_MICROSECONDS);
    lttng_channel_set_monitor_timer_interval(channel, 0);

    g_strlcpy(event->name, wanted->events, sizeof event->name);
    event->type = LTTNG_EVENT_TRACEPOINT;
    event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
    event->loglevel = -1;
    return succeeded(lttng_enable_channel(handle, channel), "create a channel", error) &&
           succeeded(lttng_enable_event_with_exclusions(handle, event, wanted->name, NULL,
                                                        wanted->excluded ? 1 : 0,
                                                        &wanted->excluded),
                     "enable the events", error);
}

// Else the metadata is written last, and after a fault no event could be read.
static bool write_metadata_early(LttngHandle *handle, GError **error)
{
    g_autoptr(LttngChannel) channel = lttng_channel_create(&handle->domain);
    if (!channel)
        return succeeded(-LTTNG_ERR_NOMEM, "create a channel", error);
    g_strlcpy(channel->name, "metadata", sizeof channel->name);
    channel->attr.overwrite = 0;
    channel->attr.subbuf_size = (uint64_t)sysconf(_SC_PAGESIZE);
    channel->attr.num_subbuf = 2;
    channel->attr.switch_timer_interval = METADATA_MICROSECONDS;
    return succeeded(lttng_enable_channel(handle, channel), "create a channel", error);
}

bool ldc_session_start(const char *directory, GError **error)
{
    if (!create_session(directory, error))
        return false;
    // In buffers that processes share, one that dies inside a tracepoint loses the others' events.
    struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_PID};
    g_autoptr(LttngHandle) handle = lttng_create_handle(SESSION, &domain);
    if (!handle)
        return succeeded(-LTTNG_ERR_NOMEM, "create a session", error);

    Channel channels[] = {
        {"events", "ldchecker:*", LDC_SITE_EVENT, ldc_main_ring((unsigned)get_nprocs_conf())},
        {LDC_SITE_CHANNEL, LDC_SITE_EVENT, NULL, ldc_site_ring()},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(channels); i++)
        if (!add_channel(handle, &channels[i], error))
            return false;
    return write_metadata_early(handle, error) &&
           succeeded(lttng_start_tracing(SESSION), "start recording", error);
}

// "No data pending" is also the answer while the daemons have yet to notice that a process is gone
// and to flush its buffers. What proves such a process done is that its files are closed. Those of
// a process that lives on stay open, but the stop has flushed them: hence the time limit.
bool ldc_session_stop(LdcWatchdog *watchdog, const char *directory, GError **error)
{
    if (!succeeded(lttng_stop_tracing_no_wait(SESSION), "stop recording", error))
        return false;
    for (int64_t last_pending = g_get_monotonic_time();; g_usleep(POLL_MICROSECONDS)) {
        int pending = lttng_data_pending(SESSION);
        if (!ldc_watchdog_finds_all_well(watchdog, error) ||
            !succeeded(pending, "write the trace", error))
            return false;
        if (pending)
            last_pending = g_get_monotonic_time();
        else if (!ldc_daemon_writes_under(watchdog->daemon, directory) ||
                 g_get_monotonic_time() - last_pending > GRACE_MICROSECONDS)
            return true;
    }
}
