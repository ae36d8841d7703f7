// Finds code of the program's own that runs between two calls while the device has nothing to do.
#include "analyzer/views/stats/wastes.h"

#include <inttypes.h>

// A shorter pause could be the recording's own work.
enum { MIN_PAUSE_NS = 50000 };

// A time that a thread spent between two calls. All zeros is none.
typedef struct {
    int64_t begin, end;
    const LdcLocation *after, *before;
    uint64_t passes; // how many calls have come from `before`
} Interlude;

typedef struct {
    int64_t returned;            // when its last call did; 0 during a call, and where unknown
    const LdcLocation *location; // of that call
    Interlude longest;           // since its last command
} ThreadState;

typedef struct {
    const LdcCommand *command; // NULL once it is retired
    Interlude interlude;       // the longest before its call
    int64_t end;               // on the device, at the latest
} Work;

typedef struct {
    GHashTable *threads; // by id
    GHashTable *passes;  // the number of calls from each site
    // Of Work, in the order of the calls. Threads retire their commands in another order.
    GQueue works;
    GHashTable *unretired; // those, by command
    int64_t busy_until;    // the latest end of the work before `works`; 0 before any
    bool is_crowded;       // too many commands have waited behind one, and nothing more is said
} State;

static void *state_new(void)
{
    State *state = g_new(State, 1);
    *state = (State){.threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     .passes = g_hash_table_new(NULL, NULL),
                     .unretired = g_hash_table_new(NULL, NULL)};
    return state;
}

static void state_free(void *data)
{
    State *state = data;
    g_hash_table_unref(state->threads);
    g_hash_table_unref(state->passes);
    g_hash_table_unref(state->unretired);
    g_queue_clear_full(&state->works, g_free);
    g_free(state);
}

static ThreadState *thread_state_of(State *state, uint32_t tid)
{
    return ldc_waste_thread_state(state->threads, tid, sizeof(ThreadState));
}

static uint64_t length_of(int64_t begin, int64_t end)
{
    return end > begin ? (uint64_t)end - (uint64_t)begin : 0;
}

static void end_interlude(State *state, const LdcCall *call)
{
    ThreadState *thread = thread_state_of(state, call->tid);
    if (!thread->returned)
        return;
    void *site = (void *)ldc_location_site(call->location);
    uint64_t passes = GPOINTER_TO_SIZE(g_hash_table_lookup(state->passes, site)) + 1;
    g_hash_table_insert(state->passes, site, LDC_KEY(passes));
    if (length_of(thread->returned, call->time) >
        length_of(thread->longest.begin, thread->longest.end))
        thread->longest =
            (Interlude){thread->returned, call->time, thread->location, call->location, passes};
    thread->returned = 0;
}

static void on_called(void *finder, const LdcCall *call)
{
    if (call->process->is_timed)
        end_interlude(ldc_waste_state(finder, call->process), call);
}

// The shim writes a call's duration after its own work, so that is no part of an interlude.
static void on_timed(void *finder, LdcProcess *process, const LdcLastCall *call, int64_t begin,
                     int64_t duration)
{
    (void)begin, (void)duration;
    ThreadState *thread = thread_state_of(ldc_waste_state(finder, process), call->tid);
    thread->returned = process->last_time;
    thread->location = call->location;
}

static void on_enqueued(void *finder, LdcCommand *command)
{
    if (command->call.status != 0 || !command->call.process->is_timed ||
        (command->kind == LDC_COMMAND_OTHER && !ldc_command_computes(command)))
        return;
    State *state = ldc_waste_state(finder, command->call.process);
    state->is_crowded |= state->works.length > 2 * LDC_MAX_IN_FLIGHT;
    if (state->is_crowded)
        return;
    end_interlude(state, &command->call);
    ThreadState *thread = thread_state_of(state, command->call.tid);
    Work *work = g_memdup2(&(Work){.command = command, .interlude = thread->longest}, sizeof *work);
    thread->longest = (Interlude){0};
    g_queue_push_tail(&state->works, work);
    g_hash_table_insert(state->unretired, command, work);
}

static void judge(LdcWasteFinder *finder, LdcProcess *process, const Interlude *interlude,
                  int64_t busy_until)
{
    uint64_t idle = length_of(MAX(interlude->begin, busy_until), interlude->end);
    if (!busy_until || idle < MIN_PAUSE_NS)
        return;
    LdcWaste *waste =
        ldc_waste_add(finder, &(LdcCall){.process = process, .location = interlude->before}, true);
    waste->earlier = interlude->after;
    waste->passes = interlude->passes; // the system, too, holds a thread up now and then
    ldc_waste_add_cost(waste, idle);
}

static void on_retired(void *finder, LdcCommand *command)
{
    LdcProcess *process = command->call.process;
    State *state = ldc_waste_state(finder, process);
    Work *work;
    if (!g_hash_table_steal_extended(state->unretired, command, NULL, (void **)&work))
        return;
    // A command without times may have run until the host learned of its end.
    work->end = command->times.is_known            ? command->times.end
                : ldc_command_is_finished(command) ? process->last_time
                                                   : INT64_MAX;
    work->command = NULL;
    while ((work = g_queue_peek_head(&state->works)) && !work->command) {
        // A lost or unfollowed call may have given the device work.
        if (!process->has_gaps && process->has_start && !process->is_blind &&
            !process->extension_calls)
            judge(finder, process, &work->interlude, state->busy_until);
        state->busy_until = MAX(state->busy_until, work->end);
        g_free(g_queue_pop_head(&state->works));
    }
}

static char *describe(const LdcWaste *waste)
{
    return g_strdup_printf("%" PRIu64 " times the device is idle while the host runs its own code "
                           "before this call",
                           waste->count);
}

static const LdcObserver observer = {
    .enqueued = on_enqueued, .called = on_called, .timed = on_timed, .retired = on_retired};

const LdcWasteClass ldc_waste_idle = {
    .name = "idle-device",
    .observer = &observer,
    .state_new = state_new,
    .state_free = state_free,
    .least_count = 16,
    .is_relative = true,
    .describe = describe,
    .fix = "shorten that code, or enqueue more work before it, so that the two overlap",
    .at_earlier = "that code begins after this call"};
