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
} ThreadState;

typedef struct {
    GHashTable *threads; // by thread
    uint64_t queue;      // the handle of the one that was used last
    bool has_several_queues;
} State;

static void thread_state_free(void *thread)
{
    ldc_command_drop(((ThreadState *)thread)->launch);
    g_free(thread);
}

static void *state_new(void)
{
    State *state = g_new(State, 1);
    *state = (State){.threads = g_hash_table_new_full(NULL, NULL, NULL, thread_state_free)};
    return state;
}

static void state_free(void *data)
{
    State *state = data;
    g_hash_table_unref(state->threads);
    g_free(state);
}

static ThreadState *thread_state_of(State *state, uint32_t tid)
{
    return ldc_waste_thread_state(state->threads, tid, sizeof(ThreadState));
}

// Whether the host, or another interface, could look at the launch's memory with no command.
static bool shares_memory(const LdcCommand *command)
{
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcMemory *memory = command->accesses[i].memory;
        if (memory->flags & LDC_MEMORY_USE_HOST || memory->kind == LDC_MEMORY_SVM ||
            memory->storage->is_untracked || ldc_storage_mappings(memory->storage)->length)
            return true;
    }
    return !command->launch.is_sure || command->call.process->has_indirect_access;
}

static bool was_needless(const ThreadState *thread, const LdcCommand *next)
{
    const LdcCommand *launch = thread->launch;
    return launch && thread->wait.function && next->kind != LDC_COMMAND_OTHER && next->is_ordered &&
           next->queue == launch->queue && next->queue->timeline.in_order &&
           launch->order_epoch == next->call.process->order_epoch &&
           ldc_stamp_is_complete(&launch->stamp) && !shares_memory(launch);
}

static void on_enqueued(void *finder, LdcCommand *command)
{
    if (command->call.status != 0)
        return;
    State *state = ldc_waste_state(finder, command->call.process);
    ThreadState *thread = thread_state_of(state, command->call.tid);
    uint64_t queue = command->call.record->queue;
    state->has_several_queues |= state->queue && state->queue != queue;
    state->queue = queue;
    if (was_needless(thread, command)) {
        bool is_certain = !state->has_several_queues && !thread->asks_times;
        LdcWaste *waste = ldc_waste_add(finder, &thread->wait, is_certain);
        // Without the wait this command would have come earlier: by no more than the wait took,
        // and no more than the queue stood idle.
        if (thread->duration >= 0)
            ldc_waste_add_pause(finder, waste, thread->launch, command, (uint64_t)thread->duration);
    }
    bool is_alone = command->kind == LDC_COMMAND_LAUNCH && !thread->has_reason;
    ldc_command_drop(thread->launch);
    *thread =
        (ThreadState){.launch = is_alone ? ldc_command_hold(command) : NULL,
                      .has_reason = !command->is_blocking &&
                                    (thread->has_reason || command->kind != LDC_COMMAND_FILL)};
}

static void on_called(void *finder, const LdcCall *call)
{
    if (call->function->role == LDC_ROLE_PROFILING_QUERY)
        thread_state_of(ldc_waste_state(finder, call->process), call->tid)->asks_times = true;
    // The program cannot avoid a runtime's own waits.
    if (call->record->kind != LDC_RECORD_WAIT || call->status != 0 ||
        call->function->api->reports_events)
        return;
    ThreadState *thread = thread_state_of(ldc_waste_state(finder, call->process), call->tid);
    thread->has_reason = false;
    if (!thread->launch || thread->wait.function)
        return;
    if (!ldc_waste_waits_only_for(call, thread->launch->stamp.lane))
        g_clear_pointer(&thread->launch, ldc_command_drop);
    thread->wait = *call;
    thread->wait.record = NULL;
    thread->duration = -1;
}

static void on_timed(void *finder, LdcProcess *process, const LdcLastCall *call, int64_t begin,
                     int64_t duration)
{
    (void)begin;
    if (!call->can_block)
        return;
    ThreadState *thread = thread_state_of(ldc_waste_state(finder, process), call->tid);
    if (thread->wait.function && thread->wait.seq == call->seq)
        thread->duration = duration;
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
    .enqueued = on_enqueued, .called = on_called, .timed = on_timed};

const LdcWasteClass ldc_waste_wait = {.name = "finish-after-launch",
                                      .observer = &observer,
                                      .state_new = state_new,
                                      .state_free = state_free,
                                      .least_count = 4,
                                      .typical_cost = 10000,
                                      .describe = describe,
                                      .fix = "wait only where the host needs a result"};
