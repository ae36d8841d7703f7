// A hash table in shards, each with its own lock, so that threads which use different objects
// seldom contend.
#include "preload/core/registry.h"

#include "preload/core/lookup_cache.h"

#include <stdlib.h>
#include <string.h>

enum { SHARD_BITS = 8, SHARDS = 1 << SHARD_BITS };

static struct shard {
    _Alignas(64) lock_t lock;
    size_t count, mask;
    uint64_t serials;
    struct object **buckets; // NULL until the shard outgrows `only_bucket`
    struct object *only_bucket;
} shards[SHARDS];

static uint64_t hash(const void *handle)
{
    return (uintptr_t)handle * 0x9e3779b97f4a7c15;
}

static struct shard *shard_of(const void *handle)
{
    return &shards[hash(handle) >> (64 - SHARD_BITS)];
}

static struct object **bucket(struct shard *shard, size_t index)
{
    return shard->buckets ? &shard->buckets[index & shard->mask] : &shard->only_bucket;
}

// The link that leads to the handle's object, or the NULL at the end of its chain.
static struct object **find(struct shard *shard, const void *handle)
{
    struct object **link = bucket(shard, hash(handle) >> 24);
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

static void grow(struct shard *shard)
{
    struct shard old = {
        .mask = shard->mask, .buckets = shard->buckets, .only_bucket = shard->only_bucket};
    size_t size = 4 * (old.mask + 1);
    struct object **buckets = calloc(size, sizeof *buckets);
    if (!buckets)
        return;
    shard->buckets = buckets;
    shard->mask = size - 1;
    for (size_t i = 0; i <= old.mask; i++) {
        for (struct object *object = *bucket(&old, i), *next; object; object = next) {
            next = object->next;
            object->next = NULL;
            *find(shard, object->handle) = object;
        }
    }
    free(old.buckets);
}

static void destroy(struct object *object)
{
    // An event is never cached, and emptying the caches for each one would make them useless.
    if (object->class->kind != TRACE_object_event)
        lookup_cache_invalidate();
    if (object->class->clear)
        object->class->clear(object);
    free(object);
}

void *registry_new(const struct object_class *class, size_t size, const void *handle,
                   const void *site)
{
    // malloc() has a cache for each thread. calloc() takes the heap's lock every time, and would
    // contend for it with the driver's threads.
    struct object *object = handle ? malloc(size) : NULL;
    if (!object)
        return NULL;
    *object = (struct object){.handle = handle, .class = class, .site = site, .references = 1};
    memset(object + 1, 0, size - sizeof *object);
    return object;
}

void registry_add(struct object *object)
{
    struct shard *shard = shard_of(object->handle);
    object->lock = &shard->lock;
    lock_take(&shard->lock);
    if (shard->count > 2 * (shard->mask + 1))
        grow(shard);
    object->serial = ++shard->serials;
    struct object **link = find(shard, object->handle), *replaced = *link;
    object->next = replaced ? replaced->next : NULL;
    *link = object;
    shard->count += !replaced;
    object->class->describe(object, false);
    lock_drop(&shard->lock);
    if (replaced)
        destroy(replaced);
}

void *registry_lock_any(const void *handle)
{
    struct shard *shard = shard_of(handle);
    lock_take(&shard->lock);
    struct object *object = *find(shard, handle);
    if (!object)
        lock_drop(&shard->lock);
    return object;
}

void registry_unlock_and_collect(struct object *object)
{
    bool unused = object->references == 0 && object->holds == 0;
    if (unused) {
        struct shard *shard = shard_of(object->handle);
        *find(shard, object->handle) = object->next;
        shard->count--;
    }
    registry_unlock(object);
    if (unused)
        destroy(object);
}

uint64_t registry_serial(const void *handle)
{
    struct object *object = registry_lock_any(handle);
    if (!object)
        return 0;
    uint64_t serial = object->serial;
    registry_unlock(object);
    return serial;
}

void *registry_find(const void *handle, enum trace_object_kind kind)
{
    struct object *object = registry_lock(handle, kind);
    if (object)
        registry_unlock(object);
    return object;
}

void registry_sweep(bool (*goes)(struct object *object, const void *data), const void *data)
{
    struct object *gone = NULL;
    for (struct shard *shard = shards; shard < shards + SHARDS; shard++) {
        lock_take(&shard->lock);
        for (size_t i = 0; i <= shard->mask; i++) {
            for (struct object **link = bucket(shard, i), *object; (object = *link);) {
                if (!goes(object, data)) {
                    link = &object->next;
                    continue;
                }
                *link = object->next;
                shard->count--;
                object->next = gone;
                gone = object;
            }
        }
        lock_drop(&shard->lock);
    }
    for (struct object *next; gone; gone = next) {
        next = gone->next;
        destroy(gone);
    }
}

static void restate_shard(struct shard *shard, unsigned pass)
{
    lock_take(&shard->lock);
    for (size_t i = 0; i <= shard->mask; i++) {
        for (struct object *object = *bucket(shard, i); object; object = object->next) {
            if (object->class->pass == pass)
                object->class->describe(object, true);
        }
    }
    lock_drop(&shard->lock);
}

void registry_restate(void)
{
    for (unsigned pass = 0; pass < REGISTRY_PASSES; pass++) {
        for (size_t i = 0; i < SHARDS; i++)
            restate_shard(&shards[i], pass);
    }
}

uint64_t registry_next_buffer_number(void)
{
    static _Atomic uint64_t numbers;
    return numbers++;
}
