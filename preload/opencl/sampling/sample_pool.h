// Pinned host memory that samples are read into. On a GPU, a read into pageable memory costs
// several times as much, and can make the host wait.
#pragma once

#include "tracepoints/opencl.h"

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t slot_t; // counted from 1
#define NO_SLOT 0

struct sample_pool;

// Neither of these waits for the device. Opening may give NULL. Each slot has room for a sample and
// then `extra_bytes` more.
struct sample_pool *sample_pool_open(cl_context context, cl_command_queue queue,
                                     size_t extra_bytes);

// `is_idle` says that the pool's own map, and each read into it, has finished.
void sample_pool_close(struct sample_pool *pool, cl_command_queue queue, bool is_idle);

// The rest take no lock, so the caller must hold its own. Slots count their references. Taking one
// gives NO_SLOT if the pool is full.
slot_t sample_pool_take(struct sample_pool *pool);
slot_t sample_pool_ref(struct sample_pool *pool, slot_t slot);
void sample_pool_unref(struct sample_pool *pool, slot_t slot);
uint64_t *sample_pool_words(const struct sample_pool *pool, slot_t slot);

// Whether the read into the slot is known to be complete.
bool *sample_pool_is_ready(struct sample_pool *pool, slot_t slot);
