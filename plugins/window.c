// Reads the packets' headers itself: Babeltrace2 neither looks ahead nor shows their numbers.
#include "plugins/window.h"

#include "plugins/kept.h"
#include "tracepoints/packet.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

struct LdcWindow {
    uint64_t begin, end; // on the trace's clock; `begin` is 0 if nothing was overwritten
    GHashTable *described, *undescribed; // process ids
    bool has_restatement;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static bool is_ring_stream(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_prefix(name, TRACE_RING_CHANNEL "_") &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

// A writer can overtake the saving, so packets may be missing after the first as well.
static uint64_t whole_since(const char *path)
{
    g_autoptr(FILE) file = fopen(path, "rbe");
    uint64_t since = 0, expected = 0;
    LdcPacketHeader header;
    while (file && fread(&header, sizeof header, 1, file) == 1 &&
           header.packet_bits / 8 >= sizeof header) {
        if (header.number == expected || !expected || !ldc_packet_is_empty(&header)) {
            since = header.number == expected ? since : header.begin;
            expected = header.number + 1;
        }
        if (fseeko(file, (off_t)(header.packet_bits / 8 - sizeof header), SEEK_CUR) != 0)
            break;
    }
    return since;
}

static uint64_t ring_whole_since(const char *trace)
{
    uint64_t latest = 0;
    g_autoptr(GDir) entries = g_dir_open(trace, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(trace, entry, NULL);
        uint64_t since = is_ring_stream(path) ? whole_since(path) : 0;
        latest = MAX(latest, since);
    }
    return latest;
}

LdcWindow *ldc_window_new(const bt_stream *stream)
{
    // The CTF source names a stream after its file.
    const char *name = bt_stream_get_name(stream);
    g_autofree char *file = name ? realpath(name, NULL) : NULL;
    if (!file)
        return NULL;
    g_autofree char *trace = g_path_get_dirname(file);
    uint64_t deleted = ldc_kept_since(trace);
    if (!deleted && !is_ring_stream(name))
        return NULL;
    uint64_t saved_at = ldc_time_in_file(trace, TRACE_RING_SAVED_AT);
    LdcWindow *window = g_new(LdcWindow, 1);
    *window = (LdcWindow){.begin = deleted ? deleted + 1 : ring_whole_since(trace),
                          .end = saved_at ? saved_at : UINT64_MAX,
                          .described = g_hash_table_new(NULL, NULL),
                          .undescribed = g_hash_table_new(NULL, NULL)};
    return window;
}

void ldc_window_free(LdcWindow *window)
{
    if (!window)
        return;
    g_hash_table_unref(window->described);
    g_hash_table_unref(window->undescribed);
    g_free(window);
}

bool ldc_window_spans(const LdcWindow *window, const bt_clock_snapshot *time)
{
    uint64_t value = bt_clock_snapshot_get_value(time);
    return value >= window->begin && value <= window->end;
}

bool ldc_window_admits(LdcWindow *window, const LdcRecord *record)
{
    void *process = GSIZE_TO_POINTER(record->pid);
    if (!window->begin || g_hash_table_contains(window->described, process))
        return true;
    if (record->kind != LDC_RECORD_PROCESS) {
        g_hash_table_add(window->undescribed, process);
        return false;
    }
    g_hash_table_remove(window->undescribed, process);
    g_hash_table_add(window->described, process);
    window->has_restatement |= record->as.process.restated != 0;
    return true;
}

bool ldc_window_hides_a_process(const LdcWindow *window)
{
    return window->begin && (!window->has_restatement || g_hash_table_size(window->undescribed));
}
