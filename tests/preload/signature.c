// Which parameters a kernel's source promises not to write through.
#include "preload/opencl/sources/signature.h"
#include "tests/unit.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 3 };

// A 'c' for each constant parameter of the kernel `k`, and a '-' for each other.
static void expect(const char *source, const char *expected)
{
    bool is_constant[COUNT] = {0};
    bool is_known = signature_find_constants(source, "k", is_constant, COUNT);
    assert_int_equal(is_known, expected != NULL);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(is_constant[i], expected && expected[i] == 'c');
}

static void plain_lists_are_read(void **state)
{
    (void)state;
    expect("kernel void k(global const float *a, global float *const b, constant int *c) {}",
           "c-c");
    expect("void kk(); void\r\nk (__read_only image2d_t a, write_only image2d_t b,\\\n"
           "const __global real* restrict c) { k(a, b, c); }",
           "c-c");
    expect("/* void k(a) */ void k(global int *a /* const, */, // const,\n int *b, constants *c)",
           "---");
    expect("void k(const pointer a, global const int *global *b, global int *const global *c)",
           "--c");
    expect("void k(global const int a[], global int b[], const int c)", "c--");
}

static void doubtful_lists_are_not(void **state)
{
    (void)state;
    expect("void k(const int *a, const int *b)", NULL);
    expect("void k(const int *a, const int *b, const int *c, const int *d)", NULL);
    expect("void k(const int *a, POINTER(b), int c)", NULL);
    expect("void k(const int *a,\n#if X\nconst\n#endif\nint *b, int c)", NULL);
    expect("void k(const int *a, int b, int c); void k(int *a, int b, int c) {}", NULL);
}

static void no_cut_of_a_source_reads_past_its_end(void **state)
{
    (void)state;
    const char *source = "/* a */ void k(__constant int *a, // b\n int *_, const int *__)";
    for (size_t length = 0; length < strlen(source); length++) {
        char *cut = strndup(source, length);
        expect(cut, NULL);
        free(cut);
    }
    expect(source, "c-c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_lists_are_read),
        cmocka_unit_test(doubtful_lists_are_not),
        cmocka_unit_test(no_cut_of_a_source_reads_past_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
