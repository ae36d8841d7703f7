// What is missing from a trace, or cannot be followed, causes no finding.
#include "analyzer/rules/pending.h"
#include "tests/analyzer/rules/script.h"
#include "tests/unit.h"

enum { FIRST_QUEUE = 1, SECOND_QUEUE, BUFFER };

static void fill(Script *script, uint64_t queue, LdcRange range)
{
    LdcRecord *record = script_call(LDC_RECORD_TRANSFER, queue);
    record->queue = queue;
    record->as.transfer.kind = LDC_TRANSFER_FILL;
    record->as.transfer.target = BUFFER;
    record->as.transfer.target_offset = range.begin;
    record->as.transfer.size = range.end - range.begin;
    script_feed(script, record);
}

static void release(Script *script)
{
    LdcRecord *record = script_call(LDC_RECORD_RELEASE, 0);
    record->as.reference.handle = BUFFER;
    script_feed(script, record);
}

static int set_up(void **state)
{
    Script *script = *state = g_new(Script, 1);
    script_open(script);
    script_queue(script, FIRST_QUEUE, true);
    script_queue(script, SECOND_QUEUE, true);
    script_memory(script, BUFFER, 0, (LdcRange){0, 1 << 20});
    fill(script, FIRST_QUEUE, (LdcRange){0, 4});
    return 0;
}

static int tear_down(void **state)
{
    script_close(*state);
    g_free(*state);
    return 0;
}

// Unless something is missing just before, this is a race and a double release.
static const LdcTotals *misbehave(Script *script, size_t races, size_t double_releases)
{
    fill(script, SECOND_QUEUE, (LdcRange){0, 4});
    release(script);
    release(script);
    const LdcTotals *totals = ldc_model_finish(script->model);
    assert_int_equal(script_count(script, &ldc_rule_race), races);
    assert_int_equal(script_count(script, &ldc_rule_double_release), double_releases);
    return totals;
}

static void a_whole_trace_has_the_findings(void **state)
{
    assert_false(misbehave(*state, 1, 1)->has_losses);
}

static void a_gap_in_the_thread(void **state)
{
    ((Script *)*state)->seq[0] += 2;
    assert_int_equal(misbehave(*state, 0, 0)->lost_events, 2);
}

static void events_that_the_tracer_discarded(void **state)
{
    Script *script = *state;
    LdcRecord *record = ldc_record_new(LDC_RECORD_DISCARDED);
    record->as.discarded.count = 5;
    record->as.discarded.until = script->time + 1;
    ldc_model_feed(script->model, record);
    assert_int_equal(misbehave(script, 0, 0)->lost_events, 5);
}

static void a_gap_that_another_thread_shows_later(void **state)
{
    Script *script = *state;
    script->thread = 1;
    script_finish(script, SECOND_QUEUE);
    script->thread = 0;
    fill(script, SECOND_QUEUE, (LdcRange){0, 4});
    script_finish(script, SECOND_QUEUE);
    assert_int_equal(script_count(script, &ldc_rule_race), 1);
    script->thread = 1;
    script->seq[1] += 2; // a clFinish of the first queue, say
    script_finish(script, SECOND_QUEUE);
    misbehave(script, 0, 0);
}

static void an_extension_call_may_have_waited(void **state)
{
    LdcRecord *record = script_call(LDC_RECORD_EXTENSION, 0);
    record->as.call.name = "clEnqueueMemcpyINTEL";
    script_feed(*state, record);
    script_return(*state, 0);
    assert_int_equal(misbehave(*state, 0, 1)->extension_calls, 1);
}

static void forgotten_accesses_are_counted(void **state)
{
    Script *script = *state;
    for (uint64_t i = 1; i <= LDC_MAX_PENDING; i++)
        fill(script, FIRST_QUEUE, (LdcRange){8 * i, 8 * i + 4});
    misbehave(script, 0, 1);
    assert_int_equal(script->report->uncompared, 1);
}

static void add_image(Script *script, uint64_t handle, uint64_t channel_order)
{
    LdcRecord *record = script_object(LDC_RECORD_MEMORY, handle);
    record->as.object.kind = LDC_MEMORY_IMAGE;
    record->as.object.number = 1;
    record->as.object.size = 64;
    record->as.object.flags = LDC_MEMORY_HOST_NO_ACCESS;
    record->as.object.image = script_words(record, (uint64_t[]){8, 8, 1, 1, channel_order}, 5);
    script_feed(script, record);
}

// Two queues upload to two views of one image.
static void upload_to_views(Script *script, uint64_t channel_order, size_t findings)
{
    enum { WHOLE = 10, ORDER_R = 0x10b0 };
    add_image(script, WHOLE, channel_order);
    for (uint64_t queue = FIRST_QUEUE; queue <= SECOND_QUEUE; queue++) {
        add_image(script, WHOLE + queue, ORDER_R);
        LdcRecord *record = script_call(LDC_RECORD_TRANSFER, 0);
        record->queue = queue;
        record->as.transfer.kind = LDC_TRANSFER_WRITE;
        record->as.transfer.source_offset = 4096;
        record->as.transfer.target = WHOLE + queue;
        record->as.transfer.shape = script_words(record, (uint64_t[]){8, 8, 1}, 3);
        script_feed(script, record);
    }
    ldc_model_finish(script->model);
    assert_int_equal(script_count(script, &ldc_rule_race), findings);
    assert_int_equal(script_count(script, &ldc_rule_host_access_violation), findings);
}

static void views_of_a_plain_image_share_its_bytes(void **state)
{
    upload_to_views(*state, 0x10b0, 1);
}

static void the_planes_of_an_nv12_image_do_not(void **state)
{
    upload_to_views(*state, 0x410e, 0);
}

static void a_test_may_have_ended_among_lost_events(void **state)
{
    Script *script = *state;
    LdcRecord *record = ldc_record_new(LDC_RECORD_SCOPE);
    record->as.scope.kind = LDC_SCOPE_TEST;
    record->as.scope.name = "innocent";
    script_feed(script, record);
    fill(script, SECOND_QUEUE, (LdcRange){0, 4});
    script_return(script, 0);
    script->seq[script->thread]++;
    script_memory(script, BUFFER, 1, (LdcRange){0, 4});
    release(script);
    release(script);
    ldc_model_finish(script->model);
    assert_int_equal(script_count(script, &ldc_rule_race), 1);
    assert_int_equal(script_count(script, &ldc_rule_double_release), 1);
    for (guint i = 0; i < script->report->findings->len; i++) {
        const LdcFinding *finding = script->report->findings->pdata[i];
        assert_int_equal(finding->scope.test,
                         finding->rule == &ldc_rule_race ? g_quark_from_string("innocent") : 0);
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_whole_trace_has_the_findings),          TEST(a_gap_in_the_thread),
        TEST(events_that_the_tracer_discarded),        TEST(a_gap_that_another_thread_shows_later),
        TEST(an_extension_call_may_have_waited),       TEST(forgotten_accesses_are_counted),
        TEST(a_test_may_have_ended_among_lost_events), TEST(views_of_a_plain_image_share_its_bytes),
        TEST(the_planes_of_an_nv12_image_do_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
