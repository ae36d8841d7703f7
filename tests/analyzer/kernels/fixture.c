// Compiles kernels for the tests, and puts answers into words.
#include "tests/analyzer/kernels/fixture.h"

#include <inttypes.h>

const LdcTarget test_target = {
    "OpenCL 3.0 test", "cl_khr_fp64 cl_khr_global_int32_base_atomics __opencl_c_fp64", 64, true};

static LdcCompiler *compiler;
static GSList *codes, *launches;
static GString *answer;

LdcCode *analyze_units(const LdcUnit *units, size_t count, const LdcTarget *target, GError **error)
{
    if (!compiler)
        compiler = ldc_compiler_new(HELPER_DIRECTORY);
    LdcCode *code = ldc_compiler_analyze(compiler, units, count, target, error);
    codes = g_slist_prepend(codes, code);
    return code;
}

LdcCode *analyze(const char *source, const char *options)
{
    g_autoptr(GError) error = NULL;
    LdcCode *code =
        analyze_units(&(LdcUnit){.source = source, .options = options}, 1, &test_target, &error);
    if (!code)
        fail_msg("%s", error->message);
    return code;
}

static void release_code(void *code)
{
    ldc_code_unref(code);
}

int release_fixture(void **state)
{
    (void)state;
    g_slist_free_full(g_steal_pointer(&codes), release_code);
    g_slist_free_full(g_steal_pointer(&launches), g_free);
    g_clear_pointer(&compiler, ldc_compiler_free);
    if (answer)
        g_string_free(g_steal_pointer(&answer), true);
    return 0;
}

Launch *launch_kernel(LdcCode *code, const char *name, uint64_t global, uint64_t local)
{
    assert_non_null(code);
    Launch *launch = g_new0(Launch, 1);
    launches = g_slist_prepend(launches, launch);
    launch->invocation = (LdcInvocation){ldc_code_find_kernel(code, name),
                                         {.dimensions = 1, .global = {global}, .local = {local}},
                                         launch->arguments};
    assert_non_null(launch->invocation.kernel);
    return launch;
}

Launch *launch_source(const char *source, uint64_t global, uint64_t local)
{
    return launch_kernel(analyze(source, ""), "k", global, local);
}

void set_bytes(Launch *launch, size_t parameter, const void *bytes, size_t size)
{
    memcpy(launch->bytes[parameter], bytes, size);
    launch->arguments[parameter] = (LdcArgumentValue){launch->bytes[parameter], size, false};
}

void set_int(Launch *launch, size_t parameter, int32_t value)
{
    set_bytes(launch, parameter, &value, sizeof value);
}

void set_float(Launch *launch, size_t parameter, float value)
{
    set_bytes(launch, parameter, &value, sizeof value);
}

static void begin_answer(void)
{
    answer = answer ? g_string_truncate(answer, 0) : g_string_new(NULL);
}

static void append_extent(LdcExtent extent)
{
    if (extent.begin == INT64_MIN && extent.end == INT64_MAX)
        g_string_append(answer, "any");
    else
        g_string_append_printf(answer, "%" PRId64 "..%" PRId64, extent.begin, extent.end);
}

const char *footprint(const Launch *launch, size_t parameter)
{
    const LdcFootprint *found = &ldc_invocation_footprints(&launch->invocation)[parameter];
    if (found->lost)
        return "lost";
    begin_answer();
    for (int direction = LDC_READ; direction <= LDC_WRITE; direction++) {
        if (found->extents[direction].begin >= found->extents[direction].end)
            continue;
        g_string_append(answer, answer->len ? ", " : "");
        g_string_append(answer, direction == LDC_READ ? "reads " : "writes ");
        append_extent(found->extents[direction]);
    }
    return answer->len ? answer->str : "nothing";
}

static const char *describe(LdcSearch outcome, const LdcWitness *witness)
{
    if (outcome != LDC_SEARCH_FOUND)
        return outcome == LDC_SEARCH_NONE ? "none" : "unknown";
    begin_answer();
    g_string_printf(answer, "%sitem %" PRIu64 ",%" PRIu64 ",%" PRIu64 " at ",
                    witness->certain ? "" : "maybe ", witness->item[0], witness->item[1],
                    witness->item[2]);
    append_extent(witness->extent);
    return answer->str;
}

const char *find(const Launch *launch, size_t parameter, LdcDirection direction, LdcExtent within)
{
    LdcWitness witness;
    return describe(
        ldc_invocation_find_access(&launch->invocation, parameter, direction, within, &witness),
        &witness);
}

const char *find_first_read(const Launch *launch, size_t parameter, LdcExtent within)
{
    LdcWitness witness;
    return describe(
        ldc_invocation_find_first_read(&launch->invocation, parameter, within, &witness), &witness);
}

const char *stores_to(const Launch *launch, size_t parameter, LdcExtent within)
{
    g_autoptr(GArray) stores = ldc_invocation_find_stores(&launch->invocation, parameter, within);
    begin_answer();
    for (unsigned i = 0; i < stores->len; i++) {
        const LdcStore *store = &g_array_index(stores, LdcStore, i);
        g_string_append_printf(answer, "%s%u:", i ? ", " : "", store->place.line);
        size_t length = answer->len;
        g_string_append(answer, store->traits & LDC_STORE_MAKES_NAN ? " makes" : "");
        g_string_append(answer, store->traits & LDC_STORE_CONSTANT_NAN ? " constant" : "");
        g_string_append(answer, store->traits & LDC_STORE_FROM_VARIABLE ? " variable" : "");
        g_string_append(answer, answer->len == length ? " passes" : "");
    }
    return answer->str;
}
