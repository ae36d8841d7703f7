// Random records, of any kind that the decoder can give, into a model with all rules and views.
#include "tests/unit.h"

#include <string.h>

#include "analyzer/apis/cuda/functions.h"
#include "analyzer/apis/opencl/functions.h"
#include "analyzer/views/diff/diff.h"
#include "analyzer/views/diff/report.h"
#include "analyzer/views/extract/folder.h"
#include "analyzer/views/view.h"
#include "plugins/schema.h"
#include "tests/fuzz/mutation.h"
#include "tracepoints/format.h"
#include "tracepoints/operators.h"

#define PICK(random, array) (array)[mutation_below(random, G_N_ELEMENTS(array))]

enum { RECORDS = 600, THREADS = 3, HANDLES = 8 };

typedef struct {
    GRand *random;
    uint64_t seq[THREADS], launch[THREADS];
    size_t wildness; // one number in so many is extreme
    bool is_cuda;
} Writer;

// Mostly small, so that handles meet and ranges fit.
static uint64_t number(Writer *writer)
{
    static const uint64_t extremes[] = {64,         1024,      4097,           INT32_MAX,
                                        UINT32_MAX, 1UL << 32, INT64_MAX,      1UL << 63,
                                        UINT64_MAX, 1UL << 62, UINT64_MAX - 7, 1UL << 31};
    return mutation_below(writer->random, writer->wildness)
               ? mutation_below(writer->random, HANDLES + 1)
               : PICK(writer->random, extremes);
}

static void fill(Writer *writer, LdcRecord *record, const LdcFieldSchema *field)
{
    static const char *const functions[] = {
        "none",           "clCreateBuffer",     "clCreateSubBuffer",
        "clCreateImage",  "clBuildProgram",     "clEnqueueNDRangeKernel",
        "clSetKernelArg", "clReleaseMemObject", "clEnqueueReadBufferRect",
        "clFinish",       "clCreateKernel",     "clGetEventProfilingInfo",
        "clSVMFree",      "clWaitForEvents",    "clEnqueueMapBuffer",
        "clReleaseEvent", "clEnqueueCopyImage", "clSetKernelExecInfo"};
    static const char *const cuda_functions[] = {
        "none",           "cudaMalloc",      "cudaFree",         "cudaStreamDestroy",
        "cuLaunchKernel", "cudaMemcpyAsync", "cudaEventDestroy", "cudaDeviceReset"};
    static const char *const texts[] = {
        "", "k", "a;b", "%s\n\x1b\xff", "-cl-std=CL9 -D", "../../up", "lib.so"};
    static const size_t lengths[] = {0, 0, 1, 1, 1, 2, 3, 4, 6, 13, 20};
    GRand *random = writer->random;
    void *member = (char *)record + field->offset;
    if (field->type == LDC_FIELD_UNSIGNED) {
        uint64_t value = number(writer);
        *(uint64_t *)member = value <= field->limit ? value : value % (field->limit + 1);
    } else if (field->type == LDC_FIELD_SIGNED) {
        *(int64_t *)member = mutation_below(random, 3) ? -(int64_t)mutation_below(random, 73) : 0;
    } else if (field->type == LDC_FIELD_FUNCTION && writer->is_cuda) {
        *(const LdcFunction **)member = ldc_cuda_function(PICK(random, cuda_functions));
    } else if (field->type == LDC_FIELD_FUNCTION) {
        *(const LdcFunction **)member = ldc_opencl_function(PICK(random, functions));
    } else if (field->type == LDC_FIELD_STRING) {
        *(const char **)member = PICK(random, texts);
    } else {
        size_t count = PICK(random, lengths);
        uint64_t *items = ldc_record_allocate(record, count * sizeof *items);
        for (size_t i = 0; i < count; i++)
            items[i] = number(writer);
        *(LdcWords *)member = (LdcWords){items, count};
    }
}

static const char *choose_event(GRand *random, size_t index)
{
    static const char *const objects[] = {"queue", "memory", "memory", "kernel", "object"};
    static const char *const usual[] = {"argument", "launch",  "transfer", "transfer", "returned",
                                        "returned", "failed",  "sample",   "map",      "unmap",
                                        "wait",     "command", "capture",  "contents", "digest"};
    static const char *const rare[] = {"call",      "retain",       "release",      "signal",
                                       "backtrace", "limits",       "device",       "details",
                                       "build",     "text",         "site",         "polled",
                                       "lent",      "rank",         "build_failed", "build_dropped",
                                       "callback",  "callback_end", "binary",       "guard"};
    static const char *const drastic[] = {"extension", "process", "end", "unknown"};
    size_t lot = mutation_below(random, 200);
    if (index == 0)
        return "process";
    if (index < 20 || lot < 15)
        return PICK(random, objects);
    if (lot == 15)
        return PICK(random, drastic);
    return lot < 70 ? PICK(random, rare) : PICK(random, usual);
}

static const char *choose_cuda_event(GRand *random, size_t index)
{
    static const char *const own[] = {"grid",    "grid",     "signature", "signature", "stack",
                                      "settled", "release",  "command",   "block",     "block_end",
                                      "schema",  "operator", "operator"};
    return index >= 20 && mutation_below(random, 3) == 0 ? PICK(random, own)
                                                         : choose_event(random, index);
}

// A few tensors and scalars, most of which lie in the small allocations.
static LdcWords make_operands(Writer *writer, LdcRecord *record)
{
    enum { MOST = 4, RANK = 2, WORDS = 2 + 2 * RANK };
    uint64_t *words = ldc_record_allocate(record, sizeof *words * MOST * WORDS), *end = words;
    for (size_t i = mutation_below(writer->random, MOST + 1); i-- > 0;) {
        struct trace_operand operand = {.parameter = (uint16_t)mutation_below(writer->random, MOST),
                                        .dtype = (uint8_t)mutation_below(writer->random, 24),
                                        .element_size =
                                            (uint8_t)(1 << mutation_below(writer->random, 3)),
                                        .rank = (uint8_t)mutation_below(writer->random, RANK + 1),
                                        .form = (uint8_t)mutation_below(writer->random, 32)};
        memcpy(end++, &operand, sizeof operand);
        for (uint32_t j = 1; j < trace_operand_words(operand); j++)
            *end++ = number(writer);
    }
    return (LdcWords){words, (size_t)(end - words)};
}

// Numbers that small chance would seldom give.
static void make_cuda(Writer *writer, LdcRecord *record, size_t thread)
{
    static const char *const operators[] = {"aten::addmm", "aten::copy_", "aten::", "own::op"};
    GRand *random = writer->random;
    if (record->kind == LDC_RECORD_QUEUE) {
        record->as.object.properties = LDC_QUEUE_DEFAULT << mutation_below(random, 3);
    } else if (record->kind == LDC_RECORD_MEMORY) {
        record->as.object.kind = LDC_MEMORY_SVM;
        record->as.object.flags = TRACE_MEMORY_DEVICE << mutation_below(random, 4);
    } else if (record->kind == LDC_RECORD_KERNEL) {
        record->as.object.argument_count = 2;
    } else if (record->kind == LDC_RECORD_SIGNATURE) {
        static const uint64_t sizes[] = {8, 8};
        record->as.signature.sizes = (LdcWords){sizes, 2};
        record->as.signature.symbol = mutation_below(random, 2) ? "_Z1kPKfPf" : "k";
    } else if (record->kind == LDC_RECORD_SCHEMA) {
        record->as.schema.name = PICK(random, operators);
        record->as.schema.parameters = "self,beta,result,";
    } else if (record->kind == LDC_RECORD_OPERATOR) {
        record->as.operation.first = writer->launch[thread];
        record->as.operation.operands = make_operands(writer, record);
    } else if (record->kind == LDC_RECORD_FAILED && mutation_below(random, 2)) {
        record->as.outcome.status = 700 + (int64_t)mutation_below(random, 20);
    }
    if (record->function)
        ldc_cuda_adapt(record);
}

static LdcRecord *make_record(Writer *writer, size_t index, size_t thread)
{
    const LdcEventSchema *schema = ldc_schema_find(
        (writer->is_cuda ? choose_cuda_event : choose_event)(writer->random, index));
    LdcRecord *record = ldc_record_new(schema->kind);
    for (const LdcFieldSchema *field = schema->fields; field->name; field++)
        fill(writer, record, field);
    if (writer->is_cuda)
        make_cuda(writer, record, thread);
    record->time = (int64_t)index;
    record->pid = 1;
    record->tid = thread;
    writer->seq[thread] += index && !mutation_below(writer->random, RECORDS);
    record->seq = writer->seq[thread]++;
    uint64_t recent = record->seq - 1 - (mutation_below(writer->random, 4) == 0);
    if (record->kind == LDC_RECORD_RETURNED || record->kind == LDC_RECORD_FAILED)
        record->as.outcome.call = recent;
    if (record->kind == LDC_RECORD_LAUNCH)
        writer->launch[thread] = record->seq;
    if (record->kind == LDC_RECORD_CAPTURE && mutation_below(writer->random, 2))
        record->as.sample.kind = LDC_CAPTURE_BEGUN;
    if (record->kind == LDC_RECORD_CONTENTS && mutation_below(writer->random, 2)) {
        record->as.sample.offset = 0;
        record->as.sample.size = record->sample_size;
    }
    if (record->kind >= LDC_RECORD_SAMPLE && record->kind <= LDC_RECORD_CONTENTS) {
        record->as.sample.call =
            record->kind == LDC_RECORD_SAMPLE ? recent : writer->launch[thread];
        record->as.sample.call_tid = thread;
    }
    if (index == 0)
        record->as.process.restated = false;
    return record;
}

static const LdcTotals *feed(LdcModel *model, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Writer writer = {.random = random,
                     .wildness = (size_t)3 << mutation_below(random, 5),
                     .is_cuda = seed % 3 == 2};
    for (size_t i = 0, thread = 0; i < RECORDS; i++) {
        ldc_model_feed(model, make_record(&writer, i, thread));
        if (mutation_below(random, 8) == 0)
            thread = mutation_below(random, THREADS);
    }
    const LdcTotals *totals = ldc_model_finish(model);
    assert_int_equal(totals->events, RECORDS);
    return totals;
}

static uint64_t run(guint32 seed, const LdcViewClass *class, const LdcViewOptions *options)
{
    g_autoptr(LdcSymbols) symbols = ldc_symbols_new();
    LdcModel *model = ldc_model_new(symbols, "/nonexistent");
    FILE *stream = fopen("/dev/null", "we");
    LdcOutput output;
    ldc_output_init(&output, stream);
    void *view = class->open(model, options, &output, NULL);
    assert_non_null(view);

    uint64_t failures = class->finish(view, feed(model, seed));
    class->free(view);
    ldc_model_free(model);
    ldc_output_clear(&output);
    fclose(stream);
    return failures;
}

static void check_takes_any_records(void **state)
{
    (void)state;
    static const char *const formats[] = {"text", "json", "sarif", "suppressions"};
    uint64_t failures = 0;
    for (guint32 seed = 0; seed < mutation_rounds(200); seed++)
        failures +=
            run(seed, &ldc_check_view,
                &(LdcViewOptions){.format = formats[seed % G_N_ELEMENTS(formats)], .notes = true});
    assert_true(failures > 0);
}

static void show_takes_any_records(void **state)
{
    (void)state;
    static const LdcViewOptions options[] = {{0},
                                             {.calls = true},
                                             {.buffer = {true, 1}},
                                             {.last = {true, 3}},
                                             {.kernel = "k:2-5"},
                                             {.full = true},
                                             {.full = true, .last = {true, 9}}};
    for (guint32 seed = 0; seed < mutation_rounds(200); seed++) {
        LdcViewOptions chosen = options[seed % G_N_ELEMENTS(options)];
        chosen.format = seed % 2 ? "json" : "text";
        assert_int_equal(run(seed, &ldc_show_view, &chosen), 0);
    }
}

static void extract_takes_any_records_and_stays_in_its_folder(void **state)
{
    (void)state;
    size_t written = 0;
    for (guint32 seed = 0; seed < mutation_rounds(100); seed++) {
        g_auto(LdcDraft) home = {0};
        ldc_draft_open(&home, g_get_tmp_dir());
        g_autofree char *parent = g_build_filename(home.path, "a", NULL);
        g_autofree char *folder = g_build_filename(parent, "b", NULL);
        run(seed, &ldc_extract_view,
            &(LdcViewOptions){.folder = folder, .program_of = seed % 5 ? NULL : "k"});
        written += g_file_test(folder, G_FILE_TEST_IS_DIR) != 0;
        const char *const parents[] = {home.path, parent}, *const only[] = {"a", "b"};
        for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
            g_autoptr(GDir) listing = g_dir_open(parents[i], 0, NULL);
            for (const char *name; listing && (name = g_dir_read_name(listing));)
                assert_string_equal(name, only[i]);
        }
    }
    assert_true(written > 0);
}

static LdcRun *read_run(LdcDiff *diff, size_t side, guint32 seed)
{
    g_autoptr(LdcSymbols) symbols = ldc_symbols_new();
    LdcModel *model = ldc_model_new(symbols, "/nonexistent");
    LdcRun *watched = ldc_run_new();
    ldc_run_watch(watched, model);
    ldc_run_finish(watched, feed(model, seed));
    ldc_model_free(model);
    for (LdcSummary *summary; (summary = ldc_run_take(watched));)
        ldc_diff_add(diff, side, summary);
    ldc_diff_end(diff, side);
    return watched;
}

static void diff_takes_any_records(void **state)
{
    (void)state;
    uint64_t compared = 0;
    for (guint32 seed = 0; seed < mutation_rounds(200); seed++) {
        g_autoptr(LdcDiff) diff = ldc_diff_new((LdcTolerance){.relative = seed % 4 > 1});
        g_autoptr(LdcRun) a = read_run(diff, 0, seed);
        g_autoptr(LdcRun) b = read_run(diff, 1, seed + 3 * (seed % 2));
        // A capture of an absurd size is refused.
        const LdcDiffResult *result = ldc_diff_finish(diff, (LdcRun *[]){a, b}, NULL);
        if (!result)
            continue;
        assert_true(seed % 2 || result->differing + result->differing_transfers == 0);
        compared += result->coverage.transfers;
        FILE *stream = fopen("/dev/null", "we");
        LdcOutput output;
        ldc_output_init(&output, stream);
        ldc_diff_print_text(&output, result, (const char *[]){"a", "b"});
        ldc_diff_print_json(&output, result, (const char *[]){"a", "b"});
        ldc_output_clear(&output);
        fclose(stream);
    }
    assert_true(compared > 0);
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(check_takes_any_records), cmocka_unit_test(show_takes_any_records),
        cmocka_unit_test(diff_takes_any_records),
        cmocka_unit_test(extract_takes_any_records_and_stays_in_its_folder)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
