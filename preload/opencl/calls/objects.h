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

// Records the program's last word on a handle, as for clReleaseMemObject.
void objects_release(struct call *call, const void *handle, enum trace_object_kind kind);

// Notes a handle that a query gave out. The driver may be keeping its object alive after the
// program's last release.
void objects_note_lent(const struct call *call, size_t size, const void *value);
