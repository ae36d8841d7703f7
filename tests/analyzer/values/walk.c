// The order of the walk over a value, the ways to cut it short, and the look-up of one byte.
#include "analyzer/values/walk.h"
#include "tests/unit.h"

#include <glib.h>

static const LdcType single = {.kind = LDC_TYPE_FLOAT, .size = 4};
static const LdcType byte = {.kind = LDC_TYPE_UNSIGNED, .size = 1};
static const LdcType triple = {.kind = LDC_TYPE_VECTOR, .size = 16, .count = 3, .element = &single};
static const LdcField members[] = {{"f", 0, &single}, {"", 0, &byte}};
static const LdcType either = {.kind = LDC_TYPE_UNION, .size = 4, .count = 2, .fields = members};
static const LdcField fields[] = {{"tag", 0, &byte}, {"at", 16, &triple}, {"u", 32, &either}};
static const LdcType record = {.kind = LDC_TYPE_STRUCT, .size = 48, .count = 3, .fields = fields};

typedef struct {
    GString *text;
    size_t offset; // of the scalar at which `step` is taken
    LdcWalkStep step;
} Log;

static LdcWalkStep enter(LdcValuePart *part, void *data)
{
    const Log *log = data;
    bool is_scalar = ldc_type_is_scalar(part->type);
    g_string_append_printf(log->text, "%s@%zu%s", part->name ? part->name : "", part->offset,
                           is_scalar ? " " : "(");
    return !is_scalar ? LDC_WALK_INTO : part->offset == log->offset ? log->step : LDC_WALK_OVER;
}

static void leave(const LdcValuePart *part, void *data)
{
    (void)part;
    g_string_append_c(((const Log *)data)->text, ')');
}

static void assert_walk(LdcWalkStep step, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool has_finished = ldc_walk(&record, 100, enter, leave, &(Log){text, 120, step});
    assert_string_equal(text->str, expected);
    assert_int_equal(has_finished, step != LDC_WALK_STOP);
}

static void a_step_decides_what_comes_next(void **state)
{
    (void)state;
    assert_walk(LDC_WALK_OVER, "@100(tag@100 at@116(@116 @120 @124 )u@132(f@132 @132 ))");
    assert_walk(LDC_WALK_OUT, "@100(tag@100 at@116(@116 @120 )u@132(f@132 @132 ))");
    assert_walk(LDC_WALK_STOP, "@100(tag@100 at@116(@116 @120 ");
}

static void padding_and_unions_hold_no_known_number(void **state)
{
    (void)state;
    size_t within;
    assert_ptr_equal(ldc_type_number_at(&record, 22, &within), &single);
    assert_int_equal(within, 2);
    assert_null(ldc_type_number_at(&record, 1, &within));
    assert_null(ldc_type_number_at(&record, 28, &within));
    assert_null(ldc_type_number_at(&record, 32, &within));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_step_decides_what_comes_next),
                                       cmocka_unit_test(padding_and_unions_hold_no_known_number)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
