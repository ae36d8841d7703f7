// Failures that PoCL does not give: other compilers' logs, a GPU's limits, and damaged records.
#include "analyzer/apis/opencl/failures.h"
#include "analyzer/apis/opencl/functions.h"
#include "tests/analyzer/rules/script.h"
#include "tests/unit.h"
#include "tracepoints/opencl_functions.h"

#include <string.h>

enum { DEVICE = 1, QUEUE, BUFFER, PART };

static void open_with_objects(Script *script)
{
    script_open(script);
    LdcRecord *record = ldc_record_new(LDC_RECORD_DEVICE);
    record->as.device.handle = DEVICE;
    record->as.device.name = record->as.device.version = record->as.device.extensions = "";
    record->as.device.address_bits = 32;
    record->as.device.local_memory = 49152;
    record->as.device.max_group = 1024;
    record->as.device.max_items = script_words(record, (uint64_t[]){1024, 1024, 64}, 3);
    script_feed(script, record);
    record = script_object(LDC_RECORD_QUEUE, QUEUE);
    record->as.object.device = DEVICE;
    script_feed(script, record);
    script_memory(script, BUFFER, 0, (LdcRange){0, 64});
    script_memory(script, PART, 0, (LdcRange){4, 32});
}

static void refuse(Script *script, uint64_t call, int32_t status, const uint64_t *arguments,
                   size_t count)
{
    LdcRecord *record = ldc_record_new(LDC_RECORD_FAILED);
    record->as.outcome.call = call;
    record->as.outcome.status = status;
    record->as.outcome.arguments = script_words(record, arguments, count);
    script_feed(script, record);
}

static void close_with_message(Script *script, const char *expected)
{
    ldc_model_finish(script->model);
    assert_true(script->report->findings->len > 0);
    const LdcFinding *finding = script->report->findings->pdata[0];
    assert_string_equal(strstr(finding->message, ": ") + 2, expected);
    script_close(script);
}

static void the_first_error_is_taken_from_any_log(void **state)
{
    (void)state;
    static const char *const logs[][2] = {
        {"<kernel>:1:2: warning: odd\n<kernel>:7:3: error: no 'x'\n", "line 7: no 'x'"},
        {"/tmp/a/input/CompileSource:1:10: fatal error: 'a.h' not found",
         "line 1: 'a.h' not found"},
        {"In file included from 1:1:\nlib/a.h:4:1: error: bad\r\n", "lib/a.h:4:1: bad"},
        {"ptxas error   : too much shared data", "ptxas error   : too much shared data"},
        {"\n  Link failed\nmore", "Link failed"},
        {"", "the driver gave no log"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        Script script;
        script_open(&script);
        script_feed(&script, ldc_record_new(LDC_RECORD_BUILD));
        LdcRecord *text = ldc_record_new(LDC_RECORD_TEXT);
        text->as.text.role = LDC_TEXT_LOG;
        text->as.text.name = "";
        text->as.text.chunk = logs[i][0];
        text->as.text.size = strlen(logs[i][0]);
        script_feed(&script, text);
        script_feed(&script, ldc_record_new(LDC_RECORD_BUILD_FAILED));
        close_with_message(&script, logs[i][1]);
    }
}

static void a_launch_is_held_against_the_limits(void **state)
{
    (void)state;
    static const struct {
        int32_t status;
        uint64_t global[3], local[3], local_memory;
        const char *reason;
    } launches[] = {
        {CL_INVALID_WORK_GROUP_SIZE,
         {64, 64, 1},
         {32, 16, 1},
         0,
         "local_work_size (32,16,1) makes work-groups of 512 work-items, above this kernel's "
         "CL_KERNEL_WORK_GROUP_SIZE, 256"},
        {CL_INVALID_WORK_ITEM_SIZE,
         {1, 1, 128},
         {1, 1, 128},
         0,
         "local_work_size[2] is 128, above CL_DEVICE_MAX_WORK_ITEM_SIZES[2], 64"},
        {CL_INVALID_GLOBAL_WORK_SIZE,
         {1, 0x100000000, 1},
         {1, 1, 1},
         0,
         "global_work_size[1] is 4294967296, more than the device's size_t of 32 bits holds"},
        {CL_OUT_OF_RESOURCES,
         {1, 1, 1},
         {1, 1, 1},
         65536,
         "with its arguments the kernel needs 64 KiB of local memory, above "
         "CL_DEVICE_LOCAL_MEM_SIZE, 48 KiB"},
        // Within every limit, no cause is made up.
        {CL_OUT_OF_RESOURCES,
         {30, 1, 1},
         {8, 1, 1},
         49152,
         "the driver could not get what it needs on the device"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(launches); i++) {
        Script script;
        open_with_objects(&script);
        uint64_t call = script.seq[0];
        LdcRecord *record = script_call(LDC_RECORD_LAUNCH, 0);
        record->function = ldc_opencl_function("clEnqueueNDRangeKernel");
        record->queue = QUEUE;
        record->as.launch.global = script_words(record, launches[i].global, 3);
        record->as.launch.local = script_words(record, launches[i].local, 3);
        script_feed(&script, record);
        record = ldc_record_new(LDC_RECORD_LIMITS);
        record->as.limits.max_group = 256;
        record->as.limits.local_memory = launches[i].local_memory;
        script_feed(&script, record);
        refuse(&script, call, launches[i].status, (uint64_t[]){QUEUE, 0, 3, 0, 8, 8}, 6);
        close_with_message(&script, launches[i].reason);
    }
}

static bool is_core_status(int32_t status)
{
    return status >= CL_KERNEL_ARG_INFO_NOT_AVAILABLE || status <= CL_INVALID_VALUE;
}

static void every_function_and_status_gets_a_reason_whatever_the_numbers(void **state)
{
    (void)state;
#define NAME(function, ...) #function,
    static const char *const names[] = {OPENCL_FUNCTIONS(NAME, )};
    static const uint64_t values[] = {0, 0, 1, QUEUE, BUFFER, PART, 128, UINT64_MAX};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t name = 0; name < G_N_ELEMENTS(names); name++) {
        Script script;
        open_with_objects(&script);
        size_t calls = 0;
        for (int32_t status = -1; status >= CL_MAX_SIZE_RESTRICTION_EXCEEDED; status--) {
            if (!is_core_status(status))
                continue;
            uint64_t words[20], call = script.seq[0];
            for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
                words[i] = values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))];
            LdcRecord *record = script_call(LDC_RECORD_CALL, calls++);
            record->function = ldc_opencl_function(names[name]);
            script_feed(&script, record);
            record = ldc_record_new(LDC_RECORD_DETAILS);
            record->as.details.text = record->as.details.choices = "a;b";
            record->as.details.numbers =
                script_words(record, words, (size_t)g_rand_int_range(random, 0, 21));
            script_feed(&script, record);
            refuse(&script, call, status, words, (size_t)g_rand_int_range(random, 1, 21));
        }
        ldc_model_finish(script.model);
        assert_int_equal(script.report->findings->len, calls);
        for (size_t i = 0; i < calls; i++)
            assert_non_null(
                strstr(((LdcFinding *)script.report->findings->pdata[i])->message, ": "));
        script_close(&script);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_error_is_taken_from_any_log),
        cmocka_unit_test(a_launch_is_held_against_the_limits),
        cmocka_unit_test(every_function_and_status_gets_a_reason_whatever_the_numbers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
