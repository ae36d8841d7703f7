// CUDA's libraries, whose kernels take their memory in ways that the trace does not show.
#include "tests/analyzer/rules/script.h"
#include "tests/unit.h"
#include "tracepoints/format.h"

enum { IN_LIBRARY = SCRIPT_SITES, BLOCK = 2 << 20 };

static void call(Script *script, LdcRecordKind kind)
{
    LdcRecord *record = script_call(kind, IN_LIBRARY);
    record->function = ldc_find_function("cudaCall");
    script_feed(script, record);
}

// The process allocates `blocks`, each with a launch if `has_launches`, and then makes more calls.
static LdcSeverity level_of_leak(uint64_t blocks, bool has_launches, size_t later_calls)
{
    Script script;
    script_open(&script);
    LdcRecord *record = ldc_record_new(LDC_RECORD_SITE);
    record->as.module_site.address = IN_LIBRARY;
    record->as.module_site.module = "/opt/libpool.so";
    record->as.module_site.build_id = "";
    script_feed(&script, record);
    for (uint64_t i = 1; i <= blocks; i++) {
        call(&script, LDC_RECORD_CALL);
        record = script_object(LDC_RECORD_MEMORY, i * BLOCK);
        record->site = IN_LIBRARY;
        record->as.object.kind = LDC_MEMORY_SVM;
        record->as.object.flags = TRACE_MEMORY_DEVICE;
        record->as.object.number = i;
        record->as.object.size = BLOCK;
        script_feed(&script, record);
        if (has_launches)
            call(&script, LDC_RECORD_LAUNCH);
    }
    while (later_calls--)
        call(&script, LDC_RECORD_CALL);
    script_feed(&script, ldc_record_new(LDC_RECORD_END));
    ldc_model_finish(script.model);
    assert_int_equal(script_count(&script, &ldc_rule_leak), 1);
    const LdcFinding *leak = script.report->findings->pdata[0];
    assert_ptr_equal(leak->rule, &ldc_rule_leak);
    LdcSeverity level = leak->severity;
    script_close(&script);
    return level;
}

static void a_pool_that_stops_growing_is_a_note(void **state)
{
    (void)state;
    assert_int_equal(level_of_leak(30, true, 0), LDC_NOTE);
    assert_int_equal(level_of_leak(500, true, 1000), LDC_NOTE);
}

static void memory_that_is_forgotten_or_never_stops_growing_is_a_warning(void **state)
{
    (void)state;
    assert_int_equal(level_of_leak(30, false, 1000), LDC_WARNING);
    assert_int_equal(level_of_leak(50, true, 0), LDC_WARNING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pool_that_stops_growing_is_a_note),
        cmocka_unit_test(memory_that_is_forgotten_or_never_stops_growing_is_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
