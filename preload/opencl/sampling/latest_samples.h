// A queue's memory of the sample that was taken of each buffer after the last launch that used it.
// These functions take no lock, so the caller must hold the one that guards the pool.
#pragma once

#include "preload/opencl/sampling/sampler.h"

enum { MAX_LATEST_SAMPLES = 16 };

struct latest_samples {
    size_t count;
    struct latest_sample {
        const void *handle;
        uint64_t serial, number;
        slot_t slot; // NO_SLOT once some bytes have changed
        struct kept_parts parts;
    } items[MAX_LATEST_SAMPLES];
};

// Forgets the samples of a buffer that a command may write. For `written`, see command_begin().
// Where `changed` is not NULL, what is known of the other bytes' digest is kept.
void latest_samples_forget(struct latest_samples *latest, struct sample_pool *pool,
                           uint64_t written, const struct changed_bytes *changed);

// Returns a new reference to the slot with the buffer's latest sample, or NO_SLOT. Also fills in
// the sample's `parts`.
slot_t latest_samples_recall(const struct latest_samples *latest, struct sample_pool *pool,
                             struct argument_sample *sample);

// Keeps the sample from after the launch, if it is stable.
void latest_samples_remember(struct latest_samples *latest, struct sample_pool *pool,
                             const struct argument_sample *sample);
