// On random kernels with barriers, the simulator agrees with a comparison of all pairs of accesses.
#include "tests/analyzer/kernels/faults.h"

enum { KERNELS = 300, STATEMENTS = 6, GROUP = 4, ITEMS = 3 * GROUP, ELEMENTS = 16 };

typedef enum { READ, WRITE, ATOMIC, BARRIER, RETURN } Action;

// The work-items with (i + shift) % period < share do it. An access is to the element (id * step +
// start) % ELEMENTS, where id is t for local memory and i for global.
typedef struct {
    Action action;
    bool is_local;
    int shift, period, share, step, start, fences;
} Statement;

typedef struct {
    int item, element, epoch;
    const Statement *statement;
} Access;

static Statement roll(GRand *dice)
{
    static const Action actions[] = {READ,    READ,    WRITE,   WRITE,   ATOMIC,
                                     BARRIER, BARRIER, BARRIER, BARRIER, RETURN};
    Statement statement = {actions[g_rand_int_range(dice, 0, G_N_ELEMENTS(actions))],
                           g_rand_boolean(dice),
                           0,
                           1,
                           1,
                           g_rand_int_range(dice, 0, 8) > 0,
                           g_rand_int_range(dice, 0, 2),
                           g_rand_int_range(dice, 1, 4)};
    // Whole groups, or single work-items.
    int choice = g_rand_int_range(dice, 0, statement.action == RETURN ? 2 : 8);
    if (choice < 2) {
        statement.period = choice ? ITEMS : g_rand_int_range(dice, 2, 6);
        statement.share = choice ? GROUP : 1;
        statement.shift = g_rand_int_range(dice, 0, 3) * (choice ? GROUP : 1);
    }
    return statement;
}

// No two stores have one value.
static void write_kernel(GString *source, int number, const Statement *statements)
{
    g_string_append_printf(source,
                           "kernel void k%d(global int *g, global int *out) { local int l[%d];"
                           " int t = get_local_id(0), i = get_global_id(0);\n",
                           number, ELEMENTS);
    for (int i = 0; i < STATEMENTS; i++) {
        const Statement *at = &statements[i];
        g_autofree char *element = g_strdup_printf(
            "%s * %d + %d) %% %d]", at->is_local ? "l[(t" : "g[(i", at->step, at->start, ELEMENTS);
        g_string_append_printf(source, "if ((i + %d) %% %d < %d) ", at->shift, at->period,
                               at->share);
        if (at->action == READ)
            g_string_append_printf(source, "out[%d + i] = %s;\n", i * ITEMS, element);
        else if (at->action == WRITE)
            g_string_append_printf(source, "%s = %d + i;\n", element, 1000 * (i + 1));
        else if (at->action == ATOMIC)
            g_string_append_printf(source, "atomic_inc(&%s);\n", element);
        else if (at->action == BARRIER)
            g_string_append_printf(source, "barrier(%d);\n", at->fences);
        else
            g_string_append(source, "return;\n");
    }
    g_string_append(source, "}\n");
}

// Lists a work-item's accesses, and returns a bit for each barrier that it reaches.
static unsigned run_item(const Statement *statements, int item, GArray *accesses)
{
    unsigned barriers = 0;
    int epochs[2] = {0};
    for (const Statement *at = statements; at < statements + STATEMENTS; at++) {
        if ((item + at->shift) % at->period >= at->share)
            continue;
        if (at->action == RETURN)
            break;
        if (at->action == BARRIER) {
            barriers |= 1U << (at - statements);
            epochs[true] += at->fences & 1;
            epochs[false] += at->fences >> 1;
        } else {
            int id = at->is_local ? item % GROUP : item;
            g_array_append_vals(
                accesses,
                &(Access){item, (id * at->step + at->start) % ELEMENTS, epochs[at->is_local], at},
                1);
        }
    }
    return barriers;
}

static bool is_race(const Access *left, const Access *right, bool is_local)
{
    bool is_one_group = left->item / GROUP == right->item / GROUP;
    Action action = left->statement->action;
    return left->statement->is_local == is_local && right->statement->is_local == is_local &&
           left->item != right->item && left->element == right->element &&
           (action == WRITE || action != right->statement->action) &&
           (is_one_group ? left->epoch == right->epoch : !is_local);
}

static bool has_race(const GArray *accesses, bool is_local)
{
    for (guint i = 0; i < accesses->len; i++)
        for (guint j = 0; j < i; j++)
            if (is_race(&g_array_index(accesses, Access, i), &g_array_index(accesses, Access, j),
                        is_local))
                return true;
    return false;
}

static void test_verdicts_agree(void **state)
{
    (void)state;
    static Statement kernels[KERNELS][STATEMENTS];
    g_autoptr(GRand) dice = g_rand_new_with_seed(16);
    g_autoptr(GString) source = g_string_new(NULL);
    for (int i = 0; i < KERNELS; i++) {
        for (int j = 0; j < STATEMENTS; j++)
            kernels[i][j] = roll(dice);
        write_kernel(source, i, kernels[i]);
    }
    LdcCode *code = analyze(source->str, "");
    unsigned divergent = 0, racy = 0, clean = 0;
    for (int i = 0; i < KERNELS; i++) {
        g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(Access));
        bool diverges = false;
        unsigned barriers[ITEMS];
        for (int item = 0; item < ITEMS; item++) {
            barriers[item] = run_item(kernels[i], item, accesses);
            diverges |= barriers[item] != barriers[item - item % GROUP];
        }
        g_autofree char *name = g_strdup_printf("k%d", i);
        const char *found = faults_of(simulate(launch_kernel(code, name, ITEMS, GROUP), 0, NULL));
        bool races[] = {has_race(accesses, false), has_race(accesses, true)};
        // What follows a divergence is undefined.
        if (diverges != (strstr(found, "left") || strstr(found, "elsewhere")) ||
            (!diverges && (races[false] != (strstr(found, "race g") != NULL) ||
                           races[true] != (strstr(found, "race l") != NULL))))
            fail_msg("'%s' in %.600s", found, strstr(source->str, name));
        ++*(diverges ? &divergent : races[false] || races[true] ? &racy : &clean);
    }
    assert_true(divergent >= KERNELS / 10 && racy >= KERNELS / 10 && clean >= KERNELS / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_verdicts_agree)};
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
