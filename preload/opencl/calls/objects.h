// What all kinds of OpenCL object share: being made, retained and released.
#pragma once

#include "preload/core/registry.h"
#include "preload/opencl/calls/call.h"

// Describes an object of which the trace needs only its kind.
void objects_describe_plainly(struct object *object, bool restated);

// Enters an object that `call` made. `object` may be NULL.
void objects_add(const struct call *call, void *object);

// The same for a class that keeps nothing beyond `struct object`.
void objects_add_plain(const struct call *call, const struct object_class *class,
                       const void *handle);

// Records a release, and removes the object from the registry if that was the last reference.
void objects_release(struct call *call, const void *handle, enum trace_object_kind kind);

// For a query that has returned a handle in `value`. If the program has released that object, the
// driver is keeping it alive, and a `lent` event tells the reader that the handle may be used
// again.
void objects_note_lent(const struct call *call, size_t size, const void *value);
