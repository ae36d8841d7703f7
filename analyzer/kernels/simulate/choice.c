// Chooses the work-groups of a launch that are run, and their order.
//
// Faults gather at the corners of the grid, and races between neighbours, so those groups come
// first. Then come groups that take other paths, and groups that the slice shows to touch the same
// bytes as an earlier one. What the budget leaves goes to the rest, in order.
#include "analyzer/kernels/limits.h"
#include "analyzer/kernels/simulate/simulator.h"

enum { MOST_CHOSEN = 64, MOST_PATHS = 12, MOST_PROBES = 24 };

typedef struct {
    LdcSimulator *run;
    uint64_t last[3]; // the highest id in each dimension
    int64_t floor;    // no group but the first two is begun with fewer steps left
    bool is_cut;      // a group did not end for lack of steps
} Choice;

static const LdcWorkGroup *find_group(const LdcSimulator *run, guint among, const uint64_t id[3])
{
    for (guint i = 0; i < among; i++)
        if (memcmp(ldc_simulator_group(run, i)->id, id, 3 * sizeof *id) == 0)
            return ldc_simulator_group(run, i);
    return NULL;
}

static bool can_go_on(const Choice *choice)
{
    return !choice->is_cut && choice->run->steps > choice->floor &&
           choice->run->groups->len < MOST_CHOSEN;
}

// Runs the group unless it has run, and returns the hash of its comparisons.
static uint64_t path_of(Choice *choice, const uint64_t id[3])
{
    LdcSimulator *run = choice->run;
    if (!find_group(run, run->groups->len, id))
        choice->is_cut |= !ldc_simulate_work_group(run, id);
    return find_group(run, run->groups->len, id)->path;
}

static void run_corners(Choice *choice)
{
    enum { LAST = 2, BEFORE_LAST };
    static const uint8_t corners[][3] = {{0, 0, 0},
                                         {LAST, LAST, LAST},
                                         {1, 0, 0},
                                         {0, 1, 0},
                                         {0, 0, 1},
                                         {LAST, 0, 0},
                                         {0, LAST, 0},
                                         {BEFORE_LAST, LAST, LAST},
                                         {LAST, BEFORE_LAST, LAST}};
    LdcSimulator *run = choice->run;
    int64_t given = run->steps;
    for (size_t i = 0; i < G_N_ELEMENTS(corners) && !choice->is_cut; i++) {
        uint64_t id[3];
        for (size_t j = 0; j < 3; j++) {
            uint64_t corner = corners[i][j], last = choice->last[j];
            id[j] = corner < LAST ? MIN(corner, last) : last - MIN(corner - LAST, last);
        }
        // A second group is worth its steps if it can be expected to end.
        if (i == 0 || (i == 1 ? run->steps > given / 2 : can_go_on(choice)))
            path_of(choice, id);
    }
}

// Looks for other paths between two groups of one line. A comparison of a value that grows with the
// id has one outcome throughout if it has that at both ends.
static void bisect(Choice *choice, const uint64_t line[3], size_t dimension, uint64_t low,
                   uint64_t high)
{
    uint64_t ends[2][3];
    for (size_t i = 0; i < 2; i++) {
        memcpy(ends[i], line, sizeof ends[i]);
        ends[i][dimension] = i ? high : low;
    }
    if (!can_go_on(choice))
        return;
    uint64_t path = path_of(choice, ends[0]);
    if (!can_go_on(choice) || path_of(choice, ends[1]) == path || high - low < 2)
        return;
    // Most often only the group at the very edge differs.
    uint64_t middle = high == choice->last[dimension] ? high - 1
                      : low == 0                      ? 1
                                                      : low + (high - low) / 2;
    bisect(choice, line, dimension, low, middle);
    bisect(choice, line, dimension, middle, high);
}

static void run_other_paths(Choice *choice)
{
    const LdcSimulator *run = choice->run;
    for (guint i = 0, paths = 0; i < run->groups->len && paths < MOST_PATHS; i++) {
        LdcWorkGroup group = *ldc_simulator_group(run, i);
        guint first = 0;
        while (ldc_simulator_group(run, first)->path != group.path)
            first++;
        paths += first == i;
        for (size_t dimension = 0; first == i && dimension < 3; dimension++)
            bisect(choice, group.id, dimension, 0, choice->last[dimension]);
    }
}

typedef struct {
    Choice *choice;
    bool is_atomic; // the access whose rival is looked for
} Probe;

static bool run_group_of(const LdcWitness *witness, void *data)
{
    const Probe *probe = data;
    const LdcSimulator *run = probe->choice->run;
    uint64_t id[3];
    for (size_t i = 0; i < 3; i++)
        id[i] = (witness->item[i] - run->invocation->grid.offset[i]) / run->group_size[i];
    if ((probe->is_atomic && witness->is_atomic) || find_group(run, run->groups->len, id))
        return true;
    path_of(probe->choice, id);
    return false;
}

static void run_rivals_of(Choice *choice, LdcItemStep step)
{
    const LdcSimulator *run = choice->run;
    const LdcSimulatedRegion *region = &run->regions[step.region - 1];
    Probe probe = {choice, run->plan->body->instructions[step.instruction].flags & LDC_BODY_ATOMIC};
    for (size_t i = 0; i < run->plan->kernel->parameter_count; i++) {
        int64_t begin = region->base + step.offset - run->regions[i].base;
        for (LdcDirection direction = step.flags & LDC_STEP_WRITES ? LDC_READ : LDC_WRITE;
             direction <= LDC_WRITE; direction++)
            if (run->regions[i].shadow == region->shadow && can_go_on(choice))
                ldc_invocation_probe_accesses(run->invocation, i, direction,
                                              (LdcExtent){begin, begin + step.size}, run_group_of,
                                              &probe);
    }
}

// Takes each instruction's first access to a buffer that the kernel writes.
static void run_rivals(Choice *choice)
{
    const LdcSimulator *run = choice->run;
    g_autoptr(GHashTable) probed = g_hash_table_new(NULL, NULL);
    for (guint i = 1, count = run->log->len;
         i < count && g_hash_table_size(probed) < MOST_PROBES && can_go_on(choice); i++) {
        LdcItemStep step = *ldc_simulator_step(run, i);
        if (step.region && run->regions[step.region - 1].space == LDC_MEMORY_SPACE_GLOBAL &&
            g_hash_table_add(probed, GINT_TO_POINTER(step.instruction)))
            run_rivals_of(choice, step);
    }
}

// Returns whether none was left out.
static bool run_others(Choice *choice, uint64_t most_items)
{
    LdcSimulator *run = choice->run;
    guint chosen = run->groups->len;
    uint64_t size = run->group_size[0] * run->group_size[1] * run->group_size[2], items = 0, id[3];
    for (id[2] = 0; id[2] <= choice->last[2]; id[2]++)
        for (id[1] = 0; id[1] <= choice->last[1]; id[1]++)
            for (id[0] = 0; id[0] <= choice->last[0]; id[0]++, items += size) {
                if (find_group(run, chosen, id))
                    continue;
                if (items >= most_items || run->steps <= choice->floor)
                    return false;
                if (ldc_simulator_is_half_full(run))
                    ldc_simulator_start_over(run, chosen);
                if (!ldc_simulate_work_group(run, id))
                    return false;
            }
    return true;
}

// Whether the other groups can be expected to end, if they are like those that have taken `spent`.
static bool can_run_all(const Choice *choice, int64_t spent)
{
    double count = 1;
    for (size_t i = 0; i < 3; i++)
        count *= (double)choice->last[i] + 1;
    return count * (double)spent / choice->run->groups->len < (double)choice->run->steps;
}

void ldc_simulate_work_groups(LdcSimulator *run, LdcSimulationAim aim)
{
    int64_t given = run->steps;
    bool wants_all = aim == LDC_SIMULATE_CONTENTS;
    Choice choice = {run, .floor = wants_all ? 0 : given - given / LDC_FURTHER_GROUPS_SHARE};
    for (size_t i = 0; i < 3; i++)
        choice.last[i] = (run->invocation->grid.global[i] - 1) / run->group_size[i];
    run_corners(&choice);
    run_other_paths(&choice);
    run_rivals(&choice);
    if (aim == LDC_SIMULATE_BOUNDS && !run->result->has_unchecked_access && !run->result->gaps &&
        can_run_all(&choice, given - run->steps)) {
        wants_all = true;
        choice.floor = 0;
    }
    run->result->has_all_groups =
        !choice.is_cut && run_others(&choice, wants_all ? UINT64_MAX : LDC_LIMIT_SIMULATED_ITEMS);
}
