// A damaged reply from the helper is refused, or else is safe to evaluate.
#include "analyzer/kernels/frontends/languages.h"
#include "analyzer/kernels/frontends/reply.h"
#include "analyzer/kernels/frontends/subprocess.h"
#include "llvm.h"
#include "tests/analyzer/kernels/fixture.h"

#include <unistd.h>

static const LdcUnit unit = {
    .source = "kernel void k(global int *p, global int *q, int n, float x) {"
              "  for (int j = get_global_id(0); j < n && q[j]; j += 2)"
              "    for (int m = 0; m < j / 3; m++) (x * m > 1 ? p : q)[j << 1 | m % n]++;"
              "  int2 v = vload2(0, p + 3); if (n > 9) *q = v.x + v.y; }"};

static json_object *real_reply(void)
{
    g_autofree char *request = g_strdup_printf("{\"units\": [{\"source\": \"%s\"}]}", unit.source);
    g_autofree char *clang = g_find_program_in_path(LDC_CLANG);
    LdcSubprocessOptions options = {ldc_memory_file_new(request, strlen(request), NULL), 1 << 20,
                                    false};
    g_auto(LdcSubprocessResult) result = {0};
    assert_true(ldc_subprocess_run(
        (char *[]){HELPER_DIRECTORY "/ldchecker-compile", LDC_LANGUAGE_OPENCL_C, clang, NULL},
        &options, &result, NULL));
    close(options.input);
    return json_tokener_parse(g_bytes_get_data(result.output, NULL));
}

// Returns whether the reply was accepted.
static bool evaluate(json_object *reply)
{
    g_autoptr(GError) error = NULL;
    LdcCode *code = ldc_code_new(reply, &unit, 1, &error);
    assert_true(!code != !error);
    if (!code)
        return false;
    Launch *launch = launch_kernel(code, "k", 4, 2);
    set_int(launch, 2, 9);
    set_float(launch, 3, 0.7F);
    if (g_str_equal(footprint(launch, 0), "nothing"))
        assert_null(strstr(find(launch, 0, LDC_WRITE, LDC_EXTENT_ANY), "item"));
    else
        assert_null(strstr(find_first_read(launch, 0, past(16)), "maybe"));
    ldc_code_unref(code);
    return true;
}

static void every_number_may_be_wrong(void **state)
{
    (void)state;
    g_autoptr(json_object) reply = real_reply();
    assert_true(evaluate(reply));
    json_object *slice = NULL;
    json_pointer_get(reply, "/kernels/0/slice", &slice);
    const char *const lists[] = {"nodes", "blocks", "inputs", "accesses"};
    int accepted = 0, refused = 0;
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        size_t count;
        json_object *cells = ldc_json_array(slice, lists[list], &count);
        for (size_t i = 0; i < count; i++) {
            json_object *cell = json_object_array_get_idx(cells, i);
            int64_t right = json_object_get_int64(cell);
            const int64_t wrong[] = {-1, 0, 1, 3, 64, right - 1, right + 1, INT64_MIN, INT64_MAX};
            for (size_t j = 0; j < G_N_ELEMENTS(wrong); j++) {
                json_object_set_int64(cell, wrong[j]);
                *(evaluate(reply) ? &accepted : &refused) += 1;
            }
            json_object_set_int64(cell, right);
        }
    }
    assert_true(accepted > 100 && refused > 100);
}

static void wrong_shapes_are_refused(void **state)
{
    (void)state;
    static const struct {
        const char *path, *value;
    } damages[] = {
        {"/kernels", "7"},
        {"/kernels/0/name", "[]"},
        {"/kernels/0/slice", "{}"},
        {"/kernels/0/slice/blocks", "[]"},
        {"/kernels/0/slice/nodes/0", "\"0\""},
        {"/kernels/0/slice/lost", "[4]"},
        {"/kernels/0/parameters/0/type", "99"},
        {"/kernels/0/types/0/size", "3"},
        {"/kernels/0/types/0",
         "{\"kind\": 5, \"name\": \"\", \"size\": 4, \"count\": 1, \"element\": 0}"},
        {"/kernels/0/types/1",
         "{\"kind\": 5, \"name\": \"\", \"size\": 4, \"count\": 2, \"element\": 0}"},
    };
    g_autoptr(json_object) real = real_reply();
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        g_autoptr(json_object) reply = json_tokener_parse(ldc_json_text(real, NULL));
        assert_int_equal(
            json_pointer_set(&reply, damages[i].path, json_tokener_parse(damages[i].value)), 0);
        assert_false(evaluate(reply));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_number_may_be_wrong),
        cmocka_unit_test(wrong_shapes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
