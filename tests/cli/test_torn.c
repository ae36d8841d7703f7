// Searching a torn sub-buffer finds the events of real packets, packed or aligned.
#include "cli/common/files.h"
#include "cli/folder/traces.h"
#include "cli/salvage/leftover.h"
#include "cli/salvage/stream.h"
#include "cli/salvage/torn.h"
#include "tests/unit.h"

#include <unistd.h>

enum { TORN_BYTES = 11 }; // fewer than any event has

// The id, the time and the payload's size of each event in a stream's file, as text.
static char *list_events(const LdcMetadata *metadata, const char *trace, const char *name)
{
    GString *list = g_string_new(NULL);
    g_auto(LdcTraceFile) file = ldc_trace_file_open(trace, name, NULL);
    g_auto(LdcStream) stream = ldc_stream_scan(metadata, &file);
    assert_false(stream.is_damaged);
    for (guint i = 0; i < stream.packets->len; i++) {
        const LdcPacket *packet = &g_array_index(stream.packets, LdcPacket, i);
        assert_int_equal(packet->header.discarded_events, 0);
        LdcEventExtent event = {.end = sizeof packet->header, .time = packet->header.begin};
        while (ldc_layouts_measure(&metadata->layouts, packet->header.stream_class,
                                   file.bytes + packet->offset, event.end,
                                   packet->header.content_bits / 8, event.time, &event))
            g_string_append_printf(list, "%u at %" G_GUINT64_FORMAT ": %zu\n", event.id, event.time,
                                   event.end - event.payload);
    }
    return g_string_free(list, false);
}

// Replaces a stream of one packet by a leftover, in which no event is known to be whole and the
// last slot is torn. Returns the name of the file that recovery is to write.
static char *tear(const char *folder, const char *trace, const char *name)
{
    g_auto(LdcTraceFile) file = ldc_trace_file_open(trace, name, NULL);
    const LdcPacketHeader *header = (const LdcPacketHeader *)file.bytes;
    size_t size = header->content_bits / 8;
    LdcLeftover leftover = {header->number, size + TORN_BYTES, sizeof *header, TORN_BYTES};
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_byte_array_append(bytes, file.bytes, sizeof *header);
    g_byte_array_append(bytes, (const uint8_t *)&leftover, sizeof leftover);
    g_byte_array_append(bytes, file.bytes, (guint)size);
    g_byte_array_append(bytes, (const uint8_t[TORN_BYTES]){0}, TORN_BYTES);
    g_autofree char *path = g_build_filename(folder, LDC_LEFTOVER_PREFIX "0", NULL);
    assert_true(g_file_set_contents(path, (const char *)bytes->data, bytes->len, NULL));
    g_autofree char *original = g_build_filename(trace, name, NULL);
    assert_int_equal(unlink(original), 0);
    return g_strdup_printf(LDC_RECOVERED_PREFIX "%u_%u", header->stream_class, header->processor);
}

static void recover_each_stream(const char *writer, bool is_aligned)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    const char *unpack[] = {"tar", "-xf", ARCHIVE, writer, NULL};
    assert_true(g_spawn_sync(folder, (char **)unpack, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                             NULL, NULL, NULL));
    g_autoptr(GPtrArray) traces = ldc_find_traces(folder, NULL);
    assert_int_equal(traces->len, 1);
    const char *trace = traces->pdata[0];
    g_auto(LdcTraceFile) file = ldc_trace_file_open(trace, "metadata", NULL);
    g_auto(LdcMetadata) metadata = ldc_metadata_read(&file);
    assert_true(metadata.is_understood && metadata.layouts.is_aligned == is_aligned);

    size_t listed = 0;
    g_autoptr(GPtrArray) names = ldc_stream_names(trace);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *before = list_events(&metadata, trace, names->pdata[i]);
        g_autofree char *recovered = tear(folder, trace, names->pdata[i]);
        assert_true(ldc_torn_recover(folder, traces, UINT64_MAX, NULL));
        g_autofree char *after = list_events(&metadata, trace, recovered);
        assert_string_equal(after, before);
        listed += strlen(before);
    }
    assert_true(listed > 1000);
    ldc_remove_tree(folder);
}

static void packed_events_are_found(void **state)
{
    (void)state;
    recover_each_stream("lttng-2.16", false);
}

static void aligned_events_are_found(void **state)
{
    (void)state;
    recover_each_stream("aligned", true);
}

static void a_layout_has_a_limited_number_of_sequences(void **state)
{
    (void)state;
    LdcLayouts layouts = ldc_layouts_new();
    LdcEventLayout *layout = ldc_layouts_add(&layouts, 0, 0);
    unsigned taken = 0;
    while (taken < 1000 &&
           ldc_event_layout_append(layout, (LdcEventMember){LDC_MEMBER_SEQUENCE, 1, 1}))
        taken++;
    assert_in_range(taken, 32, 128);
    ldc_layouts_clear(&layouts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_events_are_found), cmocka_unit_test(aligned_events_are_found),
        cmocka_unit_test(a_layout_has_a_limited_number_of_sequences)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
