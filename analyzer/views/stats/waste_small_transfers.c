// Finds a line at which the host waits for many small transfers, one at a time.
#include "analyzer/model/text.h"
#include "analyzer/views/stats/distribution.h"
#include "analyzer/views/stats/wastes.h"

#include <inttypes.h>

typedef struct {
    LdcCommand *transfer; // the thread's last command, if that is a small transfer; held
    LdcWaste *waste;      // that it was counted in; or NULL
    uint64_t waited;      // nanoseconds in its call, and in the wait for it
    bool has_computed;    // the thread has launched something since its last download
    bool is_busy;         // it has enqueued something since its last wait
} ThreadState;

static void thread_state_free(void *thread)
{
    ldc_command_drop(((ThreadState *)thread)->transfer);
    g_free(thread);
}

// The state is a table of ThreadState, by thread.
static void *state_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, thread_state_free);
}

static ThreadState *thread_state_of(LdcWasteFinder *finder, LdcProcess *process, uint32_t tid)
{
    return ldc_waste_thread_state(ldc_waste_state(finder, process), tid, sizeof(ThreadState));
}

static void count(LdcWasteFinder *finder, ThreadState *thread)
{
    thread->waste = ldc_waste_add(finder, &thread->transfer->call, true);
    ldc_accumulate(&thread->waste->bytes, ldc_waste_transfer_size(thread->transfer));
}

static void on_enqueued(void *finder, LdcCommand *command)
{
    if (command->call.status != 0 || command->kind == LDC_COMMAND_UNMAP ||
        (command->kind == LDC_COMMAND_OTHER && !ldc_command_computes(command)))
        return;
    ThreadState *thread = thread_state_of(finder, command->call.process, command->call.tid);
    if (thread->waste && thread->waited)
        ldc_waste_add_pause(finder, thread->waste, thread->transfer, command, thread->waited);
    bool is_download = ldc_command_downloads(command);
    bool blocks = command->is_blocking || command->call.record->drains_queue;
    // The first download after a launch fetches its result, which is another kind of waste at most.
    // A wait that also covers other commands is not the transfer's own.
    bool may_count = ldc_waste_is_small_transfer(command) &&
                     !(is_download && thread->has_computed) && (blocks || !thread->is_busy);
    ldc_command_drop(thread->transfer);
    *thread = (ThreadState){.transfer = may_count ? ldc_command_hold(command) : NULL,
                            .has_computed = ldc_command_computes(command) ||
                                            (thread->has_computed && !is_download),
                            .is_busy = !blocks};
    if (may_count && blocks)
        count(finder, thread);
}

static void on_called(void *finder, const LdcCall *call)
{
    if (call->record->kind != LDC_RECORD_WAIT || call->status != 0)
        return;
    ThreadState *thread = thread_state_of(finder, call->process, call->tid);
    thread->is_busy = false;
    if (thread->transfer && !thread->waste &&
        ldc_waste_waits_only_for(call, thread->transfer->stamp.lane))
        count(finder, thread);
}

static void on_timed(void *finder, LdcProcess *process, const LdcLastCall *call, int64_t begin,
                     int64_t duration)
{
    (void)begin;
    ThreadState *thread = thread_state_of(finder, process, call->tid);
    if (thread->transfer && duration > 0 &&
        (call->can_block || call->seq == thread->transfer->call.seq))
        ldc_accumulate(&thread->waited, (uint64_t)duration);
}

static char *describe(const LdcWaste *waste)
{
    uint64_t mean = waste->bytes / waste->count;
    return g_strdup_printf("%" PRIu64 " transfers of %s%s each make the host wait, one at a time",
                           waste->count, mean * waste->count == waste->bytes ? "" : "about ",
                           ldc_size_text(mean));
}

static const LdcObserver observer = {
    .enqueued = on_enqueued, .called = on_called, .timed = on_timed};

const LdcWasteClass ldc_waste_small = {
    .name = "small-transfers",
    .observer = &observer,
    .state_new = state_new,
    .state_free = (GDestroyNotify)g_hash_table_unref,
    .least_count = 64,
    .typical_cost = 10000,
    .is_relative = true,
    .describe = describe,
    .fix = "move the values in one transfer, or enqueue them all and wait once"};
