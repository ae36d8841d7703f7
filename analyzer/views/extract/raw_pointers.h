// Addresses among a launch's raw pointers that a replay cannot simply relocate.
#pragma once

#include "analyzer/model/commands.h"

// An address whose memory is not captured.
typedef struct {
    bool is_found;
    bool is_sure;  // and not only a word that looks like one
    size_t offset; // within the argument
} LdcStray;

// One for each argument, or NULL where none is found. To be asked as the launch is enqueued, while
// its allocations are live.
LdcStray *ldc_find_strays(const LdcCommand *command);

// Whether the argument points just past its allocation, as the end of a range does.
bool ldc_is_end_pointer(const LdcLaunch *launch, size_t index);

// For such an argument, one that points into that allocation; or SIZE_MAX.
size_t ldc_find_range_start(const LdcLaunch *launch, size_t index);
