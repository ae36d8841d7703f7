// The program's objects. One lives on after its last release for as long as something names it.
#pragma once

#include "analyzer/model/builds.h"
#include "analyzer/model/order.h"
#include "analyzer/model/ranges.h"
#include "analyzer/rules/pending.h"

// The first member of each kind of object.
typedef struct {
    size_t holds; // the analyzer's own references
    LdcObjectKind kind;
    uint64_t handle;
    uint64_t serial;       // counts the process's objects
    uint64_t references;   // the program's
    uint64_t trust;        // the process's `trust` when it was described
    uint64_t handle_epoch; // the process's `handle_epoch` when it was released
    size_t callbacks;      // that were given its handle, and are running
    const LdcLocation *created, *released;
    uint64_t made_at, used_at;  // the process's count of calls then; 0 for no use
    int64_t program_references; // retains less releases that were not made in a library
    uint32_t code_hash;         // of a kernel or a program; 0 where its code is unknown
    LdcRole origin;             // of the call that made it
    bool is_cuda;
    bool is_restated; // it was made before the trace, or before a gap in it
    bool is_lent;     // the driver has handed it out again, so its count says nothing
    bool is_retired;
} LdcObject;

typedef struct {
    LdcObject object;
    uint64_t number, context, properties;
    LdcDevice *device; // may be NULL
    LdcTimeline timeline;
} LdcQueue;

typedef struct {
    LdcObject object;
    LdcStamp stamp;
    bool is_placed; // the stamp is known
    bool is_user;
} LdcEvent;

// The bytes that a buffer shares with its sub-buffers, and with images made from it.
typedef struct {
    size_t holds, views; // `views` are those that the program has not released
    uint64_t number;
    bool is_untracked; // can change without a command
    bool is_used;
    bool has_vendor_format; // of an image whose layout is unknown, such as one with planes of YUV
    // A kernel may have written it where the shim assumed that it would not.
    bool has_stale_digests, has_stale_samples;
    uint64_t contents; // the process's `contents` when it was made; see ldc_storage_written()
    LdcRangeSet written;
    GQueue mappings; // of LdcCommand, for each map whose unmap is not ready yet

    // How the latest kernel saw it; NULL before the first.
    const LdcType *element;
    LdcBuild *element_owner;

    // For the rules.
    LdcPending pending;
    LdcCommand *last_command, *last_writer;

    // Of OpenMP.
    const char *variable; // interned, or NULL
    uint64_t regions;     // the process's `regions` that `written` takes into account

    // Of stream-ordered memory; each may be NULL.
    LdcCommand *allocation;
    GPtrArray *users; // of LdcCommand: the latest, which no other is known to follow
} LdcStorage;

typedef struct {
    uint64_t size[3], element_size, channel_order, channel_type;
} LdcImage;

typedef struct {
    LdcObject object;
    LdcMemoryKind kind;
    LdcStorage *storage;
    LdcRange range; // within the storage
    uint64_t flags, host;
    LdcImage image;
} LdcMemory;

// The value of one clSetKernelArg.
typedef struct {
    size_t holds;
    LdcArgumentKind kind;
    const LdcLocation *location;
    uint64_t trust;
    bool is_launched;
    bool is_dangling;  // the object was released before it was set
    LdcObject *object; // what the bytes named when they were set, if they are a handle or address
    uint64_t offset;   // of that address in its allocation
    uint64_t size;
    _Alignas(uint64_t) uint8_t bytes[]; // `size` of them, for bytes and addresses
} LdcBinding;

typedef struct {
    LdcObject object;
    const char *name; // interned
    LdcBuild *build;
    size_t argument_count;
    LdcBinding **bindings; // NULL where unset

    // Of a CUDA kernel; else NULL. The names are interned.
    const char *symbol, *signature;
    uint64_t *sizes; // of each parameter

    LdcParameter *variables; // of a target region, owned by its build; else NULL

    // Set by ldc_kernel_analyze().
    LdcKernelCode *code;            // may be NULL
    const LdcParameter *parameters; // NULL without code
    const char *unanalyzed;         // why its accesses are unknown, or NULL
} LdcKernel;

// A zeroed object of the kind's own struct, with one hold.
void *ldc_object_new(LdcObjectKind kind, uint64_t handle);
void *ldc_object_hold(void *object);
void ldc_object_drop(void *data);

// Frees what only a live object needs.
void ldc_object_retire(LdcObject *object);

const char *ldc_object_kind_name(LdcObjectKind kind);

// The same in the words of the object's interface.
const char *ldc_object_noun(const LdcObject *object);

// "buffer #2", "image #3", "buffer #0+256b", "kernel 'scale'", "an event".
void ldc_object_append_name(GString *text, const LdcObject *object);

// "buffer #0", for a sub-buffer too.
void ldc_memory_append_storage_name(GString *text, const LdcMemory *memory);

// The name of a place `offset` bytes into the memory.
void ldc_memory_append_name(GString *text, const LdcMemory *memory, uint64_t offset);

static inline uint64_t ldc_memory_size(const LdcMemory *memory)
{
    return memory->range.end - memory->range.begin;
}

LdcBinding *ldc_binding_new(LdcArgumentKind kind, uint64_t size, LdcWords value);
LdcBinding *ldc_binding_hold(LdcBinding *binding);
void ldc_binding_drop(LdcBinding *binding);

// Looks up the kernel's code, the first time.
void ldc_kernel_analyze(LdcKernel *kernel, LdcCompiler *compiler);
