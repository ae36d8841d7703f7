// The table of watches, and what ends each.
#include "preload/watch/watch.h"

#include "preload/core/isolation.h"
#include "preload/core/peek.h"
#include "preload/core/recorder.h"
#include "preload/watch/accesses.h"
#include "preload/watch/instructions.h"
#include "preload/watch/pages.h"
#include "preload/watch/snapshot.h"
#include "preload/watch/traps.h"
#include "preload/watch/watchpoints.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MAX_WATCHES = 64 };

// What is a fault in memory of each kind. A target region's accesses come from within the runtime.
static const struct {
    bool reads, writes, frees, is_regions;
} faults[] = {
    [TRACE_watch_download] = {.reads = true, .writes = true, .frees = true},
    [TRACE_watch_upload] = {.writes = true, .frees = true},
    [TRACE_watch_unfinished_map] = {.reads = true, .writes = true},
    [TRACE_watch_read_mapping] = {.writes = true},
    [TRACE_watch_unmapped] = {.reads = true, .writes = true},
    [TRACE_watch_task_download] = {.reads = true, .writes = true, .frees = true},
    [TRACE_watch_task_upload] = {.writes = true, .frees = true},
    [TRACE_watch_stale_original] = {.reads = true},
    [TRACE_watch_stale_copy] = {.reads = true, .is_regions = true},
    [TRACE_watch_outside] = {.reads = true, .writes = true, .is_regions = true},
    [TRACE_watch_host_pointer] = {.reads = true, .writes = true, .is_regions = true},
};

struct entry {
    struct watch watch;
    uint64_t serial; // 0 for a free entry
    pid_t thread;
    bool has_gap;
    struct watchpoint points[WATCHPOINTS];
    struct watchpoint writes; // where only a read is a fault: tells the two apart
    uint64_t value;           // and what the byte held
    struct pages pages;
    struct snapshot edges[2];
};

static lock_t lock;
static struct entry entries[MAX_WATCHES];
static uint64_t serials;

// These may be read without the lock, so that free() stays quick.
static atomic_size_t count;
static struct {
    _Atomic uintptr_t begin, end;
} bounds[MAX_WATCHES];

#define FOR_EACH_ENTRY(each)                                                        \
    for (struct entry * (each) = entries; (each) < entries + MAX_WATCHES; (each)++) \
        if ((each)->serial)

bool watches_exist(void)
{
    return atomic_load_explicit(&count, memory_order_relaxed) > 0;
}

static bool overlaps(const struct entry *entry, uintptr_t start, size_t size)
{
    uintptr_t begin = bounds[entry - entries].begin, end = bounds[entry - entries].end;
    return size && start < end && (start >= begin || begin - start < size);
}

static void count_gap(struct entry *entry, enum trace_gap_kind kind)
{
    if (!entry->has_gap && !entry->watch.is_spare)
        watch_count_gap(entry->watch.site, kind);
    entry->has_gap = true;
}

static void clear_points(struct entry *entry)
{
    for (size_t i = 0; i < WATCHPOINTS; i++)
        watchpoint_clear(&entry->points[i]);
    watchpoint_clear(&entry->writes);
}

static void unsettle(struct entry *entry)
{
    if (entry->pages.begin) {
        traps_note_opening();
        pages_open(entry->pages);
    }
    entry->pages = (struct pages){0};
    snapshot_free(&entry->edges[0]);
    snapshot_free(&entry->edges[1]);
    entry->watch.is_settled = false;
}

static void drop(struct entry *entry)
{
    clear_points(entry);
    unsettle(entry);
    entry->serial = 0;
    bounds[entry - entries].end = 0;
    count--;
}

static bool record_change(const struct entry *entry)
{
    uintptr_t address = snapshot_find_change(&entry->edges[0]);
    if (address || (address = snapshot_find_change(&entry->edges[1])))
        access_record(&entry->watch, TRACE_access_change, address, NULL);
    return address != 0;
}

void watches_review(watch_judge *judge, const void *data)
{
    if (!watches_exist())
        return;
    ISOLATED;
    sigset_t mask;
    traps_lock(&lock, &mask);
    FOR_EACH_ENTRY (entry) {
        enum watch_verdict verdict = judge(&entry->watch, data);
        if (verdict == WATCH_KEEP)
            continue;
        if (verdict == WATCH_DROP || record_change(entry) || verdict == WATCH_END) {
            drop(entry);
        } else if (entry->watch.is_settled) {
            unsettle(entry);
            count_gap(entry, TRACE_gap_partial);
        }
    }
    traps_unlock(&lock, &mask);
}

static enum watch_verdict drop_owned(struct watch *watch, const void *owner)
{
    return watch->owner == owner ? WATCH_DROP : WATCH_KEEP;
}

void watches_drop(const void *owner)
{
    watches_review(drop_owned, owner);
}

static enum watch_verdict end_if_inside(struct watch *watch, const void *data)
{
    const struct watch *bytes = data;
    return overlaps((const struct entry *)watch, WORD(bytes->start), bytes->size) ? WATCH_END
                                                                                  : WATCH_KEEP;
}

static bool is_watched(const void *start, size_t size)
{
    for (size_t i = 0; i < MAX_WATCHES && watches_exist(); i++) {
        if (overlaps(&entries[i], WORD(start), size))
            return true;
    }
    return false;
}

void watches_end_in(const void *start, size_t size)
{
    if (is_watched(start, size))
        watches_review(end_if_inside, &(struct watch){.start = start, .size = size});
}

// An access whose watch has ended, and that is yet to be recorded.
struct hit {
    struct watch watch;
    bool is_callers_thread;
    enum trace_access_kind how;
    uintptr_t address;
};

static struct hit end_at(struct entry *entry, enum trace_access_kind how, uintptr_t address)
{
    struct hit hit = {entry->watch, entry->thread == gettid(), how, address};
    drop(entry);
    return hit;
}

// Not inlined, as a fault that is none of the table's should need little stack.
__attribute__((noinline)) static void record(const struct hit *hit, uintptr_t instruction,
                                             bool is_fault)
{
    const struct watch *watch = &hit->watch;
    if (hit->address - WORD(watch->start) >= watch->size)
        return;
    if (watch->may_be_member && instruction_load_before(instruction) != LOAD_EXACT) {
        watch_count_gap(watch->site, TRACE_gap_partial);
        return;
    }
    struct access_stack stack;
    access_unwind(&stack, instruction, is_fault);
    if (faults[watch->kind].is_regions
            ? access_is_regions(&stack)
            : access_is_hosts(&stack, hit->is_callers_thread, watch->site))
        access_record(watch, hit->how, hit->address, &stack);
}

// Returns whether a watch has ended.
static bool end_at_use(uintptr_t start, size_t size, enum trace_access_kind how, struct hit *hit)
{
    FOR_EACH_ENTRY (entry) {
        __typeof__(*faults) fault = faults[entry->watch.kind];
        if (!overlaps(entry, start, size) || (how == TRACE_access_read && !fault.reads))
            continue;
        uintptr_t first = WORD(entry->watch.start);
        *hit = end_at(entry, how, start < first && first - start < size ? first : start);
        // What reads from a file may get fewer bytes than it has room for.
        if (how == TRACE_access_free
                ? !fault.frees
                : how == TRACE_access_write && (!fault.writes || start < first))
            hit->address = 0;
        return true;
    }
    return false;
}

void watches_note_use(const void *start, size_t size, enum trace_access_kind how,
                      const void *caller)
{
    for (bool has_ended = true; has_ended && is_watched(start, size);) {
        ISOLATED;
        struct hit hit;
        sigset_t mask;
        traps_lock(&lock, &mask);
        has_ended = end_at_use(WORD(start), size, how, &hit);
        traps_unlock(&lock, &mask);
        if (has_ended)
            record(&hit, WORD(caller), false);
    }
}

static bool take_fault(const struct trap *trap)
{
    struct hit hit = {0};
    lock_take(&lock);
    FOR_EACH_ENTRY (entry) {
        if (pages_hold(entry->pages, trap->address))
            hit = end_at(entry, trap->is_write ? TRACE_access_write : TRACE_access_read,
                         trap->address);
    }
    lock_drop(&lock);
    if (hit.address)
        record(&hit, trap->instruction, true);
    return hit.address != 0;
}

// The kernel and other threads may have written the byte too, unseen by this thread's watchpoints.
static bool was_written(struct entry *entry)
{
    uint64_t now;
    return watchpoint_take_hit(&entry->writes) || !peek_checked(&now, entry->watch.start, 1).size ||
           now != entry->value;
}

// Returns whether the watch has ended.
static bool end_at_point(struct entry *entry, uintptr_t instruction, struct hit *hit)
{
    __typeof__(*faults) fault = faults[entry->watch.kind];
    for (struct watchpoint *point = entry->points; point < entry->points + WATCHPOINTS; point++) {
        uintptr_t after = watchpoint_take_hit(point);
        if (!after)
            continue;
        // A signal that was blocked comes from elsewhere, where the stack does not tell who it was.
        bool is_fault = after == instruction && (fault.writes || !was_written(entry));
        *hit = end_at(entry,
                      !fault.writes ? TRACE_access_read
                      : fault.reads ? TRACE_access_either
                                    : TRACE_access_write,
                      is_fault ? point->address : 0);
        return true;
    }
    return false;
}

static void take_watchpoint(const struct trap *trap)
{
    pid_t thread = gettid();
    for (struct entry *entry = entries; entry < entries + MAX_WATCHES; entry++) {
        struct hit hit;
        lock_take(&lock);
        bool has_ended = entry->serial && entry->thread == thread &&
                         end_at_point(entry, trap->instruction, &hit);
        lock_drop(&lock);
        if (has_ended)
            record(&hit, trap->instruction, false);
    }
}

static enum watch_verdict interrupt(struct watch *watch, const void *unused)
{
    (void)unused;
    watch_count_gap(watch->site, TRACE_gap_interrupted);
    return WATCH_DROP;
}

static void give_up(void)
{
    watches_review(interrupt, NULL);
}

// The child has none of the watchpoints' mappings.
static void reset_in_child(void)
{
    FOR_EACH_ENTRY (entry) {
        memset(entry->points, 0, sizeof entry->points);
        entry->writes.page = NULL;
        drop(entry);
    }
}

bool watch_prepare(void)
{
    static struct trap_client client = {take_fault, take_watchpoint, give_up, reset_in_child, NULL};
    return traps_prepare(&client);
}

// The oldest watch other than `besides` that has watchpoints of this thread, or else of any kind.
static struct entry *find_oldest(const struct entry *besides)
{
    struct entry *oldest = NULL;
    FOR_EACH_ENTRY (entry) {
        if (besides &&
            (entry == besides || entry->thread != besides->thread || !entry->points[0].page))
            continue;
        if (!oldest || entry->serial < oldest->serial)
            oldest = entry;
    }
    return oldest;
}

// The watch's first watchpoint may take an older watch's place. That one keeps its first for as
// long as it has others to give.
static bool set_point(struct entry *entry, struct watchpoint *point, uintptr_t address, size_t size,
                      enum watchpoint_mode mode)
{
    while (!watchpoint_set(point, address, size, mode)) {
        if (errno != ENOSPC || entry->watch.is_spare || entry->points[0].page)
            return false;
        struct entry *giver = find_oldest(entry);
        FOR_EACH_ENTRY (other) {
            if (other->thread == entry->thread && other->points[1].page)
                giver = other;
        }
        if (!giver)
            return false;
        size_t last = WATCHPOINTS - 1;
        while (!giver->points[last].page)
            last--;
        watchpoint_clear(&giver->points[last]);
        if (!last)
            clear_points(giver);
        if (faults[giver->watch.kind].reads || !giver->watch.is_settled)
            count_gap(giver, TRACE_gap_partial);
    }
    return true;
}

// Sets watchpoints where a faulty program is likeliest to look: at both ends, and then inwards.
// Returns how many bytes they cover.
static size_t set_points(struct entry *entry)
{
    uintptr_t begin = WORD(entry->watch.start), end = begin + entry->watch.size;
    __typeof__(*faults) fault = faults[entry->watch.kind];
    if (!fault.writes && (!peek_checked(&entry->value, entry->watch.start, 1).size ||
                          !set_point(entry, &entry->writes, begin, 1, WATCHPOINT_COUNTS_WRITES)))
        return 0;
    size_t covered = 0, used = 0;
    for (size_t i = 0; i < WATCHPOINTS && begin < end; i++) {
        size_t size = WATCHPOINT_BYTES;
        while (size > end - begin || (i % 2 ? end : begin) % size)
            size /= 2;
        uintptr_t address = i % 2 ? (end -= size) : (begin += size) - size;
        if (pages_hold(entry->pages, address))
            continue;
        if (!set_point(entry, &entry->points[used++], address, size,
                       fault.reads ? WATCHPOINT_ANY : WATCHPOINT_WRITES))
            break;
        covered += size;
    }
    if (!covered)
        clear_points(entry);
    return covered;
}

static struct pages choose_pages(const struct watch *watch)
{
    uintptr_t begin = WORD(watch->start), end = begin + watch->size;
    size_t page = (size_t)getpagesize(), margin = watch->margin < page ? watch->margin : page - 1;
    struct pages pages = pages_within(begin - margin, end + margin);
    return watch->is_settled && pages.begin && traps_reach_thread() && pages_are_ordinary(pages)
               ? pages
               : (struct pages){0};
}

static void arm(struct entry *entry, struct pages pages)
{
    const struct watch *watch = &entry->watch;
    bool reads = faults[watch->kind].reads;
    uintptr_t begin = WORD(watch->start), end = begin + watch->size;
    if (!pages_protect(pages, reads ? PROT_NONE : PROT_READ)) {
        pages_open(pages);
        pages = (struct pages){0};
    }
    entry->pages = pages;
    size_t head = !pages.begin          ? watch->size
                  : pages.begin > begin ? pages.begin - begin
                                        : 0,
           tail = pages.begin && pages.end < end ? end - pages.end : 0;
    bool shows_changes = watch->is_settled && snapshot_take(&entry->edges[0], begin, head) &&
                         snapshot_take(&entry->edges[1], end - tail, tail);
    size_t covered = head + tail ? set_points(entry) : 0;
    if (covered < head + tail && (reads || !shows_changes))
        count_gap(entry, covered || errno == ENOSPC ? TRACE_gap_partial : TRACE_gap_no_watchpoints);
    bounds[entry - entries].begin = pages.begin && pages.begin < begin ? pages.begin : begin;
    bounds[entry - entries].end = pages.end > end ? pages.end : end;
}

bool watch_begin(const struct watch *watch)
{
    if (!watch->size || watch->size > UINTPTR_MAX / 2 || WORD(watch->start) > UINTPTR_MAX / 2)
        return false;
    ISOLATED;
    struct pages pages = choose_pages(watch);
    sigset_t mask;
    traps_lock(&lock, &mask);
    // A page has one watch at most.
    FOR_EACH_ENTRY (other) {
        if (overlaps(other, pages.begin, pages.end - pages.begin))
            drop(other);
    }
    if (count == MAX_WATCHES) {
        struct entry *oldest = find_oldest(NULL);
        count_gap(oldest, TRACE_gap_partial);
        drop(oldest);
    }
    struct entry *entry = entries;
    while (entry->serial)
        entry++;
    *entry = (struct entry){*watch, ++serials, gettid(), .has_gap = false};
    count++;
    arm(entry, pages);
    bool is_armed = entry->pages.begin || entry->points[0].page;
    if (!is_armed && watch->is_spare)
        drop(entry);
    traps_unlock(&lock, &mask);
    return is_armed;
}
