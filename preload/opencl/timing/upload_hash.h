// A hash of all that an upload reads, by which `stats` tells whether its data has changed.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct host_rows {
    const char *first;
    size_t row_size, rows, slices;
    size_t row_pitch, slice_pitch; // 0 where there are no gaps
};

// Gives 0 for bytes that are too many, or cannot be read. Those that the driver has not read yet
// may be missing, and take the slower way that cannot fault.
uint64_t fingerprint(const struct host_rows *host, bool was_read);
