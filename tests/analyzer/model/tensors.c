// Random tensors, against a flag for each byte of their elements.
#include "analyzer/model/tensors.h"
#include "tests/unit.h"

#include <string.h>

enum { ADDRESS = 64, SPACE = 4096, MOST_RANK = 5, SEEDS = 4000 };

static uint64_t pick(GRand *random, int low, int high)
{
    return (uint64_t)g_rand_int_range(random, low, high + 1);
}

// Returns the number of elements.
static uint64_t mark_elements(struct trace_operand header, const uint64_t *sizes, bool *has)
{
    uint64_t count = 1;
    for (size_t i = 0; i < header.rank; i++)
        count *= sizes[i];
    for (uint64_t element = 0; element < count; element++) {
        uint64_t offset = 0, rest = element;
        for (size_t i = header.rank; i-- > 0; rest /= sizes[i])
            offset += rest % sizes[i] * sizes[header.rank + i];
        offset = header.form & TRACE_OPERAND_STRIDED ? offset : element;
        memset(has + ADDRESS + offset * header.element_size, true, header.element_size);
    }
    return count;
}

static void a_region_has_every_element_and_an_exact_one_no_more(void **state)
{
    (void)state;
    unsigned exact = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct trace_operand header = {.element_size = (uint8_t)(1 << pick(random, 0, 2)),
                                       .rank = (uint8_t)pick(random, 0, MOST_RANK),
                                       .form = seed % 8 ? TRACE_OPERAND_STRIDED : 0};
        uint64_t words[2 + 2 * MOST_RANK] = {0, ADDRESS};
        memcpy(words, &header, sizeof header);
        for (size_t i = 0; i < header.rank; i++) {
            words[2 + i] = pick(random, 1, 3);
            words[2 + header.rank + i] = pick(random, 0, 3) << pick(random, 0, 4);
        }
        bool has[SPACE] = {0};
        uint64_t count = mark_elements(header, words + 2, has);

        LdcWords rest = {words, trace_operand_words(header)};
        LdcTensor tensor;
        assert_true(ldc_tensor_read(&rest, &tensor));
        assert_int_equal(rest.count, 0);
        assert_int_equal(tensor.size, count * header.element_size);
        for (uint64_t at = 0; at <= tensor.region.bounds.end; at++) {
            const LdcRegion byte = {.bounds = {at, at + 1}};
            bool is_inside = !ldc_range_is_empty(ldc_region_intersect(&tensor.region, &byte));
            assert_true(tensor.is_exact ? is_inside == has[at] : is_inside || !has[at]);
        }
        assert_null(memchr(has + tensor.region.bounds.end, true, SPACE - tensor.region.bounds.end));
        assert_true(tensor.is_exact || header.form);
        exact += tensor.is_exact;
    }
    assert_in_range(exact, SEEDS / 2, SEEDS - 1);
}

static void words_that_make_no_tensor_are_refused(void **state)
{
    (void)state;
    static const struct {
        uint64_t address, size, stride;
        size_t words;
    } cases[] = {{ADDRESS, 4, 1, 3},          {ADDRESS, 0, 1, 4},    {ADDRESS, UINT64_MAX, 1, 4},
                 {ADDRESS, 2, UINT64_MAX, 4}, {UINT64_MAX, 1, 1, 4}, {UINT64_MAX - 8, 4, 1, 4}};
    const struct trace_operand header = {
        .element_size = 4, .rank = 1, .form = TRACE_OPERAND_STRIDED};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t words[] = {0, cases[i].address, cases[i].size, cases[i].stride};
        memcpy(words, &header, sizeof header);
        assert_false(ldc_tensor_read(&(LdcWords){words, cases[i].words}, &(LdcTensor){0}));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_region_has_every_element_and_an_exact_one_no_more),
        cmocka_unit_test(words_that_make_no_tensor_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
