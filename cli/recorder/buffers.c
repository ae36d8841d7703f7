// Sizes the ring buffers. A full ring stalls the program for 100 ms, but every byte of every ring
// is allocated before the first process makes its first traced call.
#include "cli/recorder/buffers.h"

#include <sys/param.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    PROCESS_BUDGET = 64 * MIB,
    MOST_RINGS = 16,
    // The consumer holds ten for each ring of each process. This leaves room for fifty processes.
    DESCRIPTORS_FOR_A_RING = 512,
    SUB_BUFFERS = 8,
    FILES_FOR_A_RING = 16, // under --keep
    LARGEST_SUB_BUFFER = 2 * MIB,
    SMALLEST_SUB_BUFFER = 128 * KIB,
    // A ring is overwritten a sub-buffer at a time, so these are smaller and more.
    SMALLEST_OVERWRITTEN = 16 * KIB,
    FEWEST_OVERWRITTEN = 4,
    MOST_OVERWRITTEN = 32,
};

unsigned ldc_ring_buffer_count(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t count = MIN((rlim_t)get_nprocs_conf(), files.rlim_max / DESCRIPTORS_FOR_A_RING);
    return (unsigned)MAX(MIN(count, MOST_RINGS), 1);
}

// Where processors are many, the consumer has one to itself and empties a small ring in time.
LdcRing ldc_main_ring(unsigned count)
{
    uint64_t bytes = LARGEST_SUB_BUFFER;
    while (bytes * SUB_BUFFERS * count > PROCESS_BUDGET)
        bytes /= 2;
    return (LdcRing){.sub_buffer_bytes = bytes, .sub_buffers = SUB_BUFFERS};
}

// 64 KiB is a whole page on every architecture, which LTTng demands.
LdcRing ldc_site_ring(void)
{
    return (LdcRing){.sub_buffer_bytes = UINT64_C(64) * KIB, .sub_buffers = 2};
}

// Only whole files are deleted, and never the newest of a ring.
uint64_t ldc_rotated_file_bytes(uint64_t keep_bytes, unsigned count)
{
    uint64_t bytes = SMALLEST_SUB_BUFFER;
    while (bytes * 2 <= keep_bytes / count / FILES_FOR_A_RING)
        bytes *= 2;
    return bytes;
}

LdcRing ldc_ring_for_files(LdcRing ring, uint64_t file_bytes)
{
    uint64_t bytes = MIN(ring.sub_buffer_bytes, file_bytes);
    return (LdcRing){bytes, ring.sub_buffer_bytes / bytes * ring.sub_buffers};
}

uint64_t ldc_smallest_overwriting_ring(void)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    return FEWEST_OVERWRITTEN * (page > SMALLEST_OVERWRITTEN ? page : SMALLEST_OVERWRITTEN);
}

LdcRing ldc_overwriting_ring(uint64_t total_bytes, unsigned count)
{
    LdcRing ring = {ldc_smallest_overwriting_ring() / FEWEST_OVERWRITTEN, FEWEST_OVERWRITTEN};
    while (ring.sub_buffer_bytes * ring.sub_buffers <= total_bytes / count / 2) {
        if (ring.sub_buffers < MOST_OVERWRITTEN)
            ring.sub_buffers *= 2;
        else
            ring.sub_buffer_bytes *= 2;
    }
    return ring;
}
