// Finds a thread that waits after a launch, and then goes on in the same in-order queue.
#include "analyzer/views/stats/wastes.h"

#include <inttypes.h>

// What a thread has done since its last command.
typedef struct {
    LdcCommand *launch; // that command, if it is a launch that was alone since a wait; held
    bool has_reason;    // a launch, or a use of host memory, has been under way since the last wait
    bool asks_times;    // which only a complete command has
    LdcCall wait;       // the first after `launch`; without a function before it
    int64_t duration;   // of that wait; negative where unknown
} Habit;

// What the cost needs, once the next command has its times.
typedef struct {
    LdcWaste *waste;
    LdcCommand *earlier; // held
    uint64_t waited;
} Charge;

typedef struct {
    GHashTable *habits;  // by thread
    GHashTable *charges; // by the next command
    uint64_t queue;      // the handle of the one that was used last
    bool has_several_queues;
} State;

static void habit_free(void *habit)
{
    ldc_command_drop(((Habit *)habit)->launch);
    g_free(habit);
}

static void charge_free(void *charge)
{
    ldc_command_drop(((Charge *)charge)->earlier);
    g_free(charge);
}

static void *state_new(void)
{
    State *state = g_new(State, 1);
    *state = (State){.habits = g_hash_table_new_full(NULL, NULL, NULL, habit_free),
                     .charges = g_hash_table_new_full(NULL, NULL, NULL, charge_free)};
    return state;
}

static void state_free(void *data)
{
    State *state = data;
    g_hash_table_unref(state->habits);
    g_hash_table_unref(state->charges);
    g_free(state);
}

static Habit *habit_of(State *state, uint32_t tid)
{
    Habit *habit = g_hash_table_lookup(state->habits, LDC_KEY(tid));
    if (!habit) {
        habit = g_new0(Habit, 1);
        g_hash_table_insert(state->habits, LDC_KEY(tid), habit);
    }
    return habit;
}

// Whether the host, or another interface, could look at the launch's memory with no command.
static bool shares_memory(const LdcCommand *command)
{
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcMemory *memory = command->accesses[i].memory;
        if (memory->flags & LDC_MEMORY_USE_HOST || memory->kind == LDC_MEMORY_SVM ||
            memory->storage->is_untracked || memory->storage->mappings.length)
            return true;
    }
    return !command->launch.is_sure || command->call.process->has_indirect_access;
}

static bool was_needless(const Habit *habit, const LdcCommand *next)
{
    const LdcCommand *launch = habit->launch;
    return launch && habit->wait.function && next->kind != LDC_COMMAND_OTHER && next->is_ordered &&
           next->queue == launch->queue && next->queue->timeline.in_order &&
           launch->order == next->call.process->order && ldc_stamp_is_complete(&launch->stamp) &&
           !shares_memory(launch);
}

static void on_enqueued(void *finder, LdcCommand *command)
{
    if (command->call.status != 0)
        return;
    State *state = ldc_waste_state(finder, command->call.process);
    Habit *habit = habit_of(state, command->call.tid);
    uint64_t queue = command->call.record->queue;
    state->has_several_queues |= state->queue && state->queue != queue;
    state->queue = queue;
    if (was_needless(habit, command)) {
        bool is_certain = !state->has_several_queues && !habit->asks_times;
        Charge charge = {ldc_waste_add(finder, &habit->wait, is_certain), NULL,
                         (uint64_t)habit->duration};
        if (habit->duration >= 0) {
            charge.earlier = g_steal_pointer(&habit->launch);
            g_hash_table_insert(state->charges, command, g_memdup2(&charge, sizeof charge));
        }
    }
    bool is_alone = command->kind == LDC_COMMAND_LAUNCH && !habit->has_reason;
    ldc_command_drop(habit->launch);
    *habit = (Habit){.launch = is_alone ? ldc_command_hold(command) : NULL,
                     .has_reason = !command->is_blocking &&
                                   (habit->has_reason || command->kind != LDC_COMMAND_FILL)};
}

static bool waits_only_for_lane(const LdcCall *call, const LdcLane *lane)
{
    const GArray *waits = ldc_thread_call(call->process->thread)->waits;
    for (guint i = 0; i < waits->len; i++) {
        if (g_array_index(waits, LdcStamp, i).lane != lane)
            return false;
    }
    return true;
}

static void on_called(void *finder, const LdcCall *call)
{
    if (call->function->role == LDC_ROLE_PROFILING_QUERY)
        habit_of(ldc_waste_state(finder, call->process), call->tid)->asks_times = true;
    // OpenMP's waits are the runtime's, and not the program's.
    if (call->record->kind != LDC_RECORD_WAIT || call->status != 0 || call->function->openmp)
        return;
    Habit *habit = habit_of(ldc_waste_state(finder, call->process), call->tid);
    habit->has_reason = false;
    if (!habit->launch || habit->wait.function)
        return;
    if (!waits_only_for_lane(call, habit->launch->stamp.lane))
        g_clear_pointer(&habit->launch, ldc_command_drop);
    habit->wait = *call;
    habit->wait.record = NULL;
    habit->duration = -1;
}

static void on_timed(void *finder, LdcProcess *process, const LdcLastCall *call, int64_t begin,
                     int64_t duration)
{
    (void)begin;
    if (!call->can_block)
        return;
    Habit *habit = habit_of(ldc_waste_state(finder, process), call->tid);
    if (habit->wait.function && habit->wait.seq == call->seq)
        habit->duration = duration;
}

// Without the wait the next command would have come earlier: by no more than the wait took, and no
// more than the queue stood idle.
static void on_retired(void *finder, LdcCommand *command)
{
    State *state = ldc_waste_state(finder, command->call.process);
    const Charge *charge = g_hash_table_lookup(state->charges, command);
    if (!charge)
        return;
    if (command->times.is_known && charge->earlier->times.is_known) {
        int64_t end = charge->earlier->times.end, start = MAX(command->times.start, end);
        ldc_waste_charge(charge->waste, MIN((uint64_t)start - (uint64_t)end, charge->waited));
    }
    g_hash_table_remove(state->charges, command);
}

static char *describe(const LdcWaste *waste)
{
    return g_strdup_printf("%" PRIu64 " waits, each after a single launch, %s", waste->count,
                           waste->is_certain
                               ? "are needless: the queue keeps the next command in order"
                               : "may be needless, unless another queue or a query of "
                                 "times relies on them");
}

static const LdcObserver observer = {
    .enqueued = on_enqueued, .called = on_called, .timed = on_timed, .retired = on_retired};

const LdcWasteClass ldc_waste_wait = {.name = "finish-after-launch",
                                      .observer = &observer,
                                      .state_new = state_new,
                                      .state_free = state_free,
                                      .least_count = 4,
                                      .typical_cost = 10000,
                                      .describe = describe,
                                      .fix = "wait only where the host needs a result"};
