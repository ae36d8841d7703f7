// Lanes, and clocks that commands share for as long as nothing new precedes them.
#include "analyzer/model/order.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

struct LdcLane {
    size_t references;
    LdcLane *queue; // of a chain. Positions are the queue's, whose own lane covers all its chains.
    bool is_gate;
    uint64_t tail, completed;
};

typedef struct {
    LdcLane *lane;
    uint64_t position;
} Entry;

struct LdcClock {
    size_t references, count;
    Entry entries[]; // by the lane's address
};

static LdcLane *lane_ref(LdcLane *lane)
{
    if (lane)
        lane->references++;
    return lane;
}

static LdcLane *lane_new(LdcLane *queue)
{
    LdcLane *lane = g_new(LdcLane, 1);
    *lane = (LdcLane){.references = 1, .queue = lane_ref(queue)};
    return lane;
}

static void lane_unref(LdcLane *lane)
{
    if (lane && --lane->references == 0) {
        lane_unref(lane->queue);
        g_free(lane);
    }
}

static bool is_complete(const LdcLane *lane, uint64_t position)
{
    return !lane || position <= lane->completed ||
           (lane->queue && position <= lane->queue->completed);
}

static LdcClock *clock_ref(LdcClock *clock)
{
    if (clock)
        clock->references++;
    return clock;
}

static void clock_unref(LdcClock *clock)
{
    if (!clock || --clock->references)
        return;
    for (size_t i = 0; i < clock->count; i++)
        lane_unref(clock->entries[i].lane);
    g_free(clock);
}

// Takes over `value`.
static void clock_assign(LdcClock **clock, LdcClock *value)
{
    clock_unref(*clock);
    *clock = value;
}

static size_t clock_size(const LdcClock *clock)
{
    return clock ? clock->count : 0;
}

static int compare_lanes(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const Entry *)left)->lane,
              b = (uintptr_t)((const Entry *)right)->lane;
    return (a > b) - (a < b);
}

static uint64_t clock_position(const LdcClock *clock, LdcLane *lane)
{
    const Entry key = {lane, 0};
    const Entry *entry =
        clock && lane ? bsearch(&key, clock->entries, clock->count, sizeof key, compare_lanes)
                      : NULL;
    return entry ? entry->position : 0;
}

// A clock in the making. Entries of `own`, and of its chains, are implied and left out.
typedef struct {
    LdcClock *clock;
    size_t capacity;
    const LdcLane *own;
} Join;

static void join_entries(Join *join, const Entry *entries, size_t added)
{
    size_t count = clock_size(join->clock);
    if (!join->clock || count + added > join->capacity) {
        join->capacity = 2 * count + added + 1; // a command's own entry follows its clock
        join->clock = g_realloc(join->clock, sizeof(LdcClock) + join->capacity * sizeof(Entry));
    }
    const LdcLane *own = join->own;
    Entry *joined = join->clock->entries;
    for (size_t i = 0; i < added; i++) {
        const LdcLane *lane = entries[i].lane;
        if (!is_complete(lane, entries[i].position) && lane != own && (!own || lane->queue != own))
            joined[count++] = entries[i];
    }
    join->clock->count = count;
}

static void join_entry(Join *join, LdcLane *lane, uint64_t position)
{
    join_entries(join, &(Entry){lane, position}, 1);
}

static void join_clock(Join *join, const LdcClock *clock)
{
    if (clock)
        join_entries(join, clock->entries, clock->count);
}

static size_t end_of_run(const Entry *entries, size_t first, size_t count)
{
    size_t end = MIN(first + 1, count);
    while (end < count && (uintptr_t)entries[end - 1].lane < (uintptr_t)entries[end].lane)
        end++;
    return end;
}

// Merges each two neighbouring runs into one that has each lane once. Returns the new count.
static size_t merge_runs(Entry *to, const Entry *from, size_t count)
{
    size_t kept = 0;
    for (size_t left = 0, end; left < count; left = end) {
        size_t middle = end_of_run(from, left, count), right = middle;
        end = end_of_run(from, middle, count);
        while (left < middle && right < end) {
            int order = compare_lanes(&from[left], &from[right]);
            to[kept++] = order < 0 || (order == 0 && from[left].position > from[right].position)
                             ? from[left]
                             : from[right];
            left += order <= 0;
            right += order >= 0;
        }
        size_t rest = middle - left + end - right;
        memcpy(to + kept, from + (left < middle ? left : right), rest * sizeof *to);
        kept += rest;
    }
    return kept;
}

// The entries come from a few clocks, each sorted, so this is far quicker than qsort.
static void sort_and_merge(LdcClock *clock)
{
    Entry small[2 * LDC_MAX_CLOCK];
    g_autofree Entry *large =
        clock->count > G_N_ELEMENTS(small) ? g_new(Entry, clock->count) : NULL;
    Entry *copy = large ? large : small;
    while (end_of_run(clock->entries, 0, clock->count) < clock->count)
        clock->count =
            merge_runs(clock->entries, memcpy(copy, clock->entries, clock->count * sizeof *copy),
                       clock->count);
}

// Hands each chain that its queue's entry covers, or with `all` every chain, over to that entry.
static bool fold_chains(LdcClock *clock, bool all)
{
    size_t folded = 0;
    g_autofree size_t *indices = NULL;
    for (size_t i = 0; i < clock->count; i++) {
        const Entry *entry = &clock->entries[i];
        LdcLane *queue = entry->lane->queue;
        if (queue && (all || entry->position <= clock_position(clock, queue))) {
            indices = indices ? indices : g_new(size_t, clock->count);
            indices[folded++] = i;
        }
    }
    for (size_t i = 0; i < folded; i++)
        clock->entries[indices[i]].lane = clock->entries[indices[i]].lane->queue;
    if (folded)
        sort_and_merge(clock);
    return folded > 0;
}

static LdcClock *join_finish(Join *join, bool *is_coarse)
{
    LdcClock *clock = join->clock;
    if (!clock_size(clock)) {
        g_free(clock);
        return NULL;
    }
    sort_and_merge(clock);
    fold_chains(clock, false);
    if (clock->count > LDC_MAX_CLOCK)
        *is_coarse |= fold_chains(clock, true);
    clock->references = 1;
    for (size_t i = 0; i < clock->count; i++)
        lane_ref(clock->entries[i].lane);
    return g_realloc(clock, sizeof *clock + clock->count * sizeof(Entry));
}

void ldc_timeline_init(LdcTimeline *timeline, bool in_order)
{
    *timeline = (LdcTimeline){.lane = lane_new(NULL), .in_order = in_order};
}

void ldc_timeline_clear(LdcTimeline *timeline)
{
    lane_unref(timeline->lane);
    clock_unref(timeline->inherited);
    clock_unref(timeline->everything);
    *timeline = (LdcTimeline){0};
}

// Continues the chain of a command that the new one waits for, if that is still its end.
static LdcLane *choose_chain(const LdcTimeline *timeline, const LdcStamp *waits, size_t wait_count)
{
    for (size_t i = 0; i < wait_count; i++) {
        LdcLane *lane = waits[i].lane;
        if (lane && lane->queue == timeline->lane && lane->tail == waits[i].position)
            return lane_ref(lane);
    }
    return lane_new(timeline->lane);
}

// Whether a command follows the latest but one of an in-order queue, and so all that precedes that.
static bool covers_inherited(const LdcStamp *wait, const LdcTimeline *timeline)
{
    return timeline->in_order && !ldc_stamp_is_complete(wait) &&
           clock_position(wait->clock, timeline->lane) == timeline->lane->tail - 1;
}

static LdcClock *clock_after(const LdcTimeline *timeline, const LdcLane *own, const LdcStamp *waits,
                             size_t wait_count, bool *is_coarse)
{
    if (wait_count == 0)
        return clock_ref(timeline->inherited);
    Join join = {.own = own};
    if (!covers_inherited(&waits[0], timeline))
        join_clock(&join, timeline->inherited);
    for (size_t i = 0; i < wait_count; i++) {
        if (ldc_stamp_is_complete(&waits[i]))
            continue;
        if (i == 0 || waits[i].clock != waits[i - 1].clock || ldc_stamp_is_complete(&waits[i - 1]))
            join_clock(&join, waits[i].clock);
        join_entry(&join, waits[i].lane, waits[i].position);
    }
    return join_finish(&join, is_coarse);
}

static LdcStamp enqueue_out_of_order(LdcTimeline *timeline, LdcStep step, const LdcStamp *waits,
                                     size_t wait_count, bool *is_coarse)
{
    LdcStamp stamp;
    if (step != LDC_STEP_PLAIN && wait_count == 0) {
        stamp = ldc_timeline_now(timeline);
    } else {
        stamp.lane = choose_chain(timeline, waits, wait_count);
        stamp.position = stamp.lane->tail = timeline->lane->tail;
        stamp.clock = clock_after(timeline, stamp.lane, waits, wait_count, is_coarse);
    }
    if (wait_count) {
        Join join = {.own = timeline->lane};
        join_clock(&join, timeline->everything);
        join_clock(&join, stamp.clock);
        clock_assign(&timeline->everything, join_finish(&join, is_coarse));
    }
    if (step == LDC_STEP_BARRIER) {
        Join join = {0};
        join_clock(&join, stamp.clock);
        join_entry(&join, stamp.lane, stamp.position);
        clock_assign(&timeline->inherited, join_finish(&join, is_coarse));
    }
    return stamp;
}

LdcStamp ldc_timeline_enqueue(LdcTimeline *timeline, LdcStep step, const LdcStamp *waits,
                              size_t wait_count, bool *is_coarse)
{
    timeline->lane->tail++;
    if (!timeline->in_order)
        return enqueue_out_of_order(timeline, step, waits, wait_count, is_coarse);
    if (wait_count) {
        clock_assign(&timeline->inherited,
                     clock_after(timeline, timeline->lane, waits, wait_count, is_coarse));
        clock_assign(&timeline->everything, clock_ref(timeline->inherited));
    }
    return ldc_timeline_now(timeline);
}

LdcStamp ldc_timeline_now(const LdcTimeline *timeline)
{
    return (LdcStamp){lane_ref(timeline->lane), timeline->lane->tail,
                      clock_ref(timeline->everything)};
}

LdcStamp ldc_stamp_new_gate(void)
{
    LdcLane *lane = lane_new(NULL);
    lane->is_gate = true;
    return (LdcStamp){.lane = lane, .position = 1};
}

LdcStamp ldc_stamp_copy(const LdcStamp *stamp)
{
    return (LdcStamp){lane_ref(stamp->lane), stamp->position, clock_ref(stamp->clock)};
}

void ldc_stamp_assign(LdcStamp *stamp, const LdcStamp *value)
{
    LdcStamp copy = ldc_stamp_copy(value);
    ldc_stamp_clear(stamp);
    *stamp = copy;
}

void ldc_stamp_clear(LdcStamp *stamp)
{
    lane_unref(stamp->lane);
    clock_unref(stamp->clock);
    *stamp = (LdcStamp){0};
}

void ldc_stamp_complete(const LdcStamp *stamp)
{
    if (ldc_stamp_is_complete(stamp))
        return;
    stamp->lane->completed = stamp->position;
    for (size_t i = 0; i < clock_size(stamp->clock); i++) {
        const Entry *entry = &stamp->clock->entries[i];
        entry->lane->completed = MAX(entry->lane->completed, entry->position);
    }
}

bool ldc_stamp_is_complete(const LdcStamp *stamp)
{
    return is_complete(stamp->lane, stamp->position);
}

const LdcLane *ldc_stamp_shut_gate(const LdcStamp *stamp)
{
    for (size_t i = 0; i < clock_size(stamp->clock); i++) {
        const LdcLane *lane = stamp->clock->entries[i].lane;
        if (lane->is_gate && !lane->completed)
            return lane;
    }
    return NULL;
}

bool ldc_stamp_precedes(const LdcStamp *earlier, const LdcStamp *later)
{
    LdcLane *lane = earlier->lane;
    if (!lane)
        return true;
    if ((later->lane == lane || later->lane == lane->queue) && earlier->position <= later->position)
        return true;
    return earlier->position <= clock_position(later->clock, lane) ||
           earlier->position <= clock_position(later->clock, lane->queue);
}
