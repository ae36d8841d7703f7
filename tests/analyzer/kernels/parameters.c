// Parameters and their types, as the compiler sees them.
#include "tests/analyzer/kernels/fixture.h"

static const LdcParameter *parameters_of(const char *source, size_t expected_count)
{
    size_t count;
    const LdcParameter *parameters = ldc_kernel_code_parameters(
        ldc_code_find_kernel(analyze(source, "-cl-std=CL2.0"), "k"), &count);
    assert_int_equal(count, expected_count);
    return parameters;
}

static void scalars_pointers_and_handles(void **state)
{
    (void)state;
    static const struct {
        const char *spelling, *type;
        size_t size;
        LdcParameterKind kind;
        LdcTypeKind type_kind;
    } expected[] = {
        {"const real*", "double", 8, LDC_PARAMETER_GLOBAL, LDC_TYPE_FLOAT},
        {"local uint*", "uint", 4, LDC_PARAMETER_LOCAL, LDC_TYPE_UNSIGNED},
        {"constant half*", "half", 2, LDC_PARAMETER_GLOBAL, LDC_TYPE_FLOAT},
        {"void*", "void", 0, LDC_PARAMETER_GLOBAL, LDC_TYPE_OPAQUE},
        {"struct hidden*", "hidden", 0, LDC_PARAMETER_GLOBAL, LDC_TYPE_OPAQUE},
        {"atomic_int*", "int", 4, LDC_PARAMETER_GLOBAL, LDC_TYPE_SIGNED},
        {"char", "char", 1, LDC_PARAMETER_VALUE, LDC_TYPE_SIGNED},
        {"enum mode", "int", 4, LDC_PARAMETER_VALUE, LDC_TYPE_SIGNED},
        {"int3", "int3", 16, LDC_PARAMETER_VALUE, LDC_TYPE_VECTOR},
        {"image2d_t", "image2d_t", 8, LDC_PARAMETER_IMAGE, LDC_TYPE_OPAQUE},
        {"sampler_t", "sampler_t", 8, LDC_PARAMETER_SAMPLER, LDC_TYPE_OPAQUE},
        {"pipe int", "int", 8, LDC_PARAMETER_PIPE, LDC_TYPE_OPAQUE},
        {"queue_t", "queue_t", 8, LDC_PARAMETER_QUEUE, LDC_TYPE_OPAQUE},
    };
    const LdcParameter *parameters = parameters_of(
        "typedef double real; struct hidden; enum mode { BACK = -1 };"
        "kernel void k(global const real *restrict a, local uint *b, constant half *c,"
        "  global void *d, global struct hidden *e, global atomic_int *f, char g, enum mode h,"
        "  int3 i, write_only image2d_t j, sampler_t k, read_only pipe int l, queue_t m) {}",
        G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        assert_int_equal(parameters[i].name[0], 'a' + i);
        assert_string_equal(parameters[i].spelling, expected[i].spelling);
        assert_int_equal(parameters[i].kind, expected[i].kind);
        assert_string_equal(parameters[i].type->name, expected[i].type);
        assert_int_equal(parameters[i].type->kind, expected[i].type_kind);
        assert_int_equal(parameters[i].type->size, expected[i].size);
        assert_int_equal(parameters[i].is_restrict, i == 0);
        assert_int_equal(parameters[i].image_writable, i == 9);
        assert_false(parameters[i].image_readable);
    }
    assert_int_equal(parameters[8].type->count, 3);
}

static void structs_by_field(void **state)
{
    (void)state;
    const LdcType *type =
        parameters_of(
            "typedef struct node { char tag; short grid[2][3]; union { int i; float f; } either;"
            "  global struct node *next; } Node;"
            "kernel void k(global Node *nodes) {}",
            1)
            ->type;
    assert_string_equal(type->name, "Node");
    assert_int_equal(type->kind, LDC_TYPE_STRUCT);
    assert_int_equal(type->size, 32);
    assert_int_equal(type->count, 4);

    const LdcField *grid = &type->fields[1], *either = &type->fields[2];
    assert_string_equal(grid->name, "grid");
    assert_int_equal(grid->offset, 2);
    assert_int_equal(grid->type->count, 2);
    assert_int_equal(grid->type->element->count, 3);
    assert_string_equal(grid->type->element->element->name, "short");
    assert_int_equal(either->offset, 16);
    assert_int_equal(either->type->kind, LDC_TYPE_UNION);
    assert_int_equal(either->type->fields[1].type->kind, LDC_TYPE_FLOAT);
    assert_int_equal(type->fields[3].type->kind, LDC_TYPE_OPAQUE);
}

static void deep_nesting_turns_opaque(void **state)
{
    (void)state;
    g_autoptr(GString) source = g_string_new("typedef int T0;");
    for (int i = 0; i < 40; i++)
        g_string_append_printf(source, "typedef struct { T%d inner; } T%d;", i, i + 1);
    g_string_append(source, "kernel void k(global T40 *p) {}");
    const LdcType *type = parameters_of(source->str, 1)->type;
    int depth = 0;
    for (; type->kind == LDC_TYPE_STRUCT; depth++)
        type = type->fields[0].type;
    assert_int_equal(depth, 16);
    assert_int_equal(type->kind, LDC_TYPE_OPAQUE);
    assert_int_equal(type->size, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_pointers_and_handles),
        cmocka_unit_test(structs_by_field),
        cmocka_unit_test(deep_nesting_turns_opaque),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
