// LLVM's plugin for the host's processor takes its memory from malloc(), so the shim redirects
// that.
#include "preload/openmp/watch/blocks.h"

#include "preload/core/peek.h"
#include "preload/process/imports.h"
#include "preload/watch/traps.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    GUARD_BYTES = 4 << 20,
    ALIGNMENT = 16,
    MAX_BLOCKS = 1024, // each takes a few of the process's limited number of mappings
    MAX_COPY_BYTES = 256 << 20,
    MAX_POINTERS = 256,
    MAX_SEARCHED_BYTES = 4096,
};

lock_t blocks_lock;
struct block *blocks;
static atomic_size_t block_count, added_bytes;

static _Thread_local size_t expected_size;

static uintptr_t made_pointers[MAX_POINTERS];
static size_t made_count;

size_t block_page_of(const struct block *block, uintptr_t address)
{
    return (address - block->pages.begin) / (size_t)getpagesize();
}

struct pages block_bytes_in(const struct block *block, size_t page)
{
    uintptr_t begin = block->pages.begin + page * (size_t)getpagesize(),
              end = begin + (size_t)getpagesize(), data = WORD(block->data);
    return (struct pages){begin > data ? begin : data,
                          end < data + block->size ? end : data + block->size};
}

static void destroy(struct block *block)
{
    if (block->whole.begin)
        munmap((void *)block->whole.begin, block->whole.end - block->whole.begin);
    free(block->states);
    free(block->copy);
    free(block);
}

// The guards can be used, like the heap around a block, except while a region is watched.
static struct block *create(size_t size)
{
    size_t page = (size_t)getpagesize(), length = (size + page - 1) & -page,
           whole = length + 2 * (size_t)GUARD_BYTES;
    struct block *block = length >= size ? calloc(1, sizeof *block) : NULL;
    if (!block)
        return NULL;
    char *start = mmap(NULL, whole, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED)
        block->whole = (struct pages){WORD(start), WORD(start + whole)};
    if (!block->whole.begin || !(block->states = malloc(length / page))) {
        destroy(block);
        return NULL;
    }
    madvise(start, whole, MADV_NOHUGEPAGE);
    block->pages = (struct pages){block->whole.begin + GUARD_BYTES, block->whole.end - GUARD_BYTES};
    block->data = (uint8_t *)((block->pages.end - size) & -(uintptr_t)ALIGNMENT);
    block->size = size;
    block->copy = size <= MAX_COPY_BYTES ? malloc(size) : NULL;
    return block;
}

// The block that holds an address, or NULL. The caller has the lock.
static struct block **find(uintptr_t address)
{
    struct block **link = &blocks;
    while (*link && address - WORD((*link)->data) >= (*link)->size)
        link = &(*link)->next;
    return link;
}

// Under a limit on its address space, the program is to keep nearly all of that.
static bool has_room(size_t size)
{
    struct rlimit limit;
    return block_count < MAX_BLOCKS && getrlimit(RLIMIT_AS, &limit) == 0 &&
           added_bytes + size + 2 * (size_t)GUARD_BYTES < limit.rlim_cur / 16;
}

static void *device_malloc(size_t size)
{
    struct block *block = size && size == expected_size && has_room(size) ? create(size) : NULL;
    if (!block)
        return malloc(size); // NOLINT(clang-analyzer-optin.portability.UnixAPI): the caller's size
    expected_size = 0;
    sigset_t mask;
    traps_lock(&blocks_lock, &mask);
    block->next = blocks;
    blocks = block;
    block_count++;
    added_bytes += size + 2 * (size_t)GUARD_BYTES;
    traps_unlock(&blocks_lock, &mask);
    return block->data;
}

static void device_free(void *address)
{
    sigset_t mask;
    traps_lock(&blocks_lock, &mask);
    struct block **link = find(WORD(address)), *block = *link;
    if (block) {
        *link = block->next;
        block_count--;
        added_bytes -= block->size + 2 * (size_t)GUARD_BYTES;
    }
    traps_unlock(&blocks_lock, &mask);
    if (block)
        destroy(block);
    else
        free(address);
}

static void redirect(void)
{
    // free() comes first, so that it knows each block.
    if (imports_redirect("libomptarget.so", &(struct import){"free", device_free}, 1))
        imports_redirect("libomptarget.so", &(struct import){"malloc", device_malloc}, 1);
}

void blocks_expect(const struct data_operation *data)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const struct device *device = devices_find(data->target_device);
    if (!device || !device->is_host)
        return;
    pthread_once(&once, redirect);
    expected_size = data->size;
}

void blocks_adopt(const struct data_operation *data, size_t padding, bool is_copy, const char *name)
{
    expected_size = 0;
    sigset_t mask;
    traps_lock(&blocks_lock, &mask);
    struct block *block = *find(WORD(data->target));
    if (block && block->data == data->target && block->size == data->size) {
        block->is_live = true;
        block->is_exposed = block->is_original_settled = false;
        block->host = is_copy ? WORD(data->source) - padding : 0;
        block->padding = padding;
        snprintf(block->name, sizeof block->name, "%.*s", WATCH_NAME_BYTES - 1, name);
        memset(block->states, PAGE_UNWRITTEN, block_page_of(block, block->pages.end));
        memset((void *)block->pages.begin, SLACK_PATTERN, WORD(block->data) - block->pages.begin);
        memset(block->data + block->size, SLACK_PATTERN,
               block->pages.end - WORD(block->data + block->size));
        if (block->copy)
            memcpy(block->copy, block->data, block->size);
    } else if (devices_find(data->target_device) && devices_find(data->target_device)->is_host) {
        watch_count_gap(data->site, TRACE_gap_partial);
    }
    traps_unlock(&blocks_lock, &mask);
}

void blocks_abandon(const void *address)
{
    sigset_t mask;
    traps_lock(&blocks_lock, &mask);
    struct block *block = *find(WORD(address));
    if (block)
        block->is_live = false;
    traps_unlock(&blocks_lock, &mask);
}

void blocks_expose(uintptr_t address)
{
    sigset_t mask;
    traps_lock(&blocks_lock, &mask);
    struct block *block = *find(address);
    if (block)
        block->is_exposed = true;
    traps_unlock(&blocks_lock, &mask);
}

bool blocks_made_pointer(uintptr_t pointer)
{
    for (size_t i = 0; i < made_count && i < MAX_POINTERS; i++) {
        if (made_pointers[i] == pointer)
            return true;
    }
    return made_count > MAX_POINTERS;
}

void blocks_begin_copy(const struct data_operation *data)
{
    sigset_t mask;
    traps_lock(&blocks_lock, &mask);
    const struct block *block = *find(WORD(data->source));
    size_t offset = block ? WORD(data->source) - WORD(block->data) : 0;
    for (size_t i = offset & -sizeof(uint64_t);
         block && block->copy && i + sizeof(uint64_t) <= block->size && i < offset + data->size &&
         i < offset + MAX_SEARCHED_BYTES && made_count <= MAX_POINTERS;
         i += sizeof(uint64_t)) {
        uint64_t word, byte;
        memcpy(&word, block->data + i, sizeof word);
        if (memcmp(block->copy + i, &word, sizeof word) != 0 && word >> 32 && !(word >> 47) &&
            peek_checked(&byte, (const void *)word, 1).size && !blocks_made_pointer(word))
            made_pointers[made_count++ % MAX_POINTERS] = word;
    }
    traps_unlock(&blocks_lock, &mask);
}

static void note_copied(uintptr_t begin, size_t size, uintptr_t other_end, bool is_target)
{
    struct block *block = *find(begin);
    size_t offset = block ? begin - WORD(block->data) : 0;
    if (!block || !block->is_live || size > block->size - offset || !size)
        return;
    bool is_with_original = block->host && other_end == block->host + offset;
    if (block->copy && is_with_original)
        memcpy(block->copy + offset, block->data + offset, size);
    // After a copy of a part, or to another place, it is no longer known what the host may read.
    block->is_original_settled = !is_with_original || size < block->size - block->padding;
    size_t last = block_page_of(block, begin + size - 1);
    for (size_t page = block_page_of(block, begin); page <= last; page++) {
        struct pages bytes = block_bytes_in(block, page);
        uint8_t *state = &block->states[page];
        if (!is_target && *state == PAGE_UNWRITTEN)
            continue;
        if (is_with_original && begin <= bytes.begin && bytes.end <= begin + size)
            *state = PAGE_COPIED;
        else if (is_target && (!is_with_original || *state == PAGE_UNWRITTEN))
            *state = PAGE_WRITTEN;
    }
}

void blocks_end_copy(const struct data_operation *data)
{
    sigset_t mask;
    traps_lock(&blocks_lock, &mask);
    note_copied(WORD(data->source), data->size, WORD(data->target), false);
    note_copied(WORD(data->target), data->size, WORD(data->source), true);
    traps_unlock(&blocks_lock, &mask);
}
