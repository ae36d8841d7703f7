// Loads and launches the kernels of probes.cu.
#include "preload/cuda/sampler.h"

#include "preload/core/debug.h"
#include "preload/core/peek.h"
#include "preload/cuda/streams.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { POOL_BYTES = 4 << 20, DIGEST_BLOCKS_PER_PROCESSOR = 4, LEAST_DIGEST_BYTES = 16 << 10 };
enum { USUAL_CONNECTIONS = 8, MOST_CONNECTIONS = 32 };

static const char ptx[] = {
#include "preload/cuda/sampler.ptx.h"
    0};

// Never freed, and nor is its pool: a reader may come after the context's end.
struct prober {
    _Atomic(CUcontext) context;
    CUfunction probe, digest; // NULL where the set-up failed
    unsigned max_blocks;
    char *pool;
    CUdeviceptr pool_address;
    lock_t lock;
    size_t slot_size, used;
    struct slot *first_free; // linked by `first_hit`
    struct prober *next;
};

static _Atomic(struct prober *) probers;

// Streams that share a connection to the device wait for each other's probes. A kernel that waits
// for one on another stream would then wait forever.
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

static bool set_up(struct prober *prober)
{
    const struct context *context = contexts_use(prober->context);
    CUmodule module;
    prober->slot_size = sizeof(struct slot) + 8 * WORDS_FOR((size_t)settings.sample_bytes);
    prober->pool =
        mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!context || prober->pool == MAP_FAILED)
        return false;
    unsigned blocks = (unsigned)context->processors * DIGEST_BLOCKS_PER_PROCESSOR;
    prober->max_blocks = blocks && blocks < MAX_DIGEST_BLOCKS ? blocks : MAX_DIGEST_BLOCKS;
    return !cuda.cuMemHostRegister(prober->pool, POOL_BYTES, CU_MEMHOSTREGISTER_DEVICEMAP) &&
           !cuda.cuMemHostGetDevicePointer(&prober->pool_address, prober->pool, 0) &&
           !cuda.cuModuleLoadData(&module, ptx) &&
           !cuda.cuModuleGetFunction(&prober->digest, module, "ldchecker_digest") &&
           !cuda.cuModuleGetFunction(&prober->probe, module, "ldchecker_probe");
}

static struct prober *find(CUcontext context)
{
    struct prober *prober = probers;
    while (prober && prober->context != context)
        prober = prober->next;
    return prober;
}

struct prober *prober_of(CUcontext context)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    if (settings.sample == SAMPLE_AUTO && !settings.guards && may_share_connections()) {
        debug_say(DEBUG_LOG, "no sample: streams may share a connection to the device");
        return NULL;
    }
    struct prober *prober = context ? find(context) : NULL;
    if (context && !prober) {
        pthread_mutex_lock(&mutex);
        if (!(prober = find(context)) && (prober = calloc(1, sizeof *prober))) {
            prober->context = context;
            if (!set_up(prober))
                debug_say(DEBUG_WARNINGS, "no samples: the driver refused the shim's kernels");
            prober->next = probers;
            probers = prober;
        }
        pthread_mutex_unlock(&mutex);
    }
    return prober && prober->probe ? prober : NULL;
}

void prober_retire(CUcontext context)
{
    struct prober *prober = find(context);
    if (prober)
        prober->context = NULL;
}

struct slot *prober_take_slot(struct prober *prober)
{
    lock_take(&prober->lock);
    struct slot *slot = prober->first_free;
    if (slot) {
        prober->first_free = (struct slot *)slot->first_hit;
    } else if (prober->used + prober->slot_size <= POOL_BYTES) {
        slot = (struct slot *)(prober->pool + prober->used);
        prober->used += prober->slot_size;
    }
    lock_drop(&prober->lock);
    return slot ? memset(slot, 0, prober->slot_size) : NULL;
}

void prober_give_slot(struct prober *prober, struct slot *slot)
{
    if (!slot)
        return;
    lock_take(&prober->lock);
    slot->first_hit = (int64_t)prober->first_free;
    prober->first_free = slot;
    lock_drop(&prober->lock);
}

uint64_t prober_address(const struct prober *prober, const struct slot *slot)
{
    return prober->pool_address + (uint64_t)((const char *)slot - prober->pool);
}

static bool launch(CUfunction kernel, unsigned blocks, CUstream stream, void **parameters)
{
    return cuda.cuLaunchKernel(kernel, blocks, 1, 1, PROBE_THREADS, 1, 1, 0, stream, parameters,
                               NULL) == CUDA_SUCCESS;
}

// It stays until the context ends, as freeing it would wait for the device.
static CUdeviceptr scratch_of(const struct cuda_call *call, CUstream handle)
{
    struct stream *stream = streams_find(call->stream);
    CUdeviceptr scratch;
    if (stream && !stream->scratch && !cuda.cuMemAlloc(&scratch, sizeof(struct digest_scratch)) &&
        !cuda.cuMemsetD8Async(scratch, 0, sizeof(uint64_t), handle))
        stream->scratch = scratch;
    return stream ? stream->scratch : 0;
}

void prober_digest(struct prober *prober, const struct cuda_call *call, CUstream stream,
                   uint64_t bytes, uint64_t size, const struct slot *slot)
{
    CUdeviceptr scratch = scratch_of(call, stream), result = prober_address(prober, slot);
    uint64_t blocks = size / LEAST_DIGEST_BYTES + 1;
    if (scratch)
        launch(prober->digest, blocks < prober->max_blocks ? (unsigned)blocks : prober->max_blocks,
               stream, (void *[]){&bytes, &size, &scratch, &result});
}

bool prober_probe(struct prober *prober, CUstream stream, struct probe_batch *batch, unsigned count,
                  bool is_after)
{
    return launch(prober->probe, count, stream, (void *[]){batch, &is_after});
}
