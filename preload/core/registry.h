// The live objects of the program, by handle. Kept even while nothing is traced, so that a later
// session can be told of them.
#pragma once

#include "preload/core/lock.h"
#include "tracepoints/format.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct object;

struct object_class {
    enum trace_object_kind kind;
    unsigned pass; // when objects are restated, lower passes come first, as others refer to them
    // Writes the object's events. Called with the object locked.
    void (*describe)(struct object *object, bool restated);
    // Frees what the object owns, once it has left the registry. May be NULL.
    void (*clear)(struct object *object);
};

enum { REGISTRY_PASSES = 5 };

// The first member of each kind of object.
struct object {
    const void *handle;
    const struct object_class *class;
    const void *site;
    uint64_t serial;     // differs between the objects that have had the same handle
    uint32_t references; // the program's own
    uint32_t holds;      // pending callbacks that will be given this handle
    struct object *next;
    lock_t *lock;
};

// Returns a zeroed object of `size` bytes with one reference, to be filled in and given to
// registry_add(). Returns NULL if `handle` is NULL or memory has run out.
void *registry_new(const struct object_class *class, size_t size, const void *handle,
                   const void *site);

// Describes the object and enters it, in place of any other with its handle.
void registry_add(struct object *object);

// Returns the object locked, or NULL. Objects share their locks, so never lock two at once.
void *registry_lock_any(const void *handle);

static inline void registry_unlock(struct object *object)
{
    lock_drop(object->lock);
}

// As registry_lock_any(), but NULL also for an object of another kind.
static inline void *registry_lock(const void *handle, enum trace_object_kind kind)
{
    struct object *object = registry_lock_any(handle);
    if (object && object->class->kind != kind) {
        registry_unlock(object);
        return NULL;
    }
    return object;
}

// Unlocks the object, and destroys it if nothing refers to it any more.
void registry_unlock_and_collect(struct object *object);

// Returns the object without locking it, or NULL. It is valid only for as long as the program may
// use the handle.
void *registry_find(const void *handle, enum trace_object_kind kind);

// The serial of the live object with this handle, or 0.
uint64_t registry_serial(const void *handle);

// Destroys the objects for which `goes` is true. It is called with the object locked.
void registry_sweep(bool (*goes)(struct object *object, const void *data), const void *data);

// Describes each live object again.
void registry_restate(void);

// Numbers the buffers of all interfaces, from 0 in each process.
uint64_t registry_next_buffer_number(void);
