// Under --deep: the memory of a device that is the host's processor. The shim gives each mapping
// pages of its own between two guards, and keeps what is known of each page.
#pragma once

#include "preload/core/lock.h"
#include "preload/openmp/offload.h"
#include "preload/watch/pages.h"
#include "preload/watch/watch.h"

enum page_state {
    PAGE_UNWRITTEN,
    PAGE_COPIED,  // `copy` has what the host's original held at the last copy
    PAGE_WRITTEN, // the device may have written it since
};

// Each byte between the guards that is not the mapping's holds this.
enum { SLACK_PATTERN = 0xa5 };

struct block {
    struct pages whole; // with the guards
    struct pages pages; // without them
    uint8_t *data;      // ends as near the upper guard as malloc()'s alignment allows
    size_t size;
    uint8_t *states; // of each page
    uint8_t *copy;   // of `data`, at its allocation and after each copy; NULL if it is too large

    // The rest is of the mapping that has it now. The runtime keeps a small block for the next one.
    bool is_live;
    bool is_exposed;          // the program or the runtime may use it outside regions
    bool is_original_settled; // until the next copy, the host's original gets no new watch
    uintptr_t host;           // of `data`'s first byte; 0 where the block is no copy of the host's
    size_t padding;           // the first bytes, which stand for none of the host's
    char name[WATCH_NAME_BYTES];
    struct block *next;
};

// Guards the list and all blocks. Take it with traps_lock().
extern lock_t blocks_lock;
extern struct block *blocks;

// The runtime is about to allocate a mapping on this thread; and it has.
void blocks_expect(const struct data_operation *data);
void blocks_adopt(const struct data_operation *data, size_t padding, bool is_copy,
                  const char *name);

void blocks_abandon(const void *address);
void blocks_expose(uintptr_t address);

// Before and after a copy that has one end or both on a device.
void blocks_begin_copy(const struct data_operation *data);
void blocks_end_copy(const struct data_operation *data);

// Whether this pointer has come from a device, so that it may be one of the device's own.
bool blocks_made_pointer(uintptr_t pointer);

// The number of the page that holds an address in the block's `pages`, and the bytes of `data` in
// that page.
size_t block_page_of(const struct block *block, uintptr_t address);
struct pages block_bytes_in(const struct block *block, size_t page);
