// One table for all threads, with a word for each question: its hash, and below that its count.
#include "preload/opencl/calls/questions.h"

#include "preload/core/registry.h"

enum { ALWAYS_RECORDED = 16, COUNT_BITS = 8, TABLE_BITS = 13, MAX_PROBES = 16 };

static _Atomic uint64_t table[1 << TABLE_BITS];

static uint64_t stir(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

// A question that finds no room is recorded each time.
static bool count(uint64_t hash)
{
    uint64_t first = hash << COUNT_BITS | 1;
    for (size_t i = 0; i < MAX_PROBES; i++) {
        _Atomic uint64_t *entry = &table[((hash >> (64 - TABLE_BITS)) + i) % LENGTH(table)];
        uint64_t word = atomic_load_explicit(entry, memory_order_relaxed);
        if (!word && atomic_compare_exchange_strong(entry, &word, first))
            return false;
        if ((word ^ first) >> COUNT_BITS)
            continue;
        if (word - first + 1 == ALWAYS_RECORDED)
            return true;
        atomic_compare_exchange_strong(entry, &word, word + 1);
        return false;
    }
    return false;
}

bool questions_is_repeated(const struct call *call, const void *device, cl_uint name)
{
    if (!recorder_is_on() || settings.timing)
        return false;
    uint64_t question = (uint64_t)call->function << 32 | name;
    return count(stir(stir(stir(0, WORD(call->site)), question), WORD(device)));
}

// Which object it is makes no difference, as a library may make a new one for each launch.
bool questions_is_repeated_of(const struct call *call, const void *handle,
                              enum trace_object_kind kind, cl_uint name)
{
    struct object *object =
        questions_is_repeated(call, NULL, name) ? registry_lock(handle, kind) : NULL;
    if (!object)
        return false;
    bool is_held = object->references > 0;
    registry_unlock(object);
    return is_held;
}
