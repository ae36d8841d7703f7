// Finds a loop that waits for a small result on each step, before it launches the next one.
#include "analyzer/views/stats/wastes.h"

#include <inttypes.h>

// Without times, a wait after more launches than this is taken to be rare enough.
enum { MAX_UNTIMED_LAUNCHES = 16 };

// One step of a thread's loop.
typedef struct {
    uint64_t launches;
    uint64_t launches_of_all; // the process's count at its last launch
    LdcCommand *download;     // the first after those, if it is small and of their queue; held
    bool has_download;        // of any kind
    uint64_t queue;           // the handle of the last launch's
} Step;

typedef struct {
    GHashTable *steps; // by thread
    uint64_t queue;    // the handle of the one that had a launch last
    uint64_t launches;
    bool has_several_queues;
} State;

static void step_free(void *step)
{
    ldc_command_drop(((Step *)step)->download);
    g_free(step);
}

static void *state_new(void)
{
    State *state = g_new(State, 1);
    *state = (State){.steps = g_hash_table_new_full(NULL, NULL, NULL, step_free)};
    return state;
}

static void state_free(void *state)
{
    g_hash_table_unref(((State *)state)->steps);
    g_free(state);
}

// A loop that reads the value a step late has enqueued `next` before it waits. Where another thread
// has launched meanwhile, the device was not left alone.
static void end_step(LdcWasteFinder *finder, const State *state, Step *step, const LdcCommand *next)
{
    LdcCommand *download = step->download;
    const LdcProcess *process = next->call.process;
    if (download && step->launches_of_all == state->launches &&
        download->order_epoch == process->order_epoch && ldc_stamp_is_complete(&download->stamp) &&
        (process->is_timed || step->launches <= MAX_UNTIMED_LAUNCHES)) {
        LdcWaste *waste =
            ldc_waste_add(finder, &download->call, process->is_timed && !state->has_several_queues);
        ldc_waste_add_pause(finder, waste, download, next, UINT64_MAX);
    }
    ldc_command_drop(download);
    *step = (Step){0};
}

static void on_enqueued(void *finder, LdcCommand *command)
{
    bool computes = ldc_command_computes(command);
    bool works = command->kind == LDC_COMMAND_FILL || command->kind == LDC_COMMAND_COPY;
    if (command->call.status != 0 || command->call.is_node ||
        (!computes && !works && !ldc_command_downloads(command)))
        return;
    State *state = ldc_waste_state(finder, command->call.process);
    Step *step = ldc_waste_thread_state(state->steps, command->call.tid, sizeof *step);
    uint64_t queue = command->call.record->queue;
    if (computes) {
        state->has_several_queues |= state->queue && state->queue != queue;
        if (step->has_download)
            end_step(finder, state, step, command);
        step->launches++;
        step->launches_of_all = ++state->launches;
        step->queue = state->queue = queue;
    } else if (works) {
        if (step->download && !ldc_stamp_is_complete(&step->download->stamp))
            g_clear_pointer(&step->download, ldc_command_drop);
    } else if (step->launches && !step->has_download) {
        step->has_download = true;
        if (ldc_waste_is_small_transfer(command) && command->is_ordered && queue == step->queue &&
            command->queue->timeline.in_order)
            step->download = ldc_command_hold(command);
    }
}

static char *describe(const LdcWaste *waste)
{
    return g_strdup_printf("%" PRIu64 " steps wait here for a small result, and the device %s idle "
                           "until the next launch",
                           waste->count, waste->is_certain ? "is" : "may be");
}

static const LdcObserver observer = {.enqueued = on_enqueued};

const LdcWasteClass ldc_waste_value = {
    .name = "wait-for-value",
    .observer = &observer,
    .state_new = state_new,
    .state_free = state_free,
    .least_count = 16,
    .typical_cost = 20000,
    .is_relative = true,
    .describe = describe,
    .fix = "keep the value on the device and read it less often, or enqueue the next step before "
           "you wait for it"};
