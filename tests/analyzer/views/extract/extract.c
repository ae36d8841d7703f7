// Captures of SPIR-V, which the driver of the end-to-end tests does not take.
#include "analyzer/views/extract/folder.h"
#include "analyzer/views/view.h"
#include "tests/analyzer/rules/script.h"
#include "tests/unit.h"

#include <string.h>

enum { QUEUE = 1, KERNEL };

static void feed_captured_launch(Script *script, const char *first_call)
{
    LdcRecord *record = script_call(LDC_RECORD_CALL, 0);
    record->function = ldc_find_function(first_call);
    script_feed(script, record);
    script_queue(script, QUEUE, true);
    record = ldc_record_new(LDC_RECORD_BUILD);
    record->as.build.origin = LDC_ORIGIN_IL;
    script_feed(script, record);
    record = script_object(LDC_RECORD_KERNEL, KERNEL);
    record->as.object.name = "k";
    script_feed(script, record);
    record = script_call(LDC_RECORD_LAUNCH, 0);
    record->queue = QUEUE;
    record->as.launch.kernel = KERNEL;
    script_feed(script, record);
    record = ldc_record_new(LDC_RECORD_CAPTURE);
    record->as.sample.call = script->seq[0] - 1;
    record->as.sample.prefix = "";
    script_feed(script, record);
}

static bool lacks_constants(const char *first_call)
{
    g_auto(LdcDraft) home = {0};
    ldc_draft_open(&home, g_get_tmp_dir());
    Script script;
    script_open(&script);
    LdcOutput output;
    ldc_output_init(&output, stdout);
    void *view =
        ldc_extract_view.open(script.model, &(LdcViewOptions){.folder = home.path}, &output, NULL);
    feed_captured_launch(&script, first_call);
    assert_int_equal(ldc_extract_view.finish(view, ldc_model_finish(script.model)), 0);
    ldc_extract_view.free(view);
    script_close(&script);
    ldc_output_clear(&output);
    g_autofree char *path = g_build_filename(home.path, "k/0/manifest.json", NULL);
    g_autofree char *manifest = NULL;
    assert_true(g_file_get_contents(path, &manifest, NULL, NULL));
    return strstr(manifest, "specialization constants") != NULL;
}

static void specialization_constants_are_said_to_be_missing(void **state)
{
    (void)state;
    assert_true(lacks_constants("clSetProgramSpecializationConstant"));
    assert_false(lacks_constants("clFlush"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(specialization_constants_are_said_to_be_missing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
