// Random queues, wait lists, user events and waits, against a matrix of who precedes whom.
#include "analyzer/model/order.h"
#include "tests/unit.h"

#include <glib.h>

enum { NODES = 64, QUEUES = 4, SEEDS = 2000 };

#define BIT(node) (UINT64_C(1) << (node))

typedef struct {
    GRand *random;
    LdcTimeline timelines[QUEUES];
    uint64_t members[QUEUES], barriers[QUEUES];
    size_t count;
    LdcStamp stamps[NODES];
    uint64_t before[NODES]; // all that precede each node
    uint64_t complete, gates;
} World;

static size_t pick(World *shared, size_t limit)
{
    return (size_t)g_rand_int_range(shared->random, 0, (int)limit);
}

static uint64_t closure(const World *shared, uint64_t nodes)
{
    for (size_t i = 0; i < shared->count; i++)
        nodes |= nodes & BIT(i) ? shared->before[i] : 0;
    return nodes;
}

static void enqueue(World *shared)
{
    size_t queue = pick(shared, QUEUES), wait_count = shared->count ? pick(shared, 4) : 0;
    LdcStep step = pick(shared, 3) ? LDC_STEP_PLAIN : (LdcStep)pick(shared, 3);
    LdcStamp waits[4];
    uint64_t direct = shared->barriers[queue];
    for (size_t i = 0; i < wait_count; i++) {
        size_t node = shared->count - 1 - pick(shared, MIN(shared->count, 12));
        waits[i] = shared->stamps[node];
        direct |= BIT(node);
    }
    if (shared->timelines[queue].in_order || (step != LDC_STEP_PLAIN && !wait_count))
        direct |= shared->members[queue];
    bool is_coarse = false;
    shared->stamps[shared->count] =
        ldc_timeline_enqueue(&shared->timelines[queue], step, waits, wait_count, &is_coarse);
    assert_false(is_coarse);
    shared->before[shared->count] = closure(shared, direct);
    shared->members[queue] |= BIT(shared->count);
    shared->barriers[queue] |= step == LDC_STEP_BARRIER ? BIT(shared->count) : 0;
    shared->count++;
}

// No wait returns while a gate holds its commands back.
static void wait_for(World *shared, const LdcStamp *stamp, uint64_t nodes, uint64_t opened_gate)
{
    nodes = closure(shared, nodes);
    if (nodes & shared->gates & ~shared->complete & ~opened_gate)
        return;
    ldc_stamp_complete(stamp);
    shared->complete |= nodes;
}

static void step(World *shared)
{
    size_t choice = pick(shared, 20), node = shared->count ? pick(shared, shared->count) : 0;
    if (choice == 0) {
        shared->gates |= BIT(shared->count);
        shared->stamps[shared->count++] = ldc_stamp_new_gate();
    } else if (choice == 1) {
        size_t queue = pick(shared, QUEUES);
        LdcStamp now = ldc_timeline_now(&shared->timelines[queue]);
        wait_for(shared, &now, shared->members[queue], 0);
        ldc_stamp_clear(&now);
    } else if (choice < 6 && shared->count) {
        wait_for(shared, &shared->stamps[node], BIT(node), BIT(node));
    } else {
        enqueue(shared);
    }
}

static void compare(const World *shared)
{
    for (size_t a = 0; a < shared->count; a++) {
        bool is_complete = shared->complete & BIT(a);
        assert_int_equal(ldc_stamp_is_complete(&shared->stamps[a]), is_complete);
        assert_int_equal(ldc_stamp_shut_gate(&shared->stamps[a]) != NULL,
                         (shared->before[a] & shared->gates & ~shared->complete) != 0);
        size_t last = shared->count - 1;
        if (!is_complete && a != last)
            assert_int_equal(ldc_stamp_precedes(&shared->stamps[a], &shared->stamps[last]),
                             (shared->before[last] & BIT(a)) != 0);
    }
}

static void agrees_with_the_matrix(void **state)
{
    (void)state;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        World shared = {.random = g_rand_new_with_seed(seed)};
        for (size_t i = 0; i < QUEUES; i++)
            ldc_timeline_init(&shared.timelines[i], pick(&shared, 2));
        while (shared.count < NODES) {
            step(&shared);
            compare(&shared);
        }
        for (size_t i = 0; i < NODES; i++)
            ldc_stamp_clear(&shared.stamps[i]);
        for (size_t i = 0; i < QUEUES; i++)
            ldc_timeline_clear(&shared.timelines[i]);
        g_rand_free(shared.random);
    }
}

static void a_full_clock_orders_more_and_says_so(void **state)
{
    (void)state;
    enum { COUNT = 2 * LDC_MAX_CLOCK };
    LdcTimeline timeline;
    LdcStamp stamps[COUNT];
    bool is_coarse = false;
    ldc_timeline_init(&timeline, false);
    for (size_t i = 0; i < COUNT; i++)
        stamps[i] = ldc_timeline_enqueue(&timeline, LDC_STEP_PLAIN, NULL, 0, &is_coarse);
    assert_false(is_coarse);
    LdcStamp all = ldc_timeline_enqueue(&timeline, LDC_STEP_PLAIN, stamps, COUNT, &is_coarse);
    assert_true(is_coarse);
    for (size_t i = 0; i < COUNT; i++) {
        assert_true(ldc_stamp_precedes(&stamps[i], &all));
        ldc_stamp_clear(&stamps[i]);
    }
    ldc_stamp_clear(&all);
    ldc_timeline_clear(&timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_matrix),
                                       cmocka_unit_test(a_full_clock_orders_more_and_says_so)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
