// Reads the streams of call sites alone, so that the cost does not depend on the trace's length.
#include "cli/reader/sites.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/symbols/symbols.h"
#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/folder/traces.h"
#include "cli/reader/graph.h"
#include "cli/recorder/protocol.h"
#include "cli/salvage/seal.h"
#include "cli/salvage/torn.h"
#include "tracepoints/ring.h"

// NULL unless the payload has such a field, of that type.
static const bt_field *field_of(const bt_field *payload, const char *name, bt_field_class_type type)
{
    const bt_field *field =
        payload ? bt_field_structure_borrow_member_field_by_name_const(payload, name) : NULL;
    return field && bt_field_get_class_type(field) == type ? field : NULL;
}

// Babeltrace2 leaves an earlier event's text in a string that is empty.
static const char *text_of(const bt_field *field)
{
    return bt_field_string_get_length(field) ? bt_field_string_get_value(field) : "";
}

static void resolve(LdcSymbols *symbols, const bt_event *event)
{
    const bt_field *payload = bt_event_borrow_payload_field_const(event);
    const bt_field *module = field_of(payload, "module", BT_FIELD_CLASS_TYPE_STRING);
    const bt_field *build_id = field_of(payload, "build_id", BT_FIELD_CLASS_TYPE_STRING);
    const bt_field *offset = field_of(payload, "offset", BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER);
    if (module && build_id && offset)
        ldc_symbols_resolve(symbols,
                            &(LdcAddress){.module = text_of(module),
                                          .build_id = text_of(build_id),
                                          .offset = bt_field_integer_unsigned_get_value(offset)});
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
                                                                  void *symbols)
{
    bt_message_array_const messages;
    uint64_t count;
    bt_message_iterator_next_status status = bt_message_iterator_next(iterator, &messages, &count);
    for (uint64_t i = 0; status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK && i < count; i++) {
        if (bt_message_get_type(messages[i]) == BT_MESSAGE_TYPE_EVENT)
            resolve(symbols, bt_message_event_borrow_event_const(messages[i]));
        bt_message_put_ref(messages[i]);
    }
    // Babeltrace gives statuses of the same name the same value.
    return (bt_graph_simple_sink_component_consume_func_status)status;
}

// The CTF source takes whole folders only, so it gets one with links to just the wanted files.
// A ring has its sites among its other events.
static bool link_site_streams(const char *trace, const char *view, GError **error)
{
    if (mkdir(view, 0700) != 0)
        return ldc_fail_errno(error, "cannot create '%s'", view);
    g_autoptr(GDir) entries = g_dir_open(trace, 0, error);
    if (!entries)
        return false;
    for (const char *name; (name = g_dir_read_name(entries));) {
        if (!g_str_equal(name, "metadata") && !g_str_has_prefix(name, LDC_SITE_CHANNEL "_") &&
            !g_str_has_prefix(name, TRACE_RING_CHANNEL "_") &&
            !g_str_has_prefix(name, LDC_RECOVERED_PREFIX))
            continue;
        g_autofree char *target = g_build_filename(trace, name, NULL);
        g_autofree char *link = ldc_link_into(view, target, error);
        if (!link)
            return false;
    }
    return true;
}

// Babeltrace 2.1 aborts where a fault has left the metadata empty.
static bool has_metadata(const char *trace, GError **error)
{
    g_auto(LdcTraceFile) file = ldc_trace_file_open(trace, "metadata", NULL);
    return file.size > 0 || ldc_fail(error, "'%s' has no metadata", trace);
}

// The view lies inside the trace, where no search for traces looks if it is ever left behind.
static bool read_sites(const char *trace, LdcSymbols *symbols, GError **error)
{
    g_autofree char *view = g_build_filename(trace, ".sites", NULL);
    ldc_remove_tree(view);
    bool read = link_site_streams(trace, view, error) &&
                (ldc_trace_is_blank(view) ||
                 (has_metadata(trace, error) && ldc_graph_read(view, consume, symbols, error)));
    ldc_remove_tree(view);
    return read;
}

static bool store(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) traces = ldc_find_traces(directory, error);
    if (!traces || traces->len == 0)
        return traces != NULL;
    g_autoptr(LdcSymbols) symbols = ldc_symbols_new();
    ldc_symbols_trust_unidentified(symbols);
    // One damaged process must not cost the others their lines; the first error is told.
    bool whole = true;
    for (guint i = 0; i < traces->len; i++)
        whole &= read_sites(traces->pdata[i], symbols, whole ? error : NULL);
    return ldc_symbols_save(symbols, directory, whole ? error : NULL) && whole;
}

// A snapshot may come just as the recording ends. The folder's own lock tells of the recorder.
bool ldc_sites_store(const char *directory, GError **error)
{
    g_autofree char *traces = g_build_filename(directory, "ust", NULL);
    int lock = open(traces, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    bool is_stored = store(directory, error);
    close(lock);
    return is_stored;
}
