// Watches a host's original while its copy on the device is newer. The program may rightly write
// it, also through a system call, so only watchpoints are used.
#pragma once

#include "preload/openmp/watch/blocks.h"

// After a watched region, under `blocks_lock`: notes the first and the last byte that regions have
// changed.
void originals_note_changes(struct block *block, const struct watch *region);

// The construct copies from or to these bytes of the host's.
void originals_note_copy(const void *start, size_t size);

// At the construct's end: watches what it has not copied back.
void originals_watch(void);

// This thread starts a team on the host, whose writes its watchpoints would not see.
void originals_forget(void);
