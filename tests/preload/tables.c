// Tables of OpenMP offload entries, as each version of Clang lays them out.
#include "preload/openmp/tables.h"
#include "tests/unit.h"

static const char region, variable[16], cuda_kernel;
static size_t forgotten;

#define WORD(pointer) ((uintptr_t)(pointer))
#define IMAGES(words)                                                                \
    {                                                                                \
        .begin = (const char *)(words), .end = (const char *)(words) + sizeof(words) \
    }
#define HEAD(version, kind, flags) ((version) | (kind) << 16 | (uint64_t)(flags) << 32)

static void count_forgotten(const struct table_entry *entry)
{
    forgotten += entry->address != NULL;
}

static void assert_is_read(const struct images *images)
{
    struct table_entry entry;
    assert_true(tables_add(images));
    assert_true(tables_find(WORD(&region), &entry));
    assert_string_equal(entry.name, "region");
    assert_true(tables_find(WORD(variable + 15), &entry));
    assert_string_equal(entry.name, "variable");
    assert_int_equal(entry.size, sizeof variable);
    assert_false(tables_find(WORD(&cuda_kernel), &entry));
    forgotten = 0;
    tables_remove(images, count_forgotten);
    assert_int_equal(forgotten, 2);
    assert_false(tables_find(WORD(&region), &entry));
}

// In both, the first entry is that of a `requires` directive, which has no address.
static void the_table_of_clang_19_is_read(void **state)
{
    (void)state;
    const uint64_t words[][4] = {{0, WORD(".requires"), 0, 0x10},
                                 {WORD(&region), WORD("region")},
                                 {WORD(variable), WORD("variable"), sizeof variable}};
    assert_is_read(&(struct images)IMAGES(words));
}

static void the_table_of_clang_20_is_read_without_cudas_entries(void **state)
{
    (void)state;
    const uint64_t words[][7] = {
        {0, HEAD(1, 1, 0x10), 0, WORD(".requires")},
        {0, HEAD(1, 2, 0), WORD(&cuda_kernel), WORD("kernel")},
        {0, HEAD(1, 1, 0), WORD(&region), WORD("region")},
        {0, HEAD(1, 1, 0), WORD(variable), WORD("variable"), sizeof variable}};
    assert_is_read(&(struct images)IMAGES(words));
}

static void other_layouts_are_refused(void **state)
{
    (void)state;
    const uint64_t newer[7] = {0, HEAD(2, 1, 0), WORD(&region), WORD("region")},
                   longer[8] = {0, HEAD(1, 1, 0), WORD(&region), WORD("region")},
                   mixed[][7] = {{0, HEAD(1, 1, 0), WORD(&region), WORD("region")},
                                 {0, HEAD(2, 1, 0)}};
    assert_false(tables_add(&(struct images)IMAGES(newer)));
    assert_false(tables_add(&(struct images)IMAGES(longer)));
    assert_false(tables_add(&(struct images)IMAGES(mixed)));
    assert_false(tables_find(WORD(&region), &(struct table_entry){0}));
    assert_true(tables_add(&(struct images){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_of_clang_19_is_read),
        cmocka_unit_test(the_table_of_clang_20_is_read_without_cudas_entries),
        cmocka_unit_test(other_layouts_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
