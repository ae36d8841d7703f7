// Runs in LTTng's consumer, which delivers no sub-buffer that has a half-written event, nor any
// after it. Saves them before the ring is freed; cli/salvage/torn.c picks out the whole events.
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/recorder/interposer/flushes.h"
#include "cli/recorder/interposer/ring_layout.h"
#include "cli/recorder/protocol.h"
#include "cli/salvage/leftover.h"
#include "tracepoints/packet.h"

// Returns the bytes of the sub-buffer at `position`, or NULL.
static const void *describe(const Ring *ring, uint64_t position, LdcLeftover *leftover,
                            bool *is_torn)
{
    uint64_t size = ring->sub_buffer_size;
    uint64_t number = position / size;
    uint64_t index = number % ring->sub_buffers;
    // Since version 1 the reader may swap a sub-buffer for a spare one. The id's upper half has
    // flags.
    uint32_t slot = (uint32_t)word_at(ring, ring->offset.writers + index * ring->stride.writers +
                                                ring->offset.writer_id);
    uint64_t pages = word_at(ring, ring->offset.table + (uint64_t)slot * ring->stride.table +
                                       ring->offset.table_pages);
    // The counters run on over all laps, and count a closed sub-buffer's padding too.
    uint64_t earlier = number / ring->sub_buffers * size;
    uint64_t counters = ring->offset.commits + index * ring->stride.commits;
    uint64_t committed = word_at(ring, counters) - earlier;
    uint64_t whole = word_at(ring, counters + ring->offset.commit_sequence) - earlier;
    uint64_t reserved = word_at(ring, ring->offset.produced) - position;
    const void *bytes = bytes_at(ring, word_at(ring, pages + ring->offset.pages_data), size);
    *is_torn = committed != MIN(reserved, size);
    // Since version 1 a sub-buffer has one writer at a time, and the others go on to the next. So
    // what is committed comes first, and nothing whole lies behind the tear.
    if (ring->major >= 1 && *is_torn && committed < size) {
        uint64_t first = MAX(committed, sizeof(LdcPacketHeader));
        *leftover = (LdcLeftover){number, first, first, 0};
        return bytes;
    }
    // The size of the content lies before the reference to it: an index, then the offset.
    uint64_t content = word_at(ring, pages + ring->offset.pages_data - 2 * sizeof(uint64_t));
    if (reserved < size)
        content = reserved;
    else
        reserved = size;
    // Whoever was to close it may have died first, and left the size of an earlier lap.
    if (content > size || content < sizeof(LdcPacketHeader) || committed + content < reserved ||
        (whole > content && whole < size))
        content = size;
    *leftover = (LdcLeftover){number, content, whole <= size ? whole : 0, reserved - committed};
    return bytes;
}

static void save(const Ring *ring, const char *folder)
{
    uint64_t consumed = word_at(ring, ring->offset.consumed);
    uint64_t left = word_at(ring, ring->offset.produced) - consumed;
    LdcLeftover leftover;
    bool is_torn;
    const LdcPacketHeader *header = describe(ring, 0, &leftover, &is_torn);
    if (!left || left > ring->ring_size || !header || header->magic != LDC_PACKET_MAGIC ||
        !describe(ring, consumed, &leftover, &is_torn) || !is_torn)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" LDC_LEFTOVER_PREFIX "XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return;
    bool is_written = write(descriptor, header, sizeof *header) == sizeof *header;
    for (uint64_t done = 0; is_written && done < left; done += ring->sub_buffer_size) {
        const void *bytes = describe(ring, consumed + done, &leftover, &is_torn);
        is_written = bytes && write(descriptor, &leftover, sizeof leftover) == sizeof leftover &&
                     write(descriptor, bytes, leftover.size) == (ssize_t)leftover.size;
    }
    close(descriptor);
}

// A flush does not count as written until a torn ring is forgotten, so that comes last.
__attribute__((visibility("default"))) void lttng_ust_ctl_destroy_stream(void *stream);
void lttng_ust_ctl_destroy_stream(void *stream)
{
    const char *folder = getenv(LDC_FOLDER_VARIABLE);
    if (folder && ring_of(stream))
        save(ring_of(stream), folder);
    ldc_flushes_forget(stream);
    void (*destroy)(void *);
    *(void **)&destroy = dlsym(RTLD_NEXT, "lttng_ust_ctl_destroy_stream");
    destroy(stream);
}
