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
    unsigned pass; // restated after the classes of lower passes, which it may name
    // Writes the object's events. Called with the object locked.
    void (*describe)(struct object *object, bool restated);
    // Frees what the object owns, once it has left the registry. May be NULL.
    void (*clear)(struct object *object);
};

enum { REGISTRY_PASSES = 4 };

// The first member of each kind of object.
struct object {
    const void *handle;
    const struct object_class *class;
    const void *site;
    uint64_t serial;     // tells apart the objects that one address has stood for
    uint32_t references; // the program's own
    uint32_t holds;      // callbacks that are yet to be given this handle
    struct object *next;
    lock_t *lock;
};

// A zeroed object of `size` bytes with one reference, or NULL.
void *registry_new(const struct object_class *class, size_t size, const void *handle,
                   const void *site);

// Describes the object and enters it, in place of any other with its handle.
void registry_add(struct object *object);

// Returns the object locked, or NULL. No two objects are locked at once.
void *registry_lock_any(const void *handle);
void *registry_lock(const void *handle, enum trace_object_kind kind);

static inline void registry_unlock(struct object *object)
{
    lock_drop(object->lock);
}

// Unlocks the object, and destroys it if nothing refers to it any more.
void registry_unlock_and_collect(struct object *object);

// The object, not locked: good only for as long as the program may use the handle. May be NULL.
void *registry_find(const void *handle, enum trace_object_kind kind);

// The serial of the live object with this handle, or 0.
uint64_t registry_serial(const void *handle);

// Destroys the objects for which `goes` is true. It is called with the object locked.
void registry_sweep(bool (*goes)(struct object *object, const void *data), const void *data);

void registry_restate(void);

// Numbers the buffers of all interfaces, from 0 in each process.
uint64_t registry_next_buffer_number(void);
