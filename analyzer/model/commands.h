// Calls, and the commands that they enqueue.
#pragma once

#include "analyzer/model/captures.h"
#include "analyzer/model/digests.h"
#include "analyzer/model/objects.h"

typedef struct LdcProcess LdcProcess;
typedef struct LdcAccess LdcAccess;

// One call of the interface, with its outcome.
typedef struct {
    LdcProcess *process;
    const LdcFunction *function;
    const LdcLocation *location;
    int64_t time;
    uint32_t tid, seq;
    int32_t status;                   // 0 also where the call never returned
    bool is_node;                     // it stands for a command of the list that the call runs
    const LdcLocation *node_location; // where that was added to the list; may be NULL
    const LdcRecord *record;          // only while the call's observers run
    LdcScope scope;
} LdcCall;

// A thread's latest call.
typedef struct {
    const LdcFunction *function; // NULL before the thread's first call
    const LdcLocation *location;
    int64_t time;
    uint32_t tid, seq;
    bool can_block, has_returned; // of a call that cannot block, the trace may not show the return
} LdcLastCall;

// How much of a tensor an operator is known to read, or to write.
typedef enum {
    LDC_SHARE_NONE,
    LDC_SHARE_ANY, // perhaps nothing
    LDC_SHARE_SOME,
    LDC_SHARE_ALL,
} LdcShare;

// An operator's tensor or scalar, as an argument of its launch.
typedef struct {
    uint32_t position; // among all of the operator's
    uint32_t rank;
    const uint64_t *shape; // NULL for a scalar
    uint64_t size;         // of its elements together
    LdcShare shares[2];    // by LdcDirection
    bool is_output;        // a result or an `out` argument, which has no value before
    bool is_filled;        // each element has a value afterwards
    bool is_used;          // the values that are read matter, and are not just moved or masked
} LdcOperand;

// Bytes that a command touches. A transfer touches all of them; a launch, at most these.
struct LdcAccess {
    LdcCommand *command;
    LdcMemory *memory; // NULL for host memory
    LdcRegion region;  // within the storage, or by address
    LdcDirection direction;
    uint32_t parameter;    // of a launch
    LdcShare share;        // of an operator's launch; else LDC_SHARE_NONE
    bool is_valid;         // the region is known, well formed and inside the memory
    bool is_out_of_bounds; // of a transfer or map; `region` may then have overflowed
};

typedef struct {
    LdcBinding *binding;   // NULL where unset
    LdcMemory *memory;     // that it names or points into; NULL for a value
    GBytes *samples[2];    // LDC_BEFORE and LDC_AFTER; each may be NULL
    LdcDigest *digests[2]; // likewise
    bool is_released;      // the object that it names has been released
    bool may_write;
    bool has_no_value; // nothing had written its first bytes
} LdcLaunchArgument;

typedef struct {
    const char *name;               // interned; NULL where the kernel is unknown
    const char *symbol, *signature; // the kernel's; may be NULL
    uint64_t number;
    uint64_t shared;                // bytes of dynamic shared memory
    LdcBuild *build;                // keeps the code alive
    const LdcParameter *parameters; // NULL where unknown
    const char *unanalyzed;         // why its accesses are unknown, or NULL
    unsigned open_questions;        // a bit for each LdcOpenQuestion that no rule could answer
    bool has_unlisted_writes;       // it may write device memory that its accesses do not name
    bool has_error;                 // a rule has found one in it
    bool is_sure;                   // no lost event can have changed its kernel or arguments
    LdcInvocation invocation;
    size_t argument_count;
    size_t member_count; // of those, the last ones: see LdcHiddenPointer
    LdcLaunchArgument *arguments;
    LdcCapture *capture;            // NULL unless it was chosen for one
    const LdcFootprint *footprints; // only while the observers of `enqueued` run; may be NULL

    // Where a framework's operator has made it, the arguments are that one's, and not the kernel's.
    const char *operator_name;  // interned; or NULL
    const LdcOperand *operands; // one for each argument; or NULL
    bool is_described;          // the operator tells all that the launch reads and writes
    bool is_backward;
} LdcLaunch;

// Why its reads and writes are unknown, or NULL.
static inline const char *ldc_launch_unknown(const LdcLaunch *launch)
{
    return launch->is_described ? NULL : launch->unanalyzed;
}

// What people know it by: its operator, or else its kernel. NULL where that is unknown.
static inline const char *ldc_launch_title(const LdcLaunch *launch)
{
    return launch->operator_name ? launch->operator_name : launch->name;
}

// Bytes whose contents a migration gives up.
typedef struct {
    LdcMemory *memory;
    LdcRange range; // within the storage
} LdcDiscard;

typedef enum {
    LDC_COMMAND_READ = LDC_TRANSFER_READ,
    LDC_COMMAND_WRITE = LDC_TRANSFER_WRITE,
    LDC_COMMAND_COPY = LDC_TRANSFER_COPY,
    LDC_COMMAND_FILL = LDC_TRANSFER_FILL,
    LDC_COMMAND_MAP,
    LDC_COMMAND_UNMAP,
    LDC_COMMAND_LAUNCH,
    LDC_COMMAND_OTHER,
} LdcCommandKind;

// Work that a call has enqueued. Observers hear that it is `enqueued`, `ready` and `retired`.
struct LdcCommand {
    size_t holds;
    LdcCommandKind kind;
    uint64_t serial; // numbers the process's commands from 1
    LdcCall call;
    LdcQueue *queue; // NULL where unknown
    LdcStamp stamp;
    uint64_t order_epoch; // the process's epoch when it became ready
    bool is_ordered;      // its queue and its place in the order are known
    bool is_blocking;
    bool was_gated;      // it had to wait for a user event
    bool is_staged;      // the driver took a copy of its source before the call returned
    bool is_graph;       // it launches a graph, whose commands are not followed
    bool awaits_samples; // more of its samples may come, even once it is complete
    bool is_seen_begun, is_seen_unbegun; // the latter when the device stopped
    bool is_watched;                     // the trace tells of its end at once
    bool is_queued;    // where the trace stops, it follows a watched command that has not ended
    bool is_seen_done; // the shim saw it finish, though the program may not know

    // On the device, by the trace's clock. Known at the latest when the command is retired.
    struct {
        bool is_known;
        int64_t queued, start, end; // in this order
    } times;

    GArray *discards; // of LdcDiscard; or NULL
    GBytes *sample;   // a transfer's first bytes, a fill's pattern; may be NULL
    union {
        LdcLaunch launch;
        size_t node_count;         // of another command: the size of the list that it runs, or 0
        uint64_t downloads_before; // of a write: how many downloads the process had had
        struct {
            uint64_t flags, pointer;
            LdcCommand *map; // of an unmap; may be NULL
            bool has_unmap;  // of a map
            bool is_live;    // of a map: it is ready, and its unmap is not
        } mapping;
    };

    size_t access_count;
    LdcAccess *accesses; // of a transfer: the source, if any, then the target
};

// `extra` zeroed bytes follow the command's accesses.
LdcCommand *ldc_command_new(LdcCommandKind kind, const LdcCall *call, size_t max_accesses,
                            size_t extra);
LdcCommand *ldc_command_hold(LdcCommand *command);
void ldc_command_drop(void *data);

LdcAccess *ldc_command_add_access(LdcCommand *command, LdcMemory *memory, LdcDirection direction);

// Whether the trace has shown so far that the command completed.
bool ldc_command_is_finished(const LdcCommand *command);

// Whether samples or times of the command may yet come although it is complete.
bool ldc_command_is_awaited(const LdcCommand *command);

// The index of the argument that a sample or the like names, or SIZE_MAX.
size_t ldc_launch_find_argument(const LdcLaunch *launch, uint64_t place);

// Whether the command touches each byte of the access's region.
static inline bool ldc_access_is_exact(const LdcAccess *access)
{
    return access->command->kind != LDC_COMMAND_LAUNCH || access->share == LDC_SHARE_ALL;
}

// Whether both are nodes of one run of a list.
static inline bool ldc_commands_share_list(const LdcCommand *one, const LdcCommand *other)
{
    return one->call.is_node && other->call.is_node && one->call.seq == other->call.seq &&
           one->call.tid == other->call.tid;
}

// Whether the grid has at least one work-item.
static inline bool ldc_grid_has_work(const LdcGrid *grid)
{
    return grid->dimensions && grid->global[0] && grid->global[1] && grid->global[2];
}

// Of a storage's maps, only this many of the latest are compared with a command.
enum { LDC_MAX_MAPPINGS = 512 };

// The storage's maps whose unmaps are not ready yet, as LdcCommand, the oldest first.
const GQueue *ldc_storage_mappings(const LdcStorage *storage);

// These two enter a map of known memory in that list, and take it out.
void ldc_mapping_add(LdcCommand *map);
void ldc_mapping_remove(LdcCommand *map);

// "3@blend", "aten::mul (3@elementwise_kernel)" or "clEnqueueReadBuffer".
void ldc_command_append_name(GString *text, const LdcCommand *command);

// For sorting an array of commands by the times of their calls.
int ldc_command_compare_times(const void *left, const void *right);

// Where the access's parameter points, within the storage.
uint64_t ldc_access_base(const LdcAccess *access);

// The bounds of an access to host memory or to shared memory, as addresses.
LdcRange ldc_access_addresses(const LdcAccess *access);

// The record's sample, or NULL.
GBytes *ldc_record_copy_sample(const LdcRecord *record);
