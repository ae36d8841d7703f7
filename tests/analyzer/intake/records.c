// Records that one thread makes and another frees, as the decoder and the model do.
#include "analyzer/intake/records.h"
#include "tests/unit.h"

#include <glib.h>

enum { ROUNDS = 5, RECORDS = 1000 };

static void *free_all(void *data)
{
    LdcRecord **records = data;
    for (size_t i = 0; i < RECORDS; i++)
        ldc_record_free(records[i]);
    return NULL;
}

static LdcRecord *filled_record(uint64_t number)
{
    LdcRecord *record = ldc_record_new(LDC_RECORD_WAIT);
    assert_int_equal(record->waits.count, 0);
    size_t count = 1 + number % 40;
    uint64_t *items = ldc_record_allocate(record, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = number;
    record->waits = (LdcWords){items, count};
    return record;
}

static void live_records_share_no_memory(void **state)
{
    (void)state;
    for (size_t round = 0; round < ROUNDS; round++) {
        LdcRecord *records[RECORDS];
        for (size_t i = 0; i < RECORDS; i++)
            records[i] = filled_record(i);
        for (size_t i = 0; i < RECORDS; i++) {
            assert_int_equal(records[i]->waits.count, 1 + i % 40);
            assert_int_equal(records[i]->waits.items[i % 40], i);
        }
        g_thread_join(g_thread_new("free", free_all, records));
    }
}

static void the_size_counts_a_large_payload_while_it_is_owned(void **state)
{
    (void)state;
    LdcRecord *record = ldc_record_new(LDC_RECORD_CONTENTS);
    size_t bare = ldc_record_size(record);
    ldc_record_allocate(record, 5000);
    assert_int_equal(ldc_record_size(record), bare + 5000);
    ldc_record_free(record);
    record = ldc_record_new(LDC_RECORD_CONTENTS);
    assert_int_equal(ldc_record_size(record), bare);
    ldc_record_free(record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_records_share_no_memory),
        cmocka_unit_test(the_size_counts_a_large_payload_while_it_is_owned)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
