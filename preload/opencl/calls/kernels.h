// Kernels and their arguments.
#pragma once

#include "preload/core/builds.h"
#include "preload/core/kernel_names.h"
#include "preload/core/lookup_cache.h"
#include "preload/opencl/calls/objects.h"

struct argument {
    enum trace_argument_kind kind;
    uint32_t capacity; // of `words`
    size_t size;
    uint64_t *words;
    // Of the live object whose handle the bytes are, or 0. For an address, `svm_changes`.
    uint64_t serial;
    uint64_t epoch; // `lookup_cache_epoch` when `serial` was looked up
};

struct kernel {
    struct object object;
    struct kernel_name *name;
    char *symbol; // the driver's name for it, where that is not `name`; else NULL
    struct build *build;
    cl_program program;
    cl_kernel original; // of a clone
    bool *constants;    // by argument; NULL until kernels_has_constant() is asked
    uint32_t argument_count;
    struct argument arguments[];
};

static inline struct kernel *kernels_lock(cl_kernel handle)
{
    return registry_lock(handle, TRACE_object_kernel);
}

// The slow path of kernels_find().
void *kernels_look_up(uint64_t handle);

// Returns the kernel without locking it, or NULL. That is safe because its name never changes, and
// OpenCL lets only one thread at a time set its arguments.
static inline struct kernel *kernels_find(cl_kernel handle)
{
    return lookup_cached(WORD(handle), kernels_look_up);
}

// Enters a kernel that `call` has made from `program`. Takes over `build`, which may be NULL.
void kernels_add(const struct call *call, cl_kernel handle, cl_program program,
                 struct build *build);

// A new reference to the build of any kernel of that program, or NULL. A kernel keeps its program
// alive after the last release, and a query can hand it out again. This looks at every object.
struct build *kernels_build_of(cl_program program);

// Whether the kernel's source declares that argument const or read-only. The kernel must be locked.
bool kernels_has_constant(struct kernel *kernel, uint32_t index);

// Marks an argument as unknown, after the driver has refused a value for it.
void kernels_forget_argument(cl_kernel handle, uint32_t index);

// Marks all arguments as unknown, after a call that the shim does not follow may have set them.
// Does nothing if the handle is not a kernel's.
void kernels_forget_arguments(const void *handle);

// A kernel's arguments as they were at one time. All zeros has none.
struct saved_arguments {
    cl_kernel kernel;
    struct kernel_name *name;
    uint32_t count;
    struct argument *items;
};

// False where the kernel is not known, or memory has run out.
bool kernels_save_arguments(cl_kernel handle, struct saved_arguments *saved);
void saved_arguments_clear(struct saved_arguments *saved);

// These change one of them, as clSetKernelArg and clSetKernelArgSVMPointer would.
void saved_arguments_set_bytes(struct saved_arguments *saved, cl_uint index, size_t size,
                               const void *bytes);
void saved_arguments_set_pointer(struct saved_arguments *saved, cl_uint index, const void *pointer);

// Writes an `argument` event, of no call, for each that is set.
void saved_arguments_describe(const struct saved_arguments *saved);
