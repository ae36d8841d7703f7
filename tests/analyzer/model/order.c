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

static size_t pick(World *world, size_t limit)
{
    return (size_t)g_rand_int_range(world->random, 0, (int)limit);
}

static uint64_t closure(const World *world, uint64_t nodes)
{
    for (size_t i = 0; i < world->count; i++)
        nodes |= nodes & BIT(i) ? world->before[i] : 0;
    return nodes;
}

static void enqueue(World *world)
{
    size_t queue = pick(world, QUEUES), wait_count = world->count ? pick(world, 4) : 0;
    LdcStep step = pick(world, 3) ? LDC_STEP_PLAIN : (LdcStep)pick(world, 3);
    LdcStamp waits[4];
    uint64_t direct = world->barriers[queue];
    for (size_t i = 0; i < wait_count; i++) {
        size_t node = world->count - 1 - pick(world, MIN(world->count, 12));
        waits[i] = world->stamps[node];
        direct |= BIT(node);
    }
    if (world->timelines[queue].in_order || (step != LDC_STEP_PLAIN && !wait_count))
        direct |= world->members[queue];
    bool is_coarse = false;
    world->stamps[world->count] =
        ldc_timeline_enqueue(&world->timelines[queue], step, waits, wait_count, &is_coarse);
    assert_false(is_coarse);
    world->before[world->count] = closure(world, direct);
    world->members[queue] |= BIT(world->count);
    world->barriers[queue] |= step == LDC_STEP_BARRIER ? BIT(world->count) : 0;
    world->count++;
}

// No wait returns while a gate holds its commands back.
static void wait_for(World *world, const LdcStamp *stamp, uint64_t nodes, uint64_t opened_gate)
{
    nodes = closure(world, nodes);
    if (nodes & world->gates & ~world->complete & ~opened_gate)
        return;
    ldc_stamp_complete(stamp);
    world->complete |= nodes;
}

static void step(World *world)
{
    size_t choice = pick(world, 20), node = world->count ? pick(world, world->count) : 0;
    if (choice == 0) {
        world->gates |= BIT(world->count);
        world->stamps[world->count++] = ldc_stamp_new_gate();
    } else if (choice == 1) {
        size_t queue = pick(world, QUEUES);
        LdcStamp now = ldc_timeline_now(&world->timelines[queue]);
        wait_for(world, &now, world->members[queue], 0);
        ldc_stamp_clear(&now);
    } else if (choice < 6 && world->count) {
        wait_for(world, &world->stamps[node], BIT(node), BIT(node));
    } else {
        enqueue(world);
    }
}

static void compare(const World *world)
{
    for (size_t a = 0; a < world->count; a++) {
        bool is_complete = world->complete & BIT(a);
        assert_int_equal(ldc_stamp_is_complete(&world->stamps[a]), is_complete);
        assert_int_equal(ldc_stamp_shut_gate(&world->stamps[a]) != NULL,
                         (world->before[a] & world->gates & ~world->complete) != 0);
        size_t last = world->count - 1;
        if (!is_complete && a != last)
            assert_int_equal(ldc_stamp_precedes(&world->stamps[a], &world->stamps[last]),
                             (world->before[last] & BIT(a)) != 0);
    }
}

static void agrees_with_the_matrix(void **state)
{
    (void)state;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        World world = {.random = g_rand_new_with_seed(seed)};
        for (size_t i = 0; i < QUEUES; i++)
            ldc_timeline_init(&world.timelines[i], pick(&world, 2));
        while (world.count < NODES) {
            step(&world);
            compare(&world);
        }
        for (size_t i = 0; i < NODES; i++)
            ldc_stamp_clear(&world.stamps[i]);
        for (size_t i = 0; i < QUEUES; i++)
            ldc_timeline_clear(&world.timelines[i]);
        g_rand_free(world.random);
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
