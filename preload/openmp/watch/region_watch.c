// The guards are protected, and the pages that are unwritten or stale. The first access to a page
// decides: a write clears it of suspicion.
#include "preload/openmp/watch/region_watch.h"

#include "preload/core/budget.h"
#include "preload/core/peek.h"
#include "preload/openmp/tables.h"
#include "preload/openmp/watch/blocks.h"
#include "preload/openmp/watch/originals.h"
#include "preload/watch/accesses.h"
#include "preload/watch/instructions.h"
#include "preload/watch/traps.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

// Each fault may split one of the process's limited number of mappings.
enum { MAX_FAULTS = 8192 };
enum { MAX_PAGE_BYTES = 4096, MAX_STRUCT_BYTES = 512, MALLOC_ALIGNMENT = 16 };
// All threads share one table of watches.
enum { MAX_END_WATCHES = 24 };

// These are under `blocks_lock`.
static const struct target *watched;
static struct watch region; // what the watches of the watched region have in common
static uint64_t spent, faults, end_watches, regions_watched;
static bool has_gap;

static atomic_int running; // regions and data operations
static atomic_bool has_unreachable_thread;

static bool is_followed(const struct block *block)
{
    return block->is_live && !block->is_exposed;
}

static void count_gap_once(void)
{
    if (!has_gap)
        watch_count_gap(region.site, TRACE_gap_partial);
    has_gap = true;
}

static struct watch watch_in(const struct block *block, enum trace_watch_kind kind,
                             uintptr_t address, size_t size)
{
    struct watch watch = region;
    watch.kind = kind;
    watch.start = (const void *)address;
    watch.size = size;
    watch.offset = (int64_t)(address - WORD(block->data) - block->padding);
    watch.whole_size = block->size - block->padding;
    memcpy(watch.name, block->name, sizeof watch.name);
    return watch;
}

// The first byte from `from` on in its page that the host has changed, if the device has changed
// none; or 0.
static uintptr_t find_stale(const struct block *block, uintptr_t from)
{
    static uint64_t words[MAX_PAGE_BYTES / sizeof(uint64_t)];
    size_t page = block_page_of(block, from), offset = from - WORD(block->data),
           size = block_bytes_in(block, page).end - from;
    const uint8_t *host = (const uint8_t *)words, *copy = block->copy + offset;
    if (block->states[page] != PAGE_COPIED || !block->copy || offset >= block->size ||
        size > sizeof words ||
        !peek_checked(words, (const void *)(block->host + offset), size).size ||
        memcmp(host, copy, size) == 0)
        return 0;
    // A byte that is the same as before may still have been written, with its neighbours.
    struct pages bytes = block_bytes_in(block, page);
    if (memcmp((const void *)bytes.begin, block->copy + (bytes.begin - WORD(block->data)),
               bytes.end - bytes.begin) != 0)
        return 0;
    size_t same = 0;
    while (host[same] == copy[same])
        same++;
    return from + same;
}

// Whether the block may be a struct of which the host has changed only some members. A region that
// passes it by value reads those too, and need not use them.
static bool may_have_fresh_members(const struct block *block)
{
    for (size_t at = block->padding; block->size <= MAX_STRUCT_BYTES && at < block->size;
         at += sizeof(uint64_t)) {
        uint64_t host;
        size_t size = block->size - at < sizeof host ? block->size - at : sizeof host;
        if (!peek_checked(&host, (const void *)(block->host + at), size).size ||
            memcmp(&host, block->copy + at, size) == 0)
            return true;
    }
    return false;
}

static struct pages page_at(uintptr_t address)
{
    uintptr_t size = (uintptr_t)getpagesize();
    return (struct pages){address & -size, (address & -size) + size};
}

// A region has run unseen, so any page may have been written.
static void forget_pages(void)
{
    for (struct block *block = blocks; block; block = block->next) {
        memset(block->states, PAGE_WRITTEN, block_page_of(block, block->pages.end));
        block->is_original_settled = true;
    }
}

static void open_blocks(void)
{
    traps_note_opening();
    for (const struct block *block = blocks; block; block = block->next)
        pages_open(block->whole);
    watched = NULL;
}

static void abandon(enum trace_gap_kind reason)
{
    if (!watched)
        return;
    open_blocks();
    forget_pages();
    watch_count_gap(region.site, reason);
    watches_drop(&region);
}

static void interrupt(void)
{
    sigset_t mask;
    traps_lock(&blocks_lock, &mask);
    abandon(TRACE_gap_interrupted);
    traps_unlock(&blocks_lock, &mask);
}

void region_watch_hold_off(void)
{
    running++;
    interrupt();
}

void region_watch_allow(void)
{
    running--;
}

static enum watch_verdict drop_in_page(struct watch *watch, const void *page)
{
    return watch->kind == TRACE_watch_stale_copy &&
                   pages_hold(*(const struct pages *)page, WORD(watch->start))
               ? WATCH_DROP
               : WATCH_KEEP;
}

// Opens the page as far as it must be. Returns whether the access is to be recorded as `found`.
static bool judge(struct block *block, const struct trap *trap, struct watch *found)
{
    uintptr_t address = trap->address;
    struct pages page = page_at(address);
    if (!pages_hold(block->pages, address)) {
        pages_open(address < block->pages.begin
                       ? (struct pages){block->whole.begin, block->pages.begin}
                       : (struct pages){block->pages.end, block->whole.end});
        *found = watch_in(block, TRACE_watch_outside, address, 1);
        return true;
    }
    uint8_t *state = &block->states[block_page_of(block, address)];
    bool is_inside = address - WORD(block->data) < block->size;
    bool reads = instruction_uses_value(trap->instruction, trap->is_write);
    pages_protect(page, PROT_READ);
    uintptr_t stale = reads && is_inside ? find_stale(block, address) : 0;
    if (reads && is_inside && !stale)
        stale = find_stale(block, block_bytes_in(block, block_page_of(block, address)).begin);
    *found = watch_in(block, stale ? TRACE_watch_stale_copy : TRACE_watch_unwritten,
                      stale ? stale : address, 1);
    bool is_found = reads && is_inside && (*state == PAGE_UNWRITTEN || stale == address);
    found->may_be_member = stale && may_have_fresh_members(block);
    enum load load = found->may_be_member ? instruction_load_at(trap->instruction) : LOAD_EXACT;
    if (is_found && load == LOAD_COPY) {
        count_gap_once();
        return false;
    }
    is_found |= load == LOAD_DOUBLES && stale - address < sizeof(double);
    if (trap->is_write) {
        *state = PAGE_WRITTEN;
        watches_review(drop_in_page, &page);
        pages_open(page);
    } else if (stale && !is_found) {
        // The read may be wide enough to reach that byte, or a later one may. A write comes here.
        watch_begin(found);
        count_gap_once();
    }
    return is_found;
}

__attribute__((noinline)) static void record(const struct watch *found, const struct trap *trap)
{
    struct access_stack stack;
    access_unwind(&stack, trap->instruction, true);
    // The C library's routines copy what was never written, and read past an end, to no harm.
    if (access_is_regions(&stack) || (trap->is_write && found->kind == TRACE_watch_outside))
        access_record(found,
                      trap->is_write && found->kind == TRACE_watch_outside ? TRACE_access_write
                                                                           : TRACE_access_read,
                      trap->address, &stack);
}

static bool take_fault(const struct trap *trap)
{
    struct watch found;
    lock_take(&blocks_lock);
    struct block *block = watched ? blocks : NULL;
    while (block && !pages_hold(block->whole, trap->address))
        block = block->next;
    uint64_t began = budget_now();
    bool is_found = block && judge(block, trap, &found);
    spent += budget_now() - began;
    if (block && ++faults > MAX_FAULTS) {
        watch_spend(region.site, spent);
        abandon(TRACE_gap_budget);
    }
    lock_drop(&blocks_lock);
    if (is_found)
        record(&found, trap);
    return block != NULL;
}

static void reset_in_child(void)
{
    open_blocks();
    forget_pages();
    running = 0;
}

static void protect(const struct block *block)
{
    struct pages run = {block->whole.begin, block->pages.begin};
    for (uintptr_t at = run.end; at < block->pages.end; at = page_at(at).end) {
        size_t page = block_page_of(block, at);
        if (is_followed(block) && (block->states[page] == PAGE_UNWRITTEN ||
                                   find_stale(block, block_bytes_in(block, page).begin))) {
            run.end = page_at(at).end;
        } else {
            pages_protect(run, PROT_NONE);
            run.begin = run.end = page_at(at).end;
        }
    }
    pages_protect((struct pages){run.begin, block->whole.end}, PROT_NONE);
}

// The region gets a pointer, which it must not follow if that leads to the host's memory.
static void watch_pointer(uintptr_t pointer, const char *name, int64_t offset)
{
    uint64_t byte;
    uintptr_t below_stack = WORD(__builtin_frame_address(0)) - pointer;
    if (below_stack < 8 << 20 || mappings_find(pointer) || blocks_made_pointer(pointer) ||
        !peek_checked(&byte, (const void *)pointer, 1).size)
        return;
    struct watch watch = region;
    watch.kind = TRACE_watch_host_pointer;
    watch.start = (const void *)pointer;
    // How far the object reaches is unknown, but none that the region may use begins this near.
    watch.size = MALLOC_ALIGNMENT - pointer % MALLOC_ALIGNMENT;
    watch.offset = offset;
    snprintf(watch.name, sizeof watch.name, "%.*s", WATCH_NAME_BYTES - 1, name);
    watch_begin(&watch);
    count_gap_once();
}

// An offset of -1 stands for a pointer that is an item itself.
static void watch_pointers(const struct target *target)
{
    const struct construct *construct = construct_current();
    for (uint32_t i = 0; i < construct->count; i++) {
        struct item item;
        uintptr_t host = WORD(construct->begins[i]);
        if (construct->sizes[i] || construct->types[i] & (ITEM_LITERAL | ITEM_PRIVATE) ||
            mappings_translate(target->device, host))
            continue;
        construct_describe_item(construct, i, &item);
        watch_pointer(host, item.name, -1);
    }
    for (const struct block *block = blocks; block; block = block->next) {
        if (!block->is_live || !block->copy || block->size > MAX_STRUCT_BYTES ||
            block->states[0] == PAGE_UNWRITTEN)
            continue;
        for (size_t i = 0; i + sizeof(uintptr_t) <= block->size; i += sizeof(uintptr_t)) {
            uintptr_t word;
            memcpy(&word, block->data + i, sizeof word);
            if (i >= block->padding && word && memcmp(block->copy + i, &word, sizeof word) == 0)
                watch_pointer(word, block->name, (int64_t)(i - block->padding));
        }
    }
}

// Between a block and its guards lie a few bytes that no page can show a read of.
static bool watch_neighbour(const struct block *block, uintptr_t address)
{
    struct watch watch = watch_in(block, TRACE_watch_outside, address, 1);
    watch.is_spare = true;
    return watch_begin(&watch);
}

// Each thread needs watchpoints of its own. The last of a team is the likeliest to reach an end.
static void watch_ends(bool is_last)
{
    static _Thread_local uint64_t latest_region;
    if (latest_region == regions_watched)
        return;
    latest_region = regions_watched;
    for (const struct block *block = blocks; block; block = block->next) {
        uintptr_t end = WORD(block->data) + block->size;
        if (!block->is_live || !block->host || end == block->pages.end)
            continue;
        if (end_watches >= (is_last ? 2 * MAX_END_WATCHES : MAX_END_WATCHES) ||
            !watch_neighbour(block, end)) {
            count_gap_once();
            return;
        }
        end_watches++;
    }
}

static void watch_beginnings(void)
{
    for (const struct block *block = blocks; block; block = block->next) {
        uintptr_t begin = WORD(block->data);
        if (block->is_live && block->host && begin > block->pages.begin &&
            !watch_neighbour(block, begin - 1))
            return;
    }
}

void region_watch_add_thread(bool is_last)
{
    if (!traps_reach_thread()) {
        has_unreachable_thread = true;
        interrupt();
    }
    if (!running)
        return;
    sigset_t mask;
    traps_lock(&blocks_lock, &mask);
    if (watched) {
        uint64_t began = budget_now();
        watch_ends(is_last);
        spent += budget_now() - began;
    }
    traps_unlock(&blocks_lock, &mask);
}

static void check_slack(const struct block *block)
{
    bool is_told = false;
    for (uintptr_t at = block->pages.begin; at < block->pages.end; at++) {
        if (at == WORD(block->data))
            at += block->size - 1;
        else if (*(uint8_t *)at != SLACK_PATTERN) {
            struct watch watch = watch_in(block, TRACE_watch_outside, at, 1);
            if (!is_told)
                access_record(&watch, TRACE_access_change, at, NULL);
            is_told = true;
            *(uint8_t *)at = SLACK_PATTERN;
        }
    }
}

static bool may_watch(const struct target *target)
{
    static struct trap_client client = {take_fault, NULL, interrupt, reset_in_child, NULL};
    if (!watch_is_due(target->site))
        return false;
    if (!has_unreachable_thread && traps_reach_thread() && traps_prepare(&client))
        return true;
    watch_count_gap(target->site, TRACE_gap_interrupted);
    return false;
}

void region_watch_begin(const struct target *target)
{
    if (!target->device || !target->device->is_host) {
        watch_count_gap(target->site, TRACE_gap_device);
        return;
    }
    bool may = may_watch(target);
    uint64_t began = budget_now();
    sigset_t mask;
    traps_lock(&blocks_lock, &mask);
    if (running++ > 0 || !may) {
        abandon(TRACE_gap_interrupted);
        forget_pages();
        if (may)
            watch_count_gap(target->site, TRACE_gap_interrupted);
        traps_unlock(&blocks_lock, &mask);
        return;
    }
    watched = target;
    faults = end_watches = 0;
    has_gap = false;
    regions_watched++;
    region = (struct watch){.site = target->site, .owner = &region};
    if (!tables_share_memory())
        watch_pointers(target);
    watch_ends(false);
    watch_beginnings();
    for (const struct block *block = blocks; block; block = block->next) {
        if (block->is_live)
            protect(block);
    }
    spent = budget_now() - began;
    traps_unlock(&blocks_lock, &mask);
}

void region_watch_end(const struct target *target)
{
    uint64_t began = budget_now();
    sigset_t mask;
    traps_lock(&blocks_lock, &mask);
    running--;
    if (watched != target) {
        forget_pages();
    } else {
        watches_drop(&region);
        open_blocks();
        for (struct block *block = blocks; block; block = block->next) {
            if (block->is_live)
                check_slack(block);
            if (is_followed(block))
                originals_note_changes(block, &region);
        }
        watch_spend(target->site, spent + budget_now() - began);
    }
    traps_unlock(&blocks_lock, &mask);
}
