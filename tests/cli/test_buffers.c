// The ring buffers' sizes, on machines larger than the one that runs the tests.

#include "cli/recorder/buffers.h"
#include "tests/unit.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

static uint64_t process_bytes(unsigned processors)
{
    LdcRing ring = ldc_main_ring(processors);
    return ring.sub_buffer_bytes * ring.sub_buffers * processors;
}

static void sizes_are_powers_of_two_that_hold_a_large_event(void **state)
{
    (void)state;
    for (unsigned processors = 1; processors <= 16; processors++) {
        LdcRing ring = ldc_main_ring(processors);
        assert_int_equal(__builtin_popcountll(ring.sub_buffer_bytes), 1);
        assert_int_equal(__builtin_popcountll(ring.sub_buffers), 1);
        assert_true(ring.sub_buffer_bytes >= UINT64_C(128) * KIB);
    }
}

static void a_process_takes_at_most_64_mib(void **state)
{
    (void)state;
    for (unsigned processors = 1; processors <= 16; processors++)
        assert_in_range(process_bytes(processors), UINT64_C(16) * MIB, UINT64_C(64) * MIB);
    assert_in_range(ldc_ring_buffer_count(), 1, 16);
}

static void an_overwriting_ring_takes_over_half_of_its_size_and_no_more(void **state)
{
    (void)state;
    for (unsigned processors = 1; processors <= 256; processors++) {
        for (uint64_t total = ldc_smallest_overwriting_ring() * processors; total >> 36 == 0;
             total *= 3) {
            LdcRing ring = ldc_overwriting_ring(total, processors);
            assert_in_range(ring.sub_buffer_bytes * ring.sub_buffers * processors, total / 2,
                            total);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_powers_of_two_that_hold_a_large_event),
        cmocka_unit_test(a_process_takes_at_most_64_mib),
        cmocka_unit_test(an_overwriting_ring_takes_over_half_of_its_size_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
