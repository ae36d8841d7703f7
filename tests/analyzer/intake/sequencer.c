// Calls wait for their outcomes, and gaps are found.
#include "analyzer/intake/sequencer.h"
#include "tests/unit.h"

static const LdcFunction function = {.name = "call"};

static LdcRecord *push(LdcSequencer *sequencer, LdcRecordKind kind, uint64_t tid, uint64_t seq,
                       uint64_t call)
{
    LdcRecord *record = ldc_record_new(kind);
    record->tid = tid;
    record->seq = seq;
    record->time = (int64_t)ldc_sequencer_seen(sequencer);
    if (kind == LDC_RECORD_CALL)
        record->function = &function;
    else
        record->as.outcome.call = call;
    ldc_sequencer_push(sequencer, record);
    return record;
}

static size_t drain(LdcSequencer *sequencer)
{
    size_t count = 0;
    for (LdcRecord *record; (record = ldc_sequencer_pop(sequencer, false)); count++)
        ldc_record_free(record);
    return count;
}

static int set_up(void **state)
{
    *state = ldc_sequencer_new(true);
    return 0;
}

static int tear_down(void **state)
{
    ldc_sequencer_free(*state);
    return 0;
}

static void a_failure_reaches_its_call_across_other_threads(void **state)
{
    const LdcRecord *call = push(*state, LDC_RECORD_CALL, 1, 0, 0);
    push(*state, LDC_RECORD_CALL, 2, 0, 0);
    push(*state, LDC_RECORD_CALL, 2, 1, 0);
    assert_int_equal(drain(*state), 0);
    const LdcRecord *failure = push(*state, LDC_RECORD_FAILED, 1, 1, 0);
    assert_ptr_equal(call->failure, failure);
    assert_int_equal(drain(*state), 2);
}

static void calls_in_a_callback_leave_the_outer_call_open(void **state)
{
    const LdcRecord *call = push(*state, LDC_RECORD_CALL, 1, 0, 0);
    push(*state, LDC_RECORD_CALLBACK, 1, 1, 0);
    push(*state, LDC_RECORD_CALL, 1, 2, 0);
    push(*state, LDC_RECORD_CALLBACK_END, 1, 3, 0);
    assert_int_equal(drain(*state), 0);
    const LdcRecord *failure = push(*state, LDC_RECORD_FAILED, 1, 4, 0);
    assert_ptr_equal(call->failure, failure);
    assert_int_equal(drain(*state), 5);
}

static void a_gap_puts_the_call_before_it_in_doubt(void **state)
{
    const LdcRecord *before = push(*state, LDC_RECORD_CALL, 1, 0, 0);
    const LdcRecord *after = push(*state, LDC_RECORD_CALL, 1, 4, 0);
    assert_true(before->is_doubtful && after->is_doubtful);
    assert_int_equal(ldc_sequencer_missing(*state), 3);
    // A new thread with the same id.
    assert_false(push(*state, LDC_RECORD_CALL, 1, 0, 0)->is_doubtful);
    assert_int_equal(ldc_sequencer_missing(*state), 3);
}

static void a_quiet_thread_holds_up_only_so_much(void **state)
{
    push(*state, LDC_RECORD_CALL, 1, 0, 0);
    for (uint64_t seq = 0; seq < LDC_MAX_HELD_RECORDS; seq++)
        push(*state, LDC_RECORD_CALL, 2, seq, 0);
    assert_int_equal(drain(*state), LDC_MAX_HELD_RECORDS);
    assert_true(push(*state, LDC_RECORD_FAILED, 1, 1, 0)->is_doubtful);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {TEST(a_failure_reaches_its_call_across_other_threads),
                                       TEST(calls_in_a_callback_leave_the_outer_call_open),
                                       TEST(a_gap_puts_the_call_before_it_in_doubt),
                                       TEST(a_quiet_thread_holds_up_only_so_much)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
