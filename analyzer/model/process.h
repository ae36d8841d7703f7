// One traced process: its objects by handle, its threads, and how far its history can be trusted.
#pragma once

#include "analyzer/intake/sequencer.h"
#include "analyzer/model/api.h"
#include "analyzer/model/downloads.h"

enum {
    LDC_MAX_FRAMES = 32,
    LDC_MAX_RELEASED = 16384,  // objects that are remembered after their last release
    LDC_MAX_IN_FLIGHT = 65536, // commands of one thread that may yet get a sample
};

// What all processes of a model have in common.
typedef struct {
    GArray *subscriptions[LDC_OBSERVER_MEMBERS]; // of LdcSubscription: those that have the member
    LdcLocations *locations;
    LdcCompiler *compiler;
    void (*show_simulation)(void); // tells the user of a launch that is run on its inputs; or NULL
} LdcModelCommon;

// A call that has yet to return.
typedef struct {
    uint32_t seq;
    const LdcLocation *location;
    uint64_t site;
    LdcCommand *command; // may be NULL
    GArray *waits;       // of LdcStamp: what it waits for; may be NULL
    bool is_opaque;      // it may wait for anything
} LdcOpenCall;

typedef struct {
    uint64_t tid;
    LdcLastCall last;
    LdcLastCall interrupted[LDC_MAX_CALL_DEPTH]; // by depth: what `last` was when a callback began
    LdcLastCall resumed;                         // the call that the latest callback interrupted
    size_t depth;                                // of callbacks
    uint64_t program;                            // the handle of the program that a call named last
    uint64_t described_list; // that its last record gave a node of, whose work comes next; or 0
    size_t described_node;
    LdcOpenCall calls[LDC_MAX_CALL_DEPTH];
    GPtrArray *in_flight; // of LdcCommand: from `first_in_flight` on, those not retired
    guint first_in_flight;
} LdcThread;

struct LdcProcess {
    const LdcModelCommon *common;
    uint64_t pid;
    uint64_t version;    // of its trace's format; 0 until that is known
    int32_t rank;        // in an MPI job; negative where unknown
    const char *program; // interned; "" where unknown
    int64_t start_time, last_time;

    bool has_start; // the trace begins with its first call
    bool has_end;   // it wrote an end marker
    LdcEnding ending;
    bool is_closed;              // no more of its records will come
    bool is_interrupted;         // it is closed before a gap in the reading, and has not ended
    bool has_gaps;               // some of its events were lost
    bool is_blind;               // it can make calls that are not recorded
    const char *missed;          // why its later calls are not recorded; interned, or NULL
    const char *unadapted;       // why its PyTorch is not followed; interned, or NULL
    bool has_exports;            // another process may map what it has mapped itself
    bool allows_indirect_access; // the program has said that a kernel may do what the next tells
    bool has_indirect_access;    // a kernel may reach shared memory that is none of its arguments
    bool has_host_functions;     // a queue may run code of the program's
    bool is_coarse;              // a limit made the order less exact
    bool is_timed;               // it was recorded with --timing
    uint64_t calls;
    uint64_t list_steps;                        // the nodes and edges of lists that have been run
    uint64_t extension_calls, unfollowed_calls; // those whose effects the model does not know

    // Epochs. An object or command notes the epoch in which something was learned of it, and that
    // holds only while the epoch lasts. So one increment forgets it of all objects at once.
    uint64_t trust_epoch;    // objects and arguments described earlier may have changed unseen
    uint64_t order_epoch;    // earlier commands may be ordered before all later ones
    uint64_t contents_epoch; // memory made earlier may have been written
    uint64_t handle_epoch;   // handles released earlier may stand for new objects

    GHashTable *sites, *devices, *builds, *storages, *objects, *threads; // by address or number
    GHashTable *launch_counts; // by interned name; see LdcKernel
    GHashTable *former_sites;  // an unloaded address to a GQueue of its locations for held records
    GTree *shared_memory;      // live memory that is known by its address
    GTree *blocks;             // by address: live ones, and freed ones whose bytes no other has got
    GQueue released;           // the latest objects that were released, the oldest first
    GHashTable *gated; // an unset user event's lane to a GPtrArray of the commands that wait for it
    GHashTable *host_functions; // by token, the LdcEvent of each that has yet to return
    GHashTable *unseen_gates;   // the unset user events that commands before the trace wait for
    LdcThread *thread;          // of the current record
    uint64_t queues, objects_made, commands_made;
    GHashTable *host_backed; // the set of live LdcMemory with LDC_MEMORY_USE_HOST
    LdcDownloads downloads;

    LdcStates states; // cleared after the observers' process_ended()
};

#define LDC_KEY(number) GSIZE_TO_POINTER(number)

#define LDC_NOTIFY_MODEL(common, member, ...)                                                  \
    do {                                                                                       \
        const GArray *list = (common)->subscriptions[LDC_OBSERVER_INDEX(member)];              \
        for (guint each = 0; each < list->len; each++) {                                       \
            const LdcSubscription *subscription = &g_array_index(list, LdcSubscription, each); \
            subscription->observer->member(subscription->data __VA_OPT__(, ) __VA_ARGS__);     \
        }                                                                                      \
    } while (0)

#define LDC_NOTIFY(process, ...) LDC_NOTIFY_MODEL((process)->common, __VA_ARGS__)

LdcProcess *ldc_process_new(const LdcModelCommon *common, uint64_t pid);

// Comes after ldc_schedule_retire_all(). Tells the observers, and frees all but the struct itself,
// which commands may still name.
void ldc_process_close(LdcProcess *process);

void ldc_process_add_site(LdcProcess *process, const LdcRecord *record);
void ldc_process_add_line(LdcProcess *process, const LdcRecord *record);
void ldc_process_add_stack(LdcProcess *process, const LdcRecord *record);

// The sequencer may hold calls from a library that has since been unloaded. The first function runs
// as the `unloaded` record arrives, and keeps the site for those calls. The second runs as the
// sequencer passes that record on.
void ldc_process_unload_site(LdcProcess *process, const LdcRecord *record);
void ldc_process_drop_former_site(LdcProcess *process, const LdcRecord *record);

const LdcLocation *ldc_process_locate(const LdcProcess *process, uint64_t site);

// Events may be missing here. Starts all four epochs anew.
void ldc_process_distrust(LdcProcess *process);

// Something that the model does not follow may have waited, written memory, or made objects.
void ldc_process_forget(LdcProcess *process);

// Whether no event was lost since the object was described. False for NULL.
static inline bool ldc_process_trusts(const LdcProcess *process, const void *object)
{
    return object && ((const LdcObject *)object)->trust_epoch == process->trust_epoch;
}

// Takes over the object, and enters it in place of any other with its handle.
void ldc_process_add(LdcProcess *process, LdcObject *object);

// The object of that kind, live or released; or NULL.
void *ldc_process_find(const LdcProcess *process, uint64_t handle, LdcObjectKind kind);

// Whether the trace proves that the object's last reference is gone.
bool ldc_process_is_released(const LdcProcess *process, const LdcObject *object);

// The live object that a call names, or NULL. Tells the observers if it was released.
void *ldc_process_use(const LdcCall *call, uint64_t handle, LdcObjectKind kind);

// The live objects, oldest first.
GPtrArray *ldc_process_list_live(const LdcProcess *process);

// Whether the process came to a normal exit, and the trace has all of its releases.
static inline bool ldc_process_exited_in_full(const LdcProcess *process)
{
    return process->has_end && process->ending == LDC_END_EXIT && process->trust_epoch == 0 &&
           !process->missed;
}

// Takes one reference from the object.
void ldc_process_release(const LdcCall *call, LdcObject *object);

// The live shared memory that holds `address`, or NULL.
LdcMemory *ldc_process_find_shared(const LdcProcess *process, uint64_t address);

// Takes out the live shared memory that overlaps the range, and whose end the trace did not show.
void ldc_process_displace(LdcProcess *process, uint64_t begin, uint64_t end);

// The same two for blocks, which may be freed.
LdcMemory *ldc_process_find_block(const LdcProcess *process, uint64_t address);
void ldc_process_displace_blocks(LdcProcess *process, uint64_t begin, uint64_t end,
                                 bool keeps_live);

// The memory at this address that the node was given, if that has been freed since; else NULL. It
// counts as live where the same call has made another of its size in its place.
LdcMemory *ldc_node_find_freed(const LdcProcess *process, const LdcListNode *node,
                               uint64_t address);

// The bytes of the memory's storage that may have been written; NULL where that is all of them.
LdcRangeSet *ldc_process_written(const LdcProcess *process, const LdcMemory *memory);

LdcThread *ldc_process_thread(LdcProcess *process, uint64_t tid);

// The thread's current call.
static inline LdcOpenCall *ldc_thread_call(LdcThread *thread)
{
    return &thread->calls[MIN(thread->depth, LDC_MAX_CALL_DEPTH - 1)];
}

void ldc_open_call_clear(LdcOpenCall *call);
