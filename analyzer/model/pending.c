// Keeps the list of pending accesses short: an access stands in for the like ones before it.
#include "analyzer/model/pending.h"

#include "analyzer/model/commands.h"

// Within one in-order queue nothing conflicts, so only this many are looked at, to be replaced.
enum { RECENT = 8 };

static bool is_settled(const LdcCommand *earlier, const LdcCommand *later)
{
    return earlier->order != later->order || ldc_stamp_is_complete(&earlier->stamp);
}

// Whether all that would conflict with `earlier` is found by `later`, which follows it.
static bool replaces(const LdcAccess *later, const LdcAccess *earlier)
{
    if (later->region.row_size || !ldc_range_contains(later->region.bounds, earlier->region.bounds))
        return false;
    if (later->command->kind != LDC_COMMAND_LAUNCH)
        return later->direction == LDC_WRITE || earlier->direction == LDC_READ;
    // A kernel need not touch all that lies within its bounds, so it replaces only its own like.
    return earlier->command->kind == LDC_COMMAND_LAUNCH && later->direction == earlier->direction &&
           later->parameter == earlier->parameter &&
           later->command->launch.name == earlier->command->launch.name;
}

static void forget_oldest(LdcPending *pending)
{
    const guint count = LDC_MAX_PENDING / 4;
    for (guint i = 0; i < count; i++) {
        ldc_command_drop(pending->forgotten);
        pending->forgotten = ldc_pending_at(pending, i)->command;
    }
    g_array_remove_range(pending->accesses, 0, count);
}

bool ldc_pending_add(LdcPending *pending, const LdcAccess *access, LdcConflictHandler *handle,
                     void *data)
{
    LdcCommand *command = access->command;
    if (!pending->accesses)
        pending->accesses = g_array_new(FALSE, FALSE, sizeof access);
    const LdcAccess **accesses = (const LdcAccess **)pending->accesses->data;
    guint count = pending->accesses->len;
    bool is_one_lane = pending->lane == command->stamp.lane;
    if (is_one_lane && count && is_settled(accesses[count - 1]->command, command))
        is_one_lane = false; // all of them are, so look at them all
    guint kept = is_one_lane && count > RECENT ? count - RECENT : 0;

    pending->lane = command->stamp.lane;
    for (guint i = kept; i < count; i++) {
        const LdcAccess *earlier = accesses[i];
        bool is_gone = is_settled(earlier->command, command);
        if (!is_gone && earlier->command != command &&
            ldc_ranges_overlap(earlier->region.bounds, access->region.bounds)) {
            if (ldc_stamp_precedes(&earlier->command->stamp, &command->stamp))
                is_gone = replaces(access, earlier);
            else if (earlier->direction == LDC_WRITE || access->direction == LDC_WRITE)
                handle(earlier, access, data);
        }
        if (is_gone) {
            ldc_command_drop(earlier->command);
        } else {
            accesses[kept++] = earlier;
            if (earlier->command->stamp.lane != command->stamp.lane)
                pending->lane = NULL;
        }
    }
    g_array_set_size(pending->accesses, kept);

    if (pending->forgotten && is_settled(pending->forgotten, command))
        g_clear_pointer(&pending->forgotten, ldc_command_drop);
    bool is_exact =
        !pending->forgotten || ldc_stamp_precedes(&pending->forgotten->stamp, &command->stamp);
    if (kept == LDC_MAX_PENDING)
        forget_oldest(pending);
    ldc_command_hold(command);
    g_array_append_val(pending->accesses, access);
    return is_exact;
}

void ldc_pending_clear(LdcPending *pending)
{
    LdcPending old = *pending;
    *pending = (LdcPending){0};
    for (size_t i = 0; i < ldc_pending_count(&old); i++)
        ldc_command_drop(ldc_pending_at(&old, i)->command);
    if (old.accesses)
        g_array_unref(old.accesses);
    ldc_command_drop(old.forgotten);
}
