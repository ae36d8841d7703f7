// What the shim and its kernels in sampler.cu agree on.
#pragma once

#include "tracepoints/digest.h"

enum {
    ZONE_BYTES = 4096,
    ZONE_PATTERN = 0xa5,
    BLOCK_THREADS = 256,
    DIGEST_BLOCKS_PER_PROCESSOR = 4,
    MAX_DIGEST_BLOCKS = 1024,
    BATCH_SIZE = 16,
};

// The results for one argument at one moment, in pinned memory. Its sample follows.
struct slot {
    uint64_t is_filled;
    // The overwritten bytes of the zones, from the allocation's start; none if first > last.
    int64_t first_hit, last_hit;
    struct trace_digest_words digest;
};

// What a kernel is to do for one argument.
struct sample_request {
    uint64_t bytes, slot; // addresses on the device
    uint32_t sample_size;
    uint32_t has_zones;
    uint64_t allocation, allocation_size;
    uint64_t digest_size; // 0 for no digest
    uint16_t format;
    uint16_t first_block, blocks; // of ldchecker_digest
};

struct request_batch {
    struct sample_request requests[BATCH_SIZE];
};

// On the device, one for each stream. All zeros at first.
struct digest_scratch {
    uint32_t finished[BATCH_SIZE];
    struct trace_digest_words parts[MAX_DIGEST_BLOCKS + BATCH_SIZE];
};
