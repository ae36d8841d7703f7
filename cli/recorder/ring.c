// Sets up an LTTng snapshot session, and keeps its latest snapshot in the trace folder.
#include "cli/recorder/ring.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/folder/traces.h"
#include "cli/recorder/control.h"
#include "tracepoints/ring.h"

// Readers pass over hidden folders, and so never see two snapshots at once.
#define SAVING ".saving"
#define SAVED "ring"
#define REPLACED ".replaced"

// So about three quarters of one processor's ring, at the least, can be read.
enum { RESTATEMENTS_IN_A_TURN = 4 };

static struct trace_status *status;
static uint64_t sub_buffer_bytes;

bool ldc_ring_start(LdcRing ring, const char *directory, struct trace_status *page, GError **error)
{
    status = page;
    status->restate_interval = ring.sub_buffer_bytes * ring.sub_buffers / RESTATEMENTS_IN_A_TURN;
    sub_buffer_bytes = ring.sub_buffer_bytes;
    g_autofree char *saving = g_build_filename(directory, SAVING, NULL);
    g_autoptr(LttngDescriptor) descriptor =
        lttng_session_descriptor_snapshot_local_create(LDC_SESSION, saving);
    if (!descriptor)
        return ldc_fail(error, "LTTng does not accept the path '%s'", directory);
    enum lttng_error_code code = lttng_create_session_ext(descriptor);
    if (!ldc_lttng_succeeded(code == LTTNG_OK ? 0 : -(int)code, "create a session", error))
        return false;

    // A process's own buffers would vanish at its death, when they are wanted most.
    struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID};
    g_autoptr(LttngHandle) handle = lttng_create_handle(LDC_SESSION, &domain);
    g_autoptr(LttngChannel) channel = lttng_channel_create(&domain);
    g_autoptr(LttngEvent) event = lttng_event_create();
    if (!handle || !channel || !event)
        return ldc_lttng_succeeded(-LTTNG_ERR_NOMEM, "create a channel", error);
    g_strlcpy(channel->name, TRACE_RING_CHANNEL, sizeof channel->name);
    channel->enabled = 1;
    channel->attr.overwrite = 1;
    channel->attr.subbuf_size = ring.sub_buffer_bytes;
    channel->attr.num_subbuf = ring.sub_buffers;
    lttng_channel_set_monitor_timer_interval(channel, 0);
    g_strlcpy(event->name, "ldchecker:*", sizeof event->name);
    event->type = LTTNG_EVENT_TRACEPOINT;
    event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
    event->loglevel = -1;
    return ldc_lttng_succeeded(lttng_enable_channel(handle, channel), "create a channel", error) &&
           ldc_lttng_succeeded(lttng_enable_event(handle, event, channel->name),
                               "enable the events", error) &&
           ldc_lttng_succeeded(lttng_start_tracing(LDC_SESSION), "start recording", error);
}

static bool take_snapshot(const char *saving, GError **error)
{
    // The streams are copied one by one while the program writes on. Up to now, all are whole.
    g_autofree char *now = g_strdup_printf("%" G_GINT64_FORMAT "999\n", g_get_monotonic_time());
    int result = lttng_snapshot_record(LDC_SESSION, NULL, 0);
    // It has closed the open sub-buffers, and so has turned the ring as events would.
    status->ring_written += sub_buffer_bytes;
    if (result != -LTTNG_ERR_SNAPSHOT_NODATA &&
        !ldc_lttng_succeeded(result, "save the ring", error))
        return false;
    if (g_mkdir_with_parents(saving, 0700) != 0)
        return ldc_fail_errno(error, "cannot create '%s'", saving);
    g_autoptr(GPtrArray) traces = ldc_find_traces(saving, error);
    for (guint i = 0; traces && i < traces->len; i++) {
        g_autofree char *path = g_build_filename(traces->pdata[i], TRACE_RING_SAVED_AT, NULL);
        if (!g_file_set_contents_full(path, now, -1, G_FILE_SET_CONTENTS_NONE, 0600, error))
            return false;
    }
    return traces != NULL;
}

bool ldc_ring_save(const char *directory, GError **error)
{
    g_autofree char *saving = g_build_filename(directory, SAVING, NULL);
    g_autofree char *saved = g_build_filename(directory, SAVED, NULL);
    g_autofree char *replaced = g_build_filename(directory, REPLACED, NULL);
    bool is_saved = take_snapshot(saving, error);
    if (is_saved &&
        ((rename(saved, replaced) != 0 && errno != ENOENT) || rename(saving, saved) != 0)) {
        is_saved = ldc_fail_errno(error, "cannot replace '%s'", saved);
        rename(replaced, saved);
    }
    ldc_remove_tree(is_saved ? replaced : saving);
    return is_saved;
}
