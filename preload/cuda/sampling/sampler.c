// Loads and launches the kernels of sampler.cu.
#include "preload/cuda/sampling/sampler.h"

#include "preload/core/debug.h"
#include "preload/core/peek.h"
#include "preload/cuda/streams.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { POOL_BYTES = 4 << 20, LEAST_DIGEST_BYTES = 16 << 10 };
enum { USUAL_CONNECTIONS = 8, MOST_CONNECTIONS = 32, MOST_INPUT_BYTES = 256 << 20 };

static const char ptx[] = {
#include "preload/cuda/sampler.ptx.h"
    0};

// Never freed, and nor is its pool: a reader may come after the context's end.
struct sampler {
    _Atomic(CUcontext) context;
    CUfunction sample, digest; // NULL where the set-up failed
    unsigned max_blocks;
    char *pool;
    CUdeviceptr pool_address;
    lock_t lock;
    size_t slot_size, used;
    struct slot *first_free; // linked by `first_hit`
    char *inputs;            // may be NULL
    _Atomic size_t inputs_used;
    struct sampler *next;
};

static _Atomic(struct sampler *) samplers;
static atomic_bool has_profiler;

void sampler_note_profiler(void)
{
    has_profiler = true;
}

// Where there are more streams than connections to the device, the shim's kernel on one stream can
// hold up another stream. A kernel of the program's that waits for one on that other stream would
// then never end.
static bool may_share_connections(void)
{
    static atomic_long connections;
    if (!connections) {
        const char *text = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
        long count = text ? strtol(text, NULL, 10) : USUAL_CONNECTIONS;
        connections = count < 1 ? 1 : count > MOST_CONNECTIONS ? MOST_CONNECTIONS : count;
    }
    return connections < USUAL_CONNECTIONS || streams_count() > (size_t)connections;
}

static size_t inputs_size(void)
{
    return settings.capture_limit < MOST_INPUT_BYTES ? settings.capture_limit : MOST_INPUT_BYTES;
}

// Pinning waits for running kernels too, so it is done once.
static char *pin_inputs(void)
{
    char *inputs =
        mmap(NULL, inputs_size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return inputs != MAP_FAILED && !cuda.cuMemHostRegister(inputs, inputs_size(), 0) ? inputs
                                                                                     : NULL;
}

char *sampler_take_room(struct sampler *sampler, size_t size)
{
    size = 8 * WORDS_FOR(size);
    size_t start = atomic_fetch_add(&sampler->inputs_used, size);
    return sampler->inputs && start + size <= inputs_size() ? sampler->inputs + start : NULL;
}

static bool set_up(struct sampler *sampler)
{
    const struct context *context = contexts_use(sampler->context);
    CUmodule module;
    sampler->slot_size = sizeof(struct slot) + 8 * WORDS_FOR((size_t)settings.sample_bytes);
    sampler->pool =
        mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!context || sampler->pool == MAP_FAILED)
        return false;
    sampler->inputs = settings.is_deep ? pin_inputs() : NULL;
    unsigned blocks = (unsigned)context->processors * DIGEST_BLOCKS_PER_PROCESSOR;
    sampler->max_blocks = blocks && blocks < MAX_DIGEST_BLOCKS ? blocks : MAX_DIGEST_BLOCKS;
    return !cuda.cuMemHostRegister(sampler->pool, POOL_BYTES, CU_MEMHOSTREGISTER_DEVICEMAP) &&
           !cuda.cuMemHostGetDevicePointer(&sampler->pool_address, sampler->pool, 0) &&
           !cuda.cuModuleLoadData(&module, ptx) &&
           !cuda.cuModuleGetFunction(&sampler->digest, module, "ldchecker_digest") &&
           !cuda.cuModuleGetFunction(&sampler->sample, module, "ldchecker_sample");
}

static struct sampler *find(CUcontext context)
{
    struct sampler *sampler = samplers;
    while (sampler && sampler->context != context)
        sampler = sampler->next;
    return sampler;
}

bool sampler_is_harmless(bool always_ends)
{
    static atomic_int is_injected = -1;
    if (settings.sample != SAMPLE_AUTO || settings.guards)
        return true;
    if (is_injected < 0)
        is_injected = getenv("CUDA_INJECTION64_PATH") != NULL;
    const char *obstacle = has_profiler || is_injected ? "a profiler would see the shim's kernels"
                           : !always_ends && (may_share_connections() || contexts_have_green())
                               ? "streams may share a connection to the device"
                               : NULL;
    static _Atomic(const char *) told;
    if (obstacle && told != obstacle) {
        told = obstacle;
        debug_say(DEBUG_LOG, "no sample: %s", obstacle);
    }
    return !obstacle;
}

struct sampler *sampler_of(CUcontext context)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct sampler *sampler = context ? find(context) : NULL;
    if (context && !sampler) {
        pthread_mutex_lock(&mutex);
        if (!(sampler = find(context)) && (sampler = calloc(1, sizeof *sampler))) {
            sampler->context = context;
            if (!set_up(sampler))
                debug_say(DEBUG_WARNINGS, "no samples: the driver refused the shim's kernels");
            sampler->next = samplers;
            samplers = sampler;
        }
        pthread_mutex_unlock(&mutex);
    }
    return sampler && sampler->sample ? sampler : NULL;
}

void sampler_retire(CUcontext context)
{
    struct sampler *sampler = find(context);
    if (sampler)
        sampler->context = NULL;
}

struct slot *sampler_take_slot(struct sampler *sampler)
{
    lock_take(&sampler->lock);
    struct slot *slot = sampler->first_free;
    if (slot) {
        sampler->first_free = (struct slot *)slot->first_hit;
    } else if (sampler->used + sampler->slot_size <= POOL_BYTES) {
        slot = (struct slot *)(sampler->pool + sampler->used);
        sampler->used += sampler->slot_size;
    }
    lock_drop(&sampler->lock);
    return slot ? memset(slot, 0, sampler->slot_size) : NULL;
}

void sampler_free_slot(struct sampler *sampler, struct slot *slot)
{
    if (!slot)
        return;
    lock_take(&sampler->lock);
    slot->first_hit = (int64_t)sampler->first_free;
    sampler->first_free = slot;
    lock_drop(&sampler->lock);
}

uint64_t sampler_address(const struct sampler *sampler, const struct slot *slot)
{
    return sampler->pool_address + (uint64_t)((const char *)slot - sampler->pool);
}

static bool launch(CUfunction kernel, unsigned blocks, CUstream stream, void **parameters)
{
    return cuda.cuLaunchKernel(kernel, blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, stream, parameters,
                               NULL) == CUDA_SUCCESS;
}

// It stays until the context ends, as freeing it would wait for the device.
static CUdeviceptr scratch_of(const struct cuda_call *call, CUstream handle)
{
    struct stream *stream = streams_find(call->stream);
    CUdeviceptr scratch;
    if (stream && !stream->scratch && !cuda.cuMemAlloc(&scratch, sizeof(struct digest_scratch)) &&
        !cuda.cuMemsetD8Async(scratch, 0, offsetof(struct digest_scratch, parts), handle))
        stream->scratch = scratch;
    return stream ? stream->scratch : 0;
}

// Gives each request blocks for its size, and returns how many there are in all.
static unsigned share_blocks(struct request_batch *batch, unsigned count, unsigned most)
{
    uint64_t bytes = 0;
    for (unsigned i = 0; i < count; i++)
        bytes += batch->requests[i].digest_size;
    uint64_t share = bytes / most < LEAST_DIGEST_BYTES ? LEAST_DIGEST_BYTES : bytes / most + 1;
    unsigned blocks = 0;
    for (struct sample_request *each = batch->requests; each < batch->requests + count; each++) {
        each->first_block = (uint16_t)blocks;
        each->blocks = (uint16_t)(each->digest_size / share + 1);
        blocks += each->blocks;
    }
    return blocks;
}

bool sampler_enqueue(struct sampler *sampler, const struct cuda_call *call, CUstream stream,
                     struct request_batch *batch, unsigned count, bool is_after)
{
    CUdeviceptr scratch = settings.sample == SAMPLE_FULL ? scratch_of(call, stream) : 0;
    void *parameters[] = {batch, &is_after, &scratch};
    if (!scratch)
        return launch(sampler->sample, count, stream, parameters);
    // One block more than the device runs at once would take as long as all the others.
    unsigned most = sampler->max_blocks > count ? sampler->max_blocks - count : 1;
    return launch(sampler->digest, share_blocks(batch, count, most), stream, parameters);
}
