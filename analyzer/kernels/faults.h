// What the simulator is told of a launch's memory, and the faults that it finds inside the kernel.
// Each is shown by work-items that it has run, and holds whatever the unknown buffers contain.
#pragma once

#include "analyzer/kernels/body.h"
#include "analyzer/kernels/kernels.h"

// What a pointer or an image argument stands for. All zeros where nothing is known.
typedef struct {
    const void *storage; // the same for arguments that may share bytes; NULL for local memory
    uint64_t base;       // where in the storage the argument points
    LdcExtent room;      // the bytes that it may reach, counted from there
    bool has_room;
    uint64_t misalignment; // its address, modulo LDC_LARGEST_ALIGNMENT
    uint64_t image[3];
    const uint8_t *contents; // from where it points to the room's end, before the launch; or NULL
} LdcArgumentMemory;

enum { LDC_LARGEST_ALIGNMENT = 128, LDC_MOST_KERNEL_FAULTS = 32 };

typedef enum {
    LDC_FAULT_RACE, // `other` is the second access
    LDC_FAULT_BOUNDS,
    LDC_FAULT_MEMBER, // `room` is the length of an array in a struct, and `other` begins at the
                      // index
    LDC_FAULT_NULL,   // the kernel itself has made the pointer
    LDC_FAULT_PIXEL,  // the witness's extent begins at the coordinate, and `room` is the size
    LDC_FAULT_ALIGNMENT,
    LDC_FAULT_OVERFLOW, // `other` is the arithmetic
    LDC_FAULT_UNSET,    // `other` is the use of what was read
    // These four are at a barrier or an asynchronous copy, and `other` is a second work-item.
    LDC_FAULT_LEFT_GROUP,
    LDC_FAULT_OTHER_MEETING,
    LDC_FAULT_OTHER_ARGUMENTS,
    LDC_FAULT_NO_WAIT,
} LdcKernelFaultKind;

typedef enum { LDC_USE_OUTPUT, LDC_USE_ADDRESS, LDC_USE_BRANCH } LdcValueUse;

typedef struct {
    LdcWitness witness;
    LdcDirection direction;
    bool is_async; // an asynchronous copy of the work-item's group makes the access
} LdcFaultPlace;

typedef struct {
    LdcKernelFaultKind kind;
    LdcFaultPlace place, other;

    // The parameter or the variable that is accessed. With none, the name is NULL.
    size_t region; // the number of a parameter; variables follow those
    const char *name;
    LdcMemorySpace space;
    LdcExtent room;
    uint64_t element_size;
    bool is_parameter, is_dynamic;
    bool is_entered; // some access through it was within its room

    bool is_between_groups; // of a race
    bool is_factor;         // of an overflow: one of mul24 or mad24
    bool is_copy;           // of a meeting: it is no barrier
    unsigned dimension;     // of a pixel
    uint64_t alignment;     // that the access needs
    LdcValueUse use;
} LdcKernelFault;

// Why a fault may have been missed in the work-groups that were run.
typedef enum {
    // Buffer contents decide a barrier, an access to the kernel's own memory, or who writes where.
    LDC_UNSEEN_DATA = 1,
    LDC_UNSEEN_STORES = 2, // two that nothing orders, whose values may or may not be the same
    LDC_UNSEEN_BUDGET = 4,
    LDC_UNSEEN_LOCAL_SIZE = 8, // the driver chooses it, and the kernel depends on it
    LDC_UNSEEN_UNSUPPORTED = 16,
} LdcSimulationGaps;

typedef struct {
    LdcKernelFault *faults;
    size_t fault_count;
    unsigned gaps;             // LdcSimulationGaps
    bool has_all_groups;       // none was left out
    bool has_unchecked_access; // its place was not known, or it lay in code that was passed over
} LdcSimulation;

typedef enum {
    LDC_SIMULATE_SOME,
    // All work-groups, if the budget allows that and each access has a known place.
    LDC_SIMULATE_BOUNDS,
    LDC_SIMULATE_CONTENTS, // all that the budget allows; the memories have their contents
} LdcSimulationAim;

// Runs the work-items of some work-groups. `memories` has an entry for each parameter, and
// `shared_bytes` is the dynamic shared memory. Without contents, the answer comes from a cache. It
// is valid until the next call for this kernel.
const LdcSimulation *ldc_invocation_simulate(const LdcInvocation *invocation,
                                             const LdcArgumentMemory *memories,
                                             uint64_t shared_bytes, LdcSimulationAim aim);

// The same for all work-groups, with no budget but a `deadline` on GLib's monotonic clock.
const LdcSimulation *ldc_invocation_simulate_until(const LdcInvocation *invocation,
                                                   const LdcArgumentMemory *memories,
                                                   uint64_t shared_bytes, int64_t deadline);
