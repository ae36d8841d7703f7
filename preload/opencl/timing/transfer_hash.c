// Hashes host memory a piece at a time.
#include "preload/opencl/timing/transfer_hash.h"

#include "preload/core/peek.h"
#include "preload/opencl/calls/transfers.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { PIECE = 16 << 10, MAX_BYTES = 16 << 20, MAX_ROWS = 8192 };

struct host_rows {
    const char *first;
    size_t row_size, rows, slices;
    size_t row_pitch, slice_pitch; // 0 where there are no gaps
};

static bool add_row(uint64_t *hash, const char *row, size_t size, bool was_read)
{
    uint64_t copy[WORDS_FOR(PIECE)];
    for (size_t done = 0; done < size; done += PIECE) {
        size_t length = size - done < PIECE ? size - done : PIECE;
        if (!was_read && peek_checked(copy, row + done, length).size != length)
            return false;
        *hash = XXH3_64bits_withSeed(was_read ? (const void *)(row + done) : copy, length, *hash);
    }
    return true;
}

// Gives 0 where the bytes are too many, or cannot be read. Unless the driver has read them already
// they may not exist, so they are copied in the slower way that cannot fault.
static uint64_t hash_rows(const struct host_rows *host, bool was_read)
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

// The hash goes into the call's `returned` event.
static void hash_transfer(const struct transfer *transfer)
{
    bool is_upload = transfer->host.is_write;
    if (!is_upload && !transfer->command.blocking) // its bytes have yet to come
        return;
    const size_t *region = transfer->region ? transfer->region : (const size_t[]){1, 1, 1};
    const struct transfer_end *host = is_upload ? &transfer->source : &transfer->target;
    bool is_sampled_whole =
        region[1] * region[2] == 1 &&
        (is_upload ? transfer->host.written.size : peek_sample_size(transfer->host.size)) ==
            transfer->host.size;
    // In an array of 1D images the slice pitch separates the rows, and here the two look alike.
    bool may_be_array = !host->origin && host->slice_pitch && region[2] == 1;
    if (is_sampled_whole || may_be_array)
        return;
    struct call *call = transfer->command.call;
    call->returned.result =
        hash_rows(&(struct host_rows){transfer->host.memory, transfer->host.size, region[1],
                                      region[2], host->row_pitch, host->slice_pitch},
                  transfer->command.blocking);
    call->has_return |= call->returned.result != 0;
}

void transfer_hash_attach(void)
{
    if (settings.sample != SAMPLE_NONE)
        HOOKS_ADD(transfer_enqueued, hash_transfer);
}
