// Under --deep: watches memory that the program should leave alone for now, and records an access.
//
// Three means are combined, chosen so that no byte of the program's other data is affected:
//
// - Hardware watchpoints cover a few words, for the calling thread alone.
// - Page protection covers the pages that lie wholly inside the memory, for all threads.
// - A snapshot of the rest shows a change afterwards.
//
// A watch ends at its first access.
#pragma once

#include "tracepoints/events.h"

#include <stdbool.h>
#include <stddef.h>

enum { WATCH_NAME_BYTES = 64 };

struct watch {
    enum trace_watch_kind kind;
    const void *site;  // of the call that the access would conflict with
    uint32_t tid, seq; // of that call, if it is a command
    const void *start;
    size_t size;

    // What the event tells: a variable, and where `start` lies in it. With a size of 0, the
    // watched bytes are the whole.
    char name[WATCH_NAME_BYTES];
    int64_t offset;
    size_t whole_size;

    // Neither the driver nor the device will touch the memory. Otherwise only watchpoints are used.
    bool is_settled;
    size_t margin; // bytes on each side that nobody uses, so that their pages may be protected too
    bool is_spare; // takes no watchpoint from an older watch, and is not counted if it gets none
    bool may_be_member; // of a struct, so that a load that is not exact counts as a gap

    // For the caller, to tell later when the watch is to end.
    const void *owner, *event;
    uint64_t position, buffer;
    bool is_exposed;
};

enum watch_verdict {
    WATCH_KEEP,
    WATCH_UNSETTLE, // a driver may touch the memory from now on
    WATCH_END,      // the program cannot know yet that the memory is free, so a change counts
    WATCH_DROP,     // it may have known for some time
};

// Whether the call at this site is to be watched, for which it then makes the process ready. A
// site's first calls are, and later ones as far as the time allows that watch_spend() tells of.
// Counts those that are not.
bool watch_is_due(const void *site);
void watch_spend(const void *site, uint64_t nanoseconds);

// Waits until `is_done` says so, and returns whether it has. What is awaited may itself be waiting
// for this thread. So after one wait of some seconds, this gives up at once.
bool watch_wait(bool (*is_done)(void *data), void *data);

// Records that some memory of this site's call is not watched, or not in full.
void watch_count_gap(const void *site, enum trace_gap_kind kind);

// For watch_is_due(). Returns false where the process cannot have watches.
bool watch_prepare(void);

// After watch_is_due(). For memory that is not settled, a signal handler may call this. Returns
// whether any byte has got a page or a watchpoint.
bool watch_begin(const struct watch *watch);

bool watches_exist(void);

// Asks `judge` about each watch. It runs under a lock, and must not touch watched memory.
typedef enum watch_verdict watch_judge(struct watch *watch, const void *data);
void watches_review(watch_judge *judge, const void *data);

void watches_drop(const void *owner);

// Ends the watches on these bytes, before a driver is given them.
void watches_end_in(const void *start, size_t size);

// The program is passing these bytes to the C library, from the call that returns to `caller`.
void watches_note_use(const void *start, size_t size, enum trace_access_kind how,
                      const void *caller);
