// Footprints cover, and witnesses agree with, what random kernels do when run by brute force.
// A first argument sets the seed.
#include "tests/analyzer/kernels/fixture.h"
#include "tests/analyzer/kernels/generator.h"

enum { KERNELS = 250, LAUNCHES = 3, CONTENTS = 6, QUESTIONS = 4 };

static guint32 seed = 1;

typedef struct {
    const RandomKernel *kernel;
    const char *source;
    Launch *launch;
    WorkItem item;
    GArray *runs[CONTENTS]; // the launch's touches, for different contents of the data buffer
    bool exact;             // nothing but the launch decides what it touches
} Trial;

static struct {
    int certain, none, first_reads, exact_questions, unknown;
} tally;

static void expect(const Trial *trial, bool holds, const char *claim)
{
    if (holds)
        return;
    const LdcGrid *grid = &trial->launch->invocation.grid;
    g_printerr("%s", trial->source);
    fail_msg("not so: %s (seed %u, <%ju><%ju>, a = %d, b = %d)", claim, seed, grid->local[0],
             grid->global[0], (int)trial->item.a, (int)trial->item.b);
}

static const Touch *touch_at(const GArray *run, unsigned index)
{
    return &g_array_index(run, Touch, index);
}

static bool overlaps(const Touch *touch, LdcExtent extent)
{
    return touch->offset < extent.end && touch->offset + 4 > extent.begin;
}

// `item` may be NULL for any.
static bool happens(const GArray *run, const uint64_t *item, bool writes, LdcExtent extent)
{
    for (unsigned i = 0; i < run->len; i++)
        if ((!item || touch_at(run, i)->item == *item) && touch_at(run, i)->writes == writes &&
            overlaps(touch_at(run, i), extent))
            return true;
    return false;
}

static void check_footprint(const Trial *trial)
{
    const LdcFootprint *found = ldc_invocation_footprints(&trial->launch->invocation);
    for (int run = 0; run < CONTENTS; run++)
        for (unsigned i = 0; i < trial->runs[run]->len; i++) {
            const Touch *touch = touch_at(trial->runs[run], i);
            LdcExtent extent = found->extents[touch->writes ? LDC_WRITE : LDC_READ];
            expect(trial, touch->offset >= extent.begin && touch->offset + 4 <= extent.end,
                   "the footprint covers every access");
        }
}

static void check_search(const Trial *trial, LdcDirection direction, LdcExtent within)
{
    LdcWitness witness;
    LdcSearch outcome =
        ldc_invocation_find_access(&trial->launch->invocation, 0, direction, within, &witness);
    bool writes = direction == LDC_WRITE, found = outcome == LDC_SEARCH_FOUND;
    for (int run = 0; run < CONTENTS; run++) {
        if (outcome == LDC_SEARCH_NONE)
            expect(trial, !happens(trial->runs[run], NULL, writes, within), "none means none");
        if (found && witness.certain)
            expect(trial, happens(trial->runs[run], witness.item, writes, witness.extent),
                   "a certain access happens");
    }
    if (found) {
        expect(trial, witness.extent.begin < within.end && witness.extent.end > within.begin,
               "the witness lies within");
        expect(trial, witness.certain || trial->kernel->uses_data, "only contents cause doubt");
    }
    tally.certain += found && witness.certain;
    tally.none += outcome == LDC_SEARCH_NONE;
    tally.exact_questions += trial->exact;
    tally.unknown += trial->exact && outcome == LDC_SEARCH_UNKNOWN;
}

static void check_first_read(const Trial *trial, LdcExtent within)
{
    LdcWitness witness;
    if (ldc_invocation_find_first_read(&trial->launch->invocation, 0, within, &witness) !=
        LDC_SEARCH_FOUND)
        return;
    tally.first_reads++;
    for (int run = 0; run < CONTENTS; run++) {
        expect(trial, happens(trial->runs[run], witness.item, false, witness.extent),
               "the first read happens");
        int64_t reader = -1;
        for (unsigned i = 0; i < trial->runs[run]->len; i++) {
            const Touch *touch = touch_at(trial->runs[run], i);
            if (!overlaps(touch, witness.extent))
                continue;
            expect(trial, !touch->writes || touch->item == reader, "no store can come first");
            reader = touch->item;
        }
    }
}

static uint32_t random_scalar(GRand *dice)
{
    static const uint32_t edges[] = {0, INT32_MAX, (uint32_t)INT32_MIN, UINT32_MAX - 2};
    return g_rand_int(dice) % 4 ? g_rand_int(dice) % 30
                                : edges[g_rand_int(dice) % G_N_ELEMENTS(edges)];
}

static void try_launch(Trial *trial, GRand *dice)
{
    WorkItem *item = &trial->item;
    item->local_size = 1 + g_rand_int(dice) % 6;
    item->a = random_scalar(dice);
    item->b = random_scalar(dice);
    uint32_t global = item->local_size * (1 + g_rand_int(dice) % 4);
    bool tells_local_size = g_rand_int(dice) % 4;
    trial->exact = tells_local_size && !trial->kernel->uses_data;
    trial->launch->invocation.grid.global[0] = global;
    trial->launch->invocation.grid.local[0] = tells_local_size ? item->local_size : 0;
    set_int(trial->launch, 2, (int32_t)item->a);
    set_int(trial->launch, 3, (int32_t)item->b);
    for (int run = 0; run < CONTENTS; run++) {
        trial->runs[run] = g_array_new(false, false, sizeof(Touch));
        for (size_t i = 0; i < G_N_ELEMENTS(item->data); i++)
            item->data[i] = run == 0 ? 0 : random_scalar(dice);
        for (item->item = 0; item->item < global; item->item++)
            random_kernel_run(trial->kernel, item, trial->runs[run]);
    }

    check_footprint(trial);
    int64_t at = g_rand_int_range(dice, 0, 160);
    const LdcExtent questions[QUESTIONS] = {LDC_EXTENT_ANY, BEFORE_START, past(at), {at, at + 6}};
    for (int i = 0; i < QUESTIONS; i++) {
        check_search(trial, LDC_READ, questions[i]);
        check_search(trial, LDC_WRITE, questions[i]);
        check_first_read(trial, questions[i]);
    }
    for (int run = 0; run < CONTENTS; run++)
        g_array_unref(trial->runs[run]);
}

static void analysis_agrees_with_brute_force(void **state)
{
    (void)state;
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    g_autoptr(GString) source = g_string_new(NULL);
    RandomKernel *kernels[KERNELS];
    char names[KERNELS][16];
    size_t starts[KERNELS + 1] = {0};
    for (int i = 0; i < KERNELS; i++) {
        g_snprintf(names[i], sizeof names[i], "k%d", i);
        kernels[i] = random_kernel_new(dice, names[i], source);
        starts[i + 1] = source->len;
    }
    LdcCode *code = analyze(source->str, "");
    for (int i = 0; i < KERNELS; i++) {
        g_autofree char *own = g_strndup(source->str + starts[i], starts[i + 1] - starts[i]);
        Trial trial = {
            .kernel = kernels[i], .source = own, .launch = launch_kernel(code, names[i], 1, 1)};
        for (int launch = 0; launch < LAUNCHES; launch++)
            try_launch(&trial, dice);
        random_kernel_free(kernels[i]);
    }
    print_message("%d certain, %d none, %d first reads, %d of %d exact questions unanswered\n",
                  tally.certain, tally.none, tally.first_reads, tally.unknown,
                  tally.exact_questions);
    // Answering "unknown" every time would pass all of the above.
    assert_true(tally.certain > KERNELS && tally.none > KERNELS && tally.first_reads > KERNELS / 2);
    assert_true(tally.unknown <= tally.exact_questions / 100);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        seed = (guint32)g_ascii_strtoull(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(analysis_agrees_with_brute_force)};
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
