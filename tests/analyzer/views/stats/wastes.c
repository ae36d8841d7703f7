// The wastes that depend on times, with times that no real run gives twice.
#include "analyzer/views/stats/stats.h"
#include "tests/analyzer/rules/script.h"
#include "tests/unit.h"

enum { QUEUE = 1, BUFFER, KERNEL, STEPS = 100, MICROSECOND = 1000 };

typedef struct {
    int64_t kernel, host; // how long each works on one step
    bool waits;           // for a value, before the host's work
    bool loses_event;
    int skipped; // steps with no work of the host's, before each that has some
} Loop;

static void feed_times(Script *script, LdcRecordKind kind, uint64_t call, int64_t start,
                       int64_t end)
{
    LdcRecord *record = ldc_record_new(kind);
    record->as.times.call = call;
    record->as.times.begin = record->as.times.start = start;
    record->as.times.end = end;
    record->as.times.duration = (uint64_t)(end - start);
    script_feed(script, record);
}

// Returns when the launch ends on the device.
static int64_t launch(Script *script, int64_t free_at, int64_t duration)
{
    uint64_t call = script->seq[0];
    LdcRecord *record = script_call(LDC_RECORD_LAUNCH, 1);
    record->queue = QUEUE;
    record->as.launch.kernel = KERNEL;
    script_feed(script, record);
    int64_t start = MAX(script->time, free_at);
    feed_times(script, LDC_RECORD_TIMED, call, script->time, script->time + 1);
    feed_times(script, LDC_RECORD_EXECUTED, call, start, start + duration);
    return start + duration;
}

static void read_value(Script *script, int64_t free_at)
{
    uint64_t call = script->seq[0];
    LdcRecord *record = script_call(LDC_RECORD_TRANSFER, 2);
    record->queue = QUEUE;
    record->blocking = true;
    record->as.transfer.kind = LDC_TRANSFER_READ;
    record->as.transfer.source = BUFFER;
    record->as.transfer.target_offset = 0x1000;
    record->as.transfer.size = 4;
    script_feed(script, record);
    int64_t begin = script->time;
    script->time = MAX(begin, free_at);
    feed_times(script, LDC_RECORD_EXECUTED, call, script->time, script->time);
    record = ldc_record_new(LDC_RECORD_RETURNED);
    record->as.outcome.call = call;
    script_feed(script, record);
    feed_times(script, LDC_RECORD_TIMED, call, begin, script->time);
}

// The cost of the waste of that kind, in microseconds; 0 where there is none.
static uint64_t cost_of(const char *kind, Loop loop)
{
    Script script;
    script_open(&script);
    LdcStats *stats = ldc_stats_new(script.model);
    script_queue(&script, QUEUE, true);
    script_memory(&script, BUFFER, 0, (LdcRange){0, 64});
    LdcRecord *kernel = script_object(LDC_RECORD_KERNEL, KERNEL);
    kernel->as.object.name = "k";
    script_feed(&script, kernel);
    feed_times(&script, LDC_RECORD_TIMED, 0, 0, 0); // as the calls that made those would have
    int64_t free_at = 0;
    for (int step = 0; step <= STEPS * (loop.skipped + 1); step++) {
        free_at = launch(&script, free_at, loop.kernel * MICROSECOND);
        if (loop.waits)
            read_value(&script, free_at);
        if (step % (loop.skipped + 1) == 0)
            script.time += loop.host * MICROSECOND;
    }
    script.seq[0] += loop.loses_event;
    script_finish(&script, QUEUE);

    json_object *figures = ldc_stats_to_json(stats, ldc_model_finish(script.model));
    json_object *wastes = json_object_object_get(figures, "wastes"), *waste;
    uint64_t cost = 0;
    for (size_t i = 0; (waste = json_object_array_get_idx(wastes, i)); i++) {
        if (g_str_equal(json_object_get_string(json_object_object_get(waste, "kind")), kind))
            cost += json_object_get_uint64(json_object_object_get(waste, "cost_ns"));
    }
    json_object_put(figures);
    ldc_stats_free(stats);
    script_close(&script);
    return (cost + MICROSECOND / 2) / MICROSECOND;
}

static void only_host_code_that_the_device_does_not_cover_is_idle_time(void **state)
{
    (void)state;
    assert_int_equal(cost_of("idle-device", (Loop){.kernel = 300, .host = 1000}), STEPS * 700);
    assert_int_equal(cost_of("idle-device", (Loop){.kernel = 1000, .host = 300}), 0);
    assert_int_equal(cost_of("idle-device", (Loop){.kernel = 1000, .host = 300, .waits = true}),
                     STEPS * 300);
}

static void a_rare_pause_may_be_the_systems(void **state)
{
    (void)state;
    assert_true(cost_of("idle-device", (Loop){.host = 1000, .skipped = 9}) >=
                STEPS * UINT64_C(999));
    assert_int_equal(cost_of("idle-device", (Loop){.host = 1000, .skipped = 99}), 0);
}

static void a_lost_event_may_have_kept_the_device_busy(void **state)
{
    (void)state;
    assert_int_equal(
        cost_of("idle-device", (Loop){.kernel = 300, .host = 1000, .loses_event = true}), 0);
}

static void a_wait_is_harmless_beside_long_kernels(void **state)
{
    (void)state;
    assert_int_equal(cost_of("wait-for-value", (Loop){.kernel = 100, .host = 20, .waits = true}),
                     STEPS * 20);
    assert_int_equal(cost_of("wait-for-value", (Loop){.kernel = 1000, .host = 20, .waits = true}),
                     0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_host_code_that_the_device_does_not_cover_is_idle_time),
        cmocka_unit_test(a_rare_pause_may_be_the_systems),
        cmocka_unit_test(a_lost_event_may_have_kept_the_device_busy),
        cmocka_unit_test(a_wait_is_harmless_beside_long_kernels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
