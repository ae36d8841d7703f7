// The state of one simulated launch, which the files of this folder share.
//
// Work-groups run one after another, and in each the work-items take turns from barrier to barrier.
// That is a schedule which a device may choose, so what goes wrong in it is a true fault.
#pragma once

#include "analyzer/kernels/limits.h"
#include "analyzer/kernels/simulate/plan.h"
#include "analyzer/kernels/simulate/value.h"

typedef enum {
    LDC_STEP_WRITES = 1,
    LDC_STEP_ASYNC = 2, // of a copy that the whole work-group makes
    LDC_STEP_LOOSE = 4, // the work-item has met only some of its sub-group since the last barrier
    LDC_STEP_ITEM_SIGNALLED = 8,   // it has since then waited on an atomic, which may order it
    LDC_STEP_GROUP_SIGNALLED = 16, // some work-item of its group has, at any time
    LDC_STEP_UNSURE = 32,          // buffer contents decide whether it happens
} LdcStepFlags;

// One thing that a work-item did: an access, or an overflow.
typedef struct {
    LdcScalar value; // that was written
    int64_t offset;
    int32_t instruction;
    uint32_t group, item; // in the order of their runs; within the group
    uint32_t epoch;       // the barriers before it that fence its memory
    uint32_t round;       // the sub-group barriers before it; of a copy, the waits
    uint16_t region;      // as in LdcScalar
    uint8_t size, flags;
} LdcItemStep;

// The steps that a later access to a byte is compared with; 0 for none. Of two work-items that have
// read it, at least one is not the next writer, and the same holds for atomic writes.
typedef struct {
    uint32_t write, reads[2], atomics[2];
} LdcByteHistory;

// The shadow of one byte.
typedef struct {
    LdcScalar value;     // of the whole store, or of this byte alone if that is exact
    uint32_t generation; // its memory's when it was written; 0 if it never was
    LdcByteHistory history;
    uint8_t part, size; // its place in the store
} LdcShadowByte;

typedef struct {
    GHashTable *pages; // of LdcShadowByte, by number; NULL at first
    int64_t last_number;
    LdcShadowByte *last_page;
    uint32_t clobbers; // a byte from an earlier generation may have been overwritten since
    bool is_written;   // by any instruction; else it needs no shadow
} LdcShadow;

typedef struct {
    LdcMemorySpace space;
    LdcShadow *shadow; // NULL for a private one, which is each work-item's own
    int64_t base;      // of its start in the shadow
    LdcExtent room;
    bool has_room;
    bool is_entered; // some access has been within its room
    uint64_t misalignment;
    const uint8_t *contents; // from offset 0, when the launch begins; NULL where unknown
} LdcSimulatedRegion;

typedef enum {
    LDC_ITEM_READY,
    LDC_ITEM_AT_SUB_GROUP,
    LDC_ITEM_AT_MEETING, // a barrier, an asynchronous copy or a wait for one
    LDC_ITEM_AT_DETOUR,  // one that may hold such a meeting
    LDC_ITEM_ENDED,
    LDC_ITEM_STOPPED,
} LdcItemState;

typedef struct {
    LdcItemState state;
    int32_t at, next; // the instruction at which it waits, and that at which it goes on or -1
    uint32_t number, round;
    uint8_t flags; // LdcStepFlags
    uint64_t local[3];
    LdcScalar *registers;
    LdcShadow *variables; // by the variable's number; NULL until one is used
    LdcScalar strides[2];
} LdcWorkItem;

typedef struct {
    uint64_t id[3], size[3];
    uint64_t path; // a hash of how the integers that its work-items compared stood to each other
} LdcWorkGroup;

typedef struct {
    LdcSimulationPlan *plan;
    const LdcInvocation *invocation;
    const LdcArgumentMemory *memories;
    LdcSimulation *result;
    int64_t steps;     // that are left
    int64_t pages;     // likewise
    int64_t deadline;  // on the monotonic clock; 0 for none
    uint32_t branches; // counts them, so that the clock is seldom read

    bool has_groups;        // else the driver chooses, and each work-item counts as a group
    bool lacks_local_size;  // and the kernel has asked for something that depends on it
    uint64_t group_size[3]; // of a whole one
    LdcScalar *constants;
    LdcSimulatedRegion *regions;
    LdcShadow *shadows; // by region
    GArray *log;        // of LdcItemStep; the first is not used
    GArray *groups;     // of LdcWorkGroup; the last is running

    uint32_t epochs[2]; // for global memory, and for local
    uint32_t waits;
    int32_t unawaited_copy; // the instruction, or -1
    uint64_t path;          // of the running group, so far
    unsigned unsure_depth;  // the undecided branches whose sides are being tried
} LdcSimulator;

static inline const LdcScalar *ldc_simulator_operand(const LdcSimulator *run,
                                                     const LdcWorkItem *item, int32_t operand)
{
    return operand >= 0 ? &item->registers[operand] : &run->constants[-1 - operand];
}

static inline LdcItemStep *ldc_simulator_step(const LdcSimulator *run, uint32_t number)
{
    return &g_array_index(run->log, LdcItemStep, number);
}

static inline const LdcWorkGroup *ldc_simulator_group(const LdcSimulator *run, uint32_t number)
{
    return &g_array_index(run->groups, LdcWorkGroup, number);
}

// A step of the work-item at its current instruction.
static inline LdcItemStep ldc_simulator_describe(const LdcSimulator *run, const LdcWorkItem *item)
{
    return (LdcItemStep){.instruction = item->at,
                         .group = run->groups->len - 1,
                         .item = item->number,
                         .round = item->round,
                         .flags = item->flags};
}

static inline uint32_t ldc_simulator_log(LdcSimulator *run, const LdcItemStep *step)
{
    g_array_append_vals(run->log, step, 1);
    if (run->log->len > LDC_LIMIT_LOGGED_ACCESSES)
        run->steps = MIN(run->steps, 0);
    return run->log->len - 1;
}

// The gap for something that a value decides which is not known.
static inline unsigned ldc_simulator_gap_of_unknown(const LdcSimulator *run)
{
    return run->lacks_local_size ? LDC_UNSEEN_LOCAL_SIZE : LDC_UNSEEN_DATA;
}

// choice.c: runs some work-groups, or all that the budget allows.
void ldc_simulate_work_groups(LdcSimulator *run, LdcSimulationAim aim);

// groups.c: runs one work-group as far as it can be followed. False if the budget cut it short.
bool ldc_simulate_work_group(LdcSimulator *run, const uint64_t id[3]);

// items.c: runs a work-item until it is no longer ready, or the steps are spent.
void ldc_simulate_work_item(LdcSimulator *run, LdcWorkItem *item);

// accesses.c: these are made at the work-item's current instruction.
LdcScalar ldc_simulator_load(LdcSimulator *run, LdcWorkItem *item, const LdcScalar *address,
                             uint64_t offset, unsigned size);
void ldc_simulator_store(LdcSimulator *run, LdcWorkItem *item, const LdcScalar *address,
                         uint64_t offset, unsigned size, const LdcScalar *value);
// Copies `count` elements, or with no `source` fills them with `byte`. A stride is in elements.
void ldc_simulator_copy(LdcSimulator *run, LdcWorkItem *item, const LdcScalar *target,
                        const LdcScalar *source, const LdcScalar *count, uint64_t element_size,
                        const LdcScalar strides[2]);
void ldc_simulator_fill(LdcSimulator *run, LdcWorkItem *item, const LdcScalar *target,
                        const LdcScalar *byte, const LdcScalar *count);
// Forgets all that the instruction may write. `region` is as in LdcScalar, and may be 0.
void ldc_simulator_clobber(LdcSimulator *run, LdcWorkItem *item,
                           const LdcBodyInstruction *instruction, unsigned region);

// shadow.c
LdcShadowByte *ldc_shadow_byte(LdcSimulator *run, LdcShadow *shadow, int64_t offset);
void ldc_shadow_empty(LdcSimulator *run, LdcShadow *shadow);
bool ldc_simulator_is_half_full(const LdcSimulator *run);
// Between two groups: frees all memory, as if none had run. The first `kept` stay listed.
void ldc_simulator_start_over(LdcSimulator *run, guint kept);
LdcScalar ldc_shadow_read(LdcSimulator *run, const LdcSimulatedRegion *region, LdcShadow *shadow,
                          int64_t offset, unsigned size);
void ldc_shadow_write(LdcSimulator *run, LdcShadow *shadow, int64_t offset, unsigned size,
                      const LdcScalar *value);

// races.c: compares an access with the earlier ones to its bytes, and leaves it in their place.
// Returns whether it races with one.
bool ldc_simulator_check_order(LdcSimulator *run, LdcShadow *shadow, int64_t offset, uint32_t step);

// faults.c. Returns the fault for the caller to complete, or NULL if it is unsure or there
// is one like it already. `other` may be NULL.
LdcKernelFault *ldc_simulator_add_fault(LdcSimulator *run, LdcKernelFaultKind kind,
                                        const LdcItemStep *step, const LdcItemStep *other);
// Reports the use of a value that is unset, if it is.
void ldc_simulator_check_set(LdcSimulator *run, const LdcWorkItem *item, const LdcScalar *value,
                             LdcValueUse use);
void ldc_simulator_drop_doubtful_faults(LdcSimulator *run);
