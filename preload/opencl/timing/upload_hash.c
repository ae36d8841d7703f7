// Hashes host memory a piece at a time.
#include "preload/opencl/timing/upload_hash.h"

#include "preload/core/peek.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { PIECE = 16 << 10, MAX_BYTES = 16 << 20, MAX_ROWS = 8192 };

static bool add_row(uint64_t *hash, const char *row, size_t size, bool was_read)
{
    uint64_t copy[WORDS_FOR(PIECE)];
    for (size_t done = 0; done < size; done += PIECE) {
        size_t length = size - done < PIECE ? size - done : PIECE;
        if (!was_read && peek_late(copy, row + done, length).size != length)
            return false;
        *hash = XXH3_64bits_withSeed(was_read ? (const void *)(row + done) : copy, length, *hash);
    }
    return true;
}

uint64_t fingerprint(const struct host_rows *host, bool was_read)
{
    if (host->row_size > MAX_BYTES || host->rows > MAX_ROWS || host->slices > MAX_ROWS)
        return 0;
    size_t rows = host->rows * host->slices;
    if (rows > MAX_ROWS || rows * host->row_size > MAX_BYTES)
        return 0;
    size_t row_pitch = host->row_pitch ? host->row_pitch : host->row_size;
    size_t slice_pitch = host->slice_pitch ? host->slice_pitch : row_pitch * host->rows;
    uint64_t hash = 0;
    for (size_t i = 0; i < rows; i++) {
        const char *row = host->first + i / host->rows * slice_pitch + i % host->rows * row_pitch;
        if (!add_row(&hash, row, host->row_size, was_read))
            return 0;
    }
    return hash;
}
