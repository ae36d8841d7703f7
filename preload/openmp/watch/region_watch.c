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
enum { MAX_PAGE_BYTES = 4096, MAX_STRUCT_BYTES = 512 };

// These are under `blocks_lock`.
static const struct target *watched;
static struct watch region; // what the watches of the watched region have in common
static uint64_t spent, faults;

static atomic_int running; // regions and data operations
static atomic_bool has_unreachable_thread;

static bool is_followed(const struct block *block)
{
    return block->is_live && !block->is_exposed;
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

void region_watch_check_thread(void)
{
    if (traps_reach_thread())
        return;
    has_unreachable_thread = true;
    interrupt();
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
    *found = watch_in(block, stale ? TRACE_watch_stale_copy : TRACE_watch_unwritten,
                      stale ? stale : address, 1);
    bool is_found = reads && is_inside && (*state == PAGE_UNWRITTEN || stale == address);
    if (trap->is_write) {
        *state = PAGE_WRITTEN;
        watches_review(drop_in_page, &page);
        pages_open(page);
    } else if (stale && !is_found) {
        // The read may be wide enough to reach that byte, or a later one may. A write comes here.
        watch_begin(found);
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
    watch.size = 1;
    watch.offset = offset;
    snprintf(watch.name, sizeof watch.name, "%.*s", WATCH_NAME_BYTES - 1, name);
    watch_begin(&watch);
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
static void watch_neighbours(const struct block *block)
{
    uintptr_t begin = WORD(block->data), end = begin + block->size;
    struct watch before = watch_in(block, TRACE_watch_outside, begin - 1, 1),
                 after = watch_in(block, TRACE_watch_outside, end, 1);
    before.is_spare = after.is_spare = true;
    if (end < block->pages.end)
        watch_begin(&after);
    if (begin > block->pages.begin)
        watch_begin(&before);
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
    faults = 0;
    region = (struct watch){.site = target->site, .owner = &region};
    if (!tables_share_memory())
        watch_pointers(target);
    for (const struct block *block = blocks; block; block = block->next) {
        if (!block->is_live)
            continue;
        if (block->host)
            watch_neighbours(block);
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
