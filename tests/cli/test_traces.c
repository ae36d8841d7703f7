// Which streams of a trace need not be read.
#include "cli/common/files.h"
#include "cli/folder/traces.h"
#include "tests/unit.h"
#include "tracepoints/packet.h"

enum { EMPTY_BITS = 8 * sizeof(LdcPacketHeader) };

static void write_packet(const char *trace, const char *name, uint64_t stream, uint64_t event_bytes,
                         uint64_t discarded)
{
    struct {
        LdcPacketHeader header;
        char events[16];
    } packet = {.header = {.stream_class = 1,
                           .stream = stream,
                           .content_bits = EMPTY_BITS + 8 * event_bytes,
                           .packet_bits = 8 * sizeof packet,
                           .discarded_events = discarded}};
    g_autofree char *path = g_build_filename(trace, name, NULL);
    assert_true(g_file_set_contents(path, (const char *)&packet, sizeof packet, NULL));
}

static void a_stream_is_idle_if_no_file_of_it_has_an_event_or_a_loss(void **state)
{
    (void)state;
    g_autofree char *trace = g_dir_make_tmp(NULL, NULL);
    assert_false(ldc_trace_is_blank(trace));
    write_packet(trace, "empty", 0, 0, 0);
    assert_true(ldc_trace_is_blank(trace));
    write_packet(trace, "busy", 1, 8, 0);
    write_packet(trace, "lossy", 2, 0, 1);
    write_packet(trace, "split_0", 3, 0, 0);
    write_packet(trace, "split_1", 3, 8, 0);
    write_packet(trace, "split_2", 3, 0, 0);
    assert_false(ldc_trace_is_blank(trace));
    g_autoptr(GHashTable) idle = ldc_trace_idle_streams(trace);
    assert_int_equal(g_hash_table_size(idle), 1);
    assert_true(g_hash_table_contains(idle, "| 1 | 0"));
    ldc_remove_tree(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_is_idle_if_no_file_of_it_has_an_event_or_a_loss)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
