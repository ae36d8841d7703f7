// The program's objects. One lives on after its last release for as long as something names it.
#pragma once

#include "analyzer/model/builds.h"
#include "analyzer/model/order.h"
#include "analyzer/model/ranges.h"
#include "analyzer/model/scopes.h"
#include "analyzer/model/states.h"

#include <string.h>

typedef struct LdcCommand LdcCommand;

// The first member of each kind of object. See process.h for the epochs.
typedef struct {
    size_t holds; // the analyzer's own references, which keep this struct allocated
    const LdcApi *api;
    LdcObjectKind kind;
    uint64_t handle;
    uint64_t serial;       // numbers the process's objects in the order of their descriptions
    uint64_t references;   // the program's
    size_t list_holds;     // the nodes of live lists that keep it alive
    uint64_t trust_epoch;  // the process's epoch when the object was described
    uint64_t handle_epoch; // the process's epoch when the object was released
    size_t callbacks;      // how many callbacks that were given its handle are running
    const LdcLocation *created, *released;
    LdcScope scope;             // of its creation
    uint64_t made_at, used_at;  // the process's count of calls at those times; 0 if never used
    int64_t program_references; // retains less releases, of those not made in a library
    uint32_t code_hash;         // of a kernel or a program; 0 where its code is unknown
    LdcRole origin;             // the role of the call that made it
    bool is_restated;           // it was made before the trace, or before a gap in it
    bool is_lent;    // the driver holds or handed out references that the trace does not count
    bool is_retired; // it is released or replaced, and has freed what only a live object needs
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
    uint64_t queue; // the handle of its command's; or 0
    bool is_placed; // the stamp is known
    bool is_user;   // the program completes it
} LdcEvent;

// The bytes that a buffer shares with its sub-buffers, and with images made from it. Each of those
// memory objects is a view of the storage.
typedef struct {
    size_t holds;         // all its views
    size_t views;         // those that the program has not released
    uint64_t number;      // the N of "buffer #N"
    const char *variable; // the name of the program's variable that it holds; interned, or NULL
    bool is_untracked;    // it can change without a command
    bool is_used;         // a command has, or may have, touched it
    // A kernel may have written it where the shim assumed that it would not.
    bool has_stale_digests, has_stale_samples;
    uint64_t contents_epoch; // the process's epoch when it was made
    LdcRangeSet written;     // read it through ldc_process_written()
    uint64_t unseen_writes;  // counts the times that ldc_memory_refresh() took it for written

    // The type of its elements in the latest launch, and the build that owns that type; or NULL.
    const LdcType *element;
    LdcBuild *element_owner;

    LdcStates states; // cleared when its last view is released, so that they may hold commands
} LdcStorage;

typedef struct {
    uint64_t size[3], element_size, channel_order, channel_type;
} LdcImage;

typedef struct LdcMemory {
    LdcObject object;
    LdcMemoryKind kind;
    LdcStorage *storage;
    LdcRange range; // within the storage
    uint64_t flags, host;
    LdcImage image;

    bool is_segment; // a pool has cut blocks from it
    // Of a pool's block; see handlers/blocks.h.
    struct LdcMemory *segment; // NULL for any other memory
    uint64_t stream, traits;   // as in its record

    // Set by the interface's describe_memory().
    bool is_pinned;  // it is host memory, which the device can reach
    bool is_managed; // the driver moves it between the host and the device
    // A kernel may be given its address and leave it alone, even once it is freed. An address
    // within it may be meant for another allocation.
    bool has_raw_address;
    bool is_remappable;     // a list means whichever such memory has the address when it runs
    bool is_unguardable;    // its allocator leaves no room for guard zones
    bool is_out_of_reach;   // the launch that is given it cannot touch it
    bool is_input;          // what a launch writes to it is not copied back
    bool has_declared_type; // that of a variable, which a launch's parameter does not replace
} LdcMemory;

// The value that one of a kernel's arguments is set to.
typedef struct {
    size_t holds;
    LdcArgumentKind kind;
    const LdcLocation *location;
    uint64_t trust_epoch; // the process's epoch when it was set
    bool is_launched;     // a launch has used it
    bool is_dangling;     // the object was released before it was set
    LdcObject *object; // what the bytes named when they were set, if they are a handle or address
    uint64_t offset;   // of that address in its allocation
    uint64_t size;
    _Alignas(uint64_t) uint8_t bytes[]; // `size` of them, for bytes and addresses
} LdcBinding;

typedef struct {
    LdcObject object;
    const char *name; // interned
    LdcBuild *build;
    uint64_t *launches;    // the number of the latest launch of its name; the process owns it
    size_t argument_count; // with its members
    LdcBinding **bindings; // NULL where unset

    // Each is NULL unless the trace gives it. The names are interned.
    const char *symbol, *signature; // mangled, and demangled
    uint64_t *sizes;                // of each parameter

    // Its last arguments, which it does not declare.
    LdcHiddenPointer *members;
    size_t member_count, changes;

    // Set by ldc_kernel_analyze().
    LdcKernelCode *code;            // may be NULL
    const LdcParameter *parameters; // NULL without code
    const char *unanalyzed;         // why its accesses are unknown, or NULL
} LdcKernel;

// One command of a list.
typedef struct LdcListNode {
    LdcRecord *work;      // NULL until it has come
    LdcRecord *operation; // that `work` points to; or NULL
    const LdcLocation *location;
    bool is_enabled;
    uint64_t *after; // the indices of the earlier nodes that it follows
    size_t after_count;
    GPtrArray *memories; // of LdcMemory: what it named when it was described; or NULL
    LdcObject *kept[3];  // its queue, and its kernel or buffers, which it keeps alive; each or NULL
    GPtrArray *bindings; // of LdcBinding or NULL: a launch's arguments, unless its record has them

    // While its list runs.
    LdcTimeline *timeline;
    GArray *waits; // of LdcStamp, which are no copies
    LdcStamp stamp;
} LdcListNode;

enum { LDC_MAX_NODES = 1 << 18, LDC_MAX_NODE_MEMORIES = 64 };

typedef struct {
    LdcObject object;
    GArray *nodes; // of LdcListNode
    size_t count;  // that it should have; 0 where its commands are not known
    size_t edges;
    bool is_opaque;   // for good
    size_t described; // the nodes that have their work
    LdcTimeline timeline;
} LdcList;

// The arguments that a kernel declares, and that the program sets.
static inline size_t ldc_kernel_declared(const LdcKernel *kernel)
{
    return kernel->argument_count - kernel->member_count;
}

// Whether the program, or a list of its, has a reference to the object.
static inline bool ldc_object_is_referenced(const LdcObject *object)
{
    return object->references || object->list_holds;
}

void ldc_node_clear(void *data);

// A zeroed object of the kind's own struct and of the base interface, with one hold.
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

// The binding's bytes as a handle or an address; 0 where they can be neither.
static inline uint64_t ldc_binding_word(const LdcBinding *binding)
{
    uint64_t word = 0;
    if (binding->kind != LDC_ARGUMENT_NULL && binding->kind != LDC_ARGUMENT_UNKNOWN &&
        binding->size == sizeof word)
        memcpy(&word, binding->bytes, sizeof word);
    return word;
}

LdcBinding *ldc_binding_new(LdcArgumentKind kind, uint64_t size, LdcWords value);
LdcBinding *ldc_binding_hold(LdcBinding *binding);
void ldc_binding_drop(LdcBinding *binding);
