// What no real driver gives: odd names, missing times and lost events.
#include "analyzer/views/view.h"
#include "tests/analyzer/rules/script.h"
#include "tests/unit.h"

#include <stdlib.h>
#include <string.h>

#include <json.h>

enum { QUEUE = 1, BUFFER, KERNEL };

typedef void Play(Script *script, const char *name);

// From this release on, an empty array takes one line.
enum { JSON_C_0_17 = 17 << 8 };

static void assert_prints(const char *format, Play *play, const char *name, const char *expected)
{
    Script script;
    script_open(&script);
    char *text;
    size_t size;
    LdcOutput output;
    ldc_output_init(&output, open_memstream(&text, &size));
    void *view =
        ldc_stats_view.open(script.model, &(LdcViewOptions){.format = format}, &output, NULL);
    script_queue(&script, QUEUE, true);
    script_memory(&script, BUFFER, 0, (LdcRange){0, 64});
    play(&script, name);
    assert_int_equal(ldc_stats_view.finish(view, ldc_model_finish(script.model)), 0);
    ldc_stats_view.free(view);
    script_close(&script);
    fclose(output.stream);
    ldc_output_clear(&output);
    if (!strstr(text, expected))
        fail_msg("no '%s' in\n%s", expected, text);
    free(text);
}

static void launch(Script *script, const char *name)
{
    LdcRecord *record = script_object(LDC_RECORD_KERNEL, KERNEL);
    record->as.object.name = name;
    script_feed(script, record);
    record = script_call(LDC_RECORD_LAUNCH, 1);
    record->queue = QUEUE;
    record->as.launch.kernel = KERNEL;
    script_feed(script, record);
}

static void names_stay_text(void **state)
{
    (void)state;
    static const char *const cells[][2] = {
        {"plain", "plain"},
        {"=1+1", "'=1+1"},
        {"+1", "'+1"},
        {"-1", "'-1"},
        {"@SUM(A1)", "'@SUM(A1)"},
        {"  =1", "\"'  =1\""},
        {"\t=1", "\\x09=1"},
        {"a\r\n=1", "a\\x0d\\x0a=1"},
        {"a;=1", "a\\x3b=1"},
        {"a\",=1", "\"a\"\",=1\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        g_autofree char *row = g_strdup_printf("\nkernel,,%s,1,0,,", cells[i][1]);
        assert_prints("csv", launch, cells[i][0], row);
    }
    assert_prints("text", launch, "\033[2J", "\n\\x1b[2J ");
}

static void time_one_of_two(Script *script, const char *name)
{
    launch(script, name);
    launch(script, name);
    LdcRecord *record = ldc_record_new(LDC_RECORD_EXECUTED);
    record->as.times.call = script->seq[0] - 1;
    record->as.times.end = 700;
    script_feed(script, record);
}

static void missing_times_are_said(void **state)
{
    (void)state;
    assert_prints("csv", time_one_of_two, "k", "\nkernel,,k,2,1,700,700,700,700,700,700,");
    assert_prints("text", time_one_of_two, "k", "700 ns  (1 timed)\n");
    assert_prints("text", time_one_of_two, "k", "1 of 2 commands has no device times");
}

static void upload(Script *script)
{
    LdcRecord *record = script_call(LDC_RECORD_TRANSFER, 1);
    record->queue = QUEUE;
    record->as.transfer.kind = LDC_TRANSFER_WRITE;
    record->as.transfer.source_offset = 0x1000;
    record->as.transfer.target = BUFFER;
    record->as.transfer.size = record->sample_size = 8;
    record->sample = script_words(record, &(uint64_t){7}, 1);
    script_feed(script, record);
    script_return(script, 0);
}

// Another thread's loss shows only after the second upload.
static void upload_twice(Script *script, const char *loss)
{
    upload(script);
    upload(script);
    script->thread = 1;
    script->seq[1] += loss != NULL;
    script_finish(script, QUEUE);
}

static void a_loss_withdraws_a_waste(void **state)
{
    (void)state;
    assert_prints("text", upload_twice, NULL, "1 upload (8 bytes) is unchanged data");
    assert_prints("json", upload_twice, "loss",
                  json_c_version_num() < JSON_C_0_17 ? "\"wastes\": [\n  ]" : "\"wastes\": []");
    assert_prints("text", upload_twice, "loss", "1 event was lost");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_stay_text),
                                       cmocka_unit_test(missing_times_are_said),
                                       cmocka_unit_test(a_loss_withdraws_a_waste)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
