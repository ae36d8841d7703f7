// Keeps the list of pending accesses short: a new access replaces earlier ones that it covers.
#include "analyzer/rules/pending.h"

#include <string.h>

// Accesses in one lane never conflict. Then only this many of the latest are looked at, to see
// whether the new one replaces them.
enum { RECENT = 8 };

static bool is_settled(const LdcCommand *earlier, const LdcCommand *later)
{
    return earlier->order_epoch != later->order_epoch || ldc_stamp_is_complete(&earlier->stamp);
}

// Whether all that would conflict with `earlier` is found by `later`, which follows it.
static bool replaces(const LdcAccess *later, const LdcAccess *earlier)
{
    if (later->region.row_size || !ldc_range_contains(later->region.bounds, earlier->region.bounds))
        return false;
    if (ldc_access_is_exact(later))
        return later->direction == LDC_WRITE || earlier->direction == LDC_READ;
    // A kernel need not touch all within its bounds, so it replaces only the same access of the
    // same kernel.
    return earlier->command->kind == LDC_COMMAND_LAUNCH && later->direction == earlier->direction &&
           later->parameter == earlier->parameter && later->share == earlier->share &&
           later->command->launch.name == earlier->command->launch.name;
}

static void drop_settled(LdcPending *pending, const LdcCommand *command)
{
    uint32_t kept = 0;
    pending->lane = command->stamp.lane;
    for (uint32_t i = 0; i < pending->count; i++) {
        LdcCommand *earlier = pending->entries[i].access->command;
        if (is_settled(earlier, command)) {
            ldc_command_drop(earlier);
            continue;
        }
        pending->entries[kept++] = pending->entries[i];
        if (earlier->stamp.lane != command->stamp.lane)
            pending->lane = NULL;
    }
    pending->count = kept;
}

static void forget_oldest(LdcPending *pending)
{
    const uint32_t count = LDC_MAX_PENDING / 4;
    for (uint32_t i = 0; i < count; i++) {
        ldc_command_drop(pending->forgotten);
        pending->forgotten = pending->entries[i].access->command;
    }
    pending->count -= count;
    memmove(pending->entries, pending->entries + count, pending->count * sizeof *pending->entries);
}

static void append(LdcPending *pending, const LdcAccess *access)
{
    if (pending->count == pending->capacity && pending->count)
        drop_settled(pending, access->command);
    if (pending->count == LDC_MAX_PENDING)
        forget_oldest(pending);
    if (pending->count == pending->capacity) {
        pending->capacity = MAX(2, 2 * pending->capacity);
        pending->entries = g_renew(LdcPendingEntry, pending->entries, pending->capacity);
    }
    const void *lane = access->command->stamp.lane;
    pending->lane = pending->count == 0 || pending->lane == lane ? lane : NULL;
    ldc_command_hold(access->command);
    pending->entries[pending->count++] = (LdcPendingEntry){access->region.bounds, access};
}

// Returns whether the earlier access is of no more use.
static bool meet(const LdcAccess *earlier, const LdcAccess *later, LdcConflictHandler *handle,
                 void *data)
{
    if (earlier->command == later->command)
        return false;
    if (is_settled(earlier->command, later->command))
        return true;
    if (ldc_stamp_precedes(&earlier->command->stamp, &later->command->stamp))
        return replaces(later, earlier);
    if (earlier->direction == LDC_WRITE || later->direction == LDC_WRITE)
        handle(earlier, later, data);
    return false;
}

bool ldc_pending_add(LdcPending *pending, const LdcAccess *access, LdcConflictHandler *handle,
                     void *data)
{
    const LdcCommand *command = access->command;
    if (pending->count && is_settled(pending->entries[pending->count - 1].access->command, command))
        drop_settled(pending, command);
    LdcPendingEntry *entries = pending->entries;
    const LdcRange bounds = access->region.bounds;
    const uint32_t count = pending->count;
    uint32_t kept = pending->lane == command->stamp.lane && count > RECENT ? count - RECENT : 0;
    while (kept < count &&
           (entries[kept].bounds.end <= bounds.begin || bounds.end <= entries[kept].bounds.begin))
        kept++;
    for (uint32_t i = kept; i < count; i++) {
        if (ldc_ranges_overlap(entries[i].bounds, bounds) &&
            meet(entries[i].access, access, handle, data))
            ldc_command_drop(entries[i].access->command);
        else
            entries[kept++] = entries[i];
    }
    pending->count = kept;

    if (pending->forgotten && is_settled(pending->forgotten, command))
        g_clear_pointer(&pending->forgotten, ldc_command_drop);
    bool is_exact =
        !pending->forgotten || ldc_stamp_precedes(&pending->forgotten->stamp, &command->stamp);
    append(pending, access);
    return is_exact;
}

void ldc_pending_clear(void *data)
{
    LdcPending *pending = data;
    LdcPending old = *pending;
    *pending = (LdcPending){0};
    for (uint32_t i = 0; i < old.count; i++)
        ldc_command_drop(old.entries[i].access->command);
    g_free(old.entries);
    ldc_command_drop(old.forgotten);
}
