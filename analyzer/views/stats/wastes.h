// Work that the program could have left out, gathered by source line.
#pragma once

#include "analyzer/model/model.h"

#include <json.h>

typedef struct LdcWaste LdcWaste;

// One kind of waste: an observer with a state for each process, and the words for what it finds.
typedef struct {
    const char *name;
    const LdcObserver *observer; // its data is the LdcWasteFinder
    void *(*state_new)(void);
    GDestroyNotify state_free;
    uint64_t least_count; // a process that does it less often is not reported
    // In nanoseconds. It ranks the wastes whose cost was not measured.
    uint64_t typical_cost;
    // The pattern is harmless beside long kernels, so it is a waste only if its measured cost is
    // at least a twentieth of their time.
    bool is_relative;
    char *(*describe)(const LdcWaste *waste);
    const char *fix;
    const char *at_earlier; // what a waste's `earlier` is the place of
} LdcWasteClass;

struct LdcWaste {
    const LdcWasteClass *class;
    const LdcLocation *location, *earlier; // `earlier` may be NULL
    bool is_certain;
    uint64_t count, bytes;
    uint64_t timed, cost; // how many of `count` have a cost, and its sum in nanoseconds
    // How often the line had run by the last occurrence, where chance can cause one; else 0. It is
    // a waste only if it occurs in at least a twentieth of those.
    uint64_t passes;
    int64_t last_time;
};

extern const LdcWasteClass ldc_waste_upload, ldc_waste_wait, ldc_waste_build, ldc_waste_small,
    ldc_waste_value, ldc_waste_pageable, ldc_waste_allocation, ldc_waste_round_trip, ldc_waste_idle;

typedef struct LdcWastes LdcWastes;
typedef struct LdcWasteFinder LdcWasteFinder;

LdcWastes *ldc_wastes_new(LdcModel *model);
void ldc_wastes_free(LdcWastes *wastes);

// Adds `wastes`, the largest first, and `more_wastes`.
void ldc_wastes_describe(LdcWastes *wastes, json_object *object);

void *ldc_waste_state(LdcWasteFinder *finder, LdcProcess *process);

// Counts one more at the call's line. The result lasts until the process has ended.
LdcWaste *ldc_waste_add(LdcWasteFinder *finder, const LdcCall *call, bool is_certain);

void ldc_waste_add_cost(LdcWaste *waste, uint64_t cost);

// Adds the command's time on the device as a cost, if that is known.
void ldc_waste_add_run(LdcWaste *waste, const LdcCommand *command);

// Adds a cost once `next` has its times: the device's idle time between the two, up to `limit`.
void ldc_waste_add_pause(LdcWasteFinder *finder, LdcWaste *waste, LdcCommand *earlier,
                         const LdcCommand *next, uint64_t limit);

// A thread's entry in a table by thread id. A new one is `size` bytes of zeros.
void *ldc_waste_thread_state(GHashTable *threads, uint32_t tid, size_t size);

// Whether the command is a kernel, or a list of commands.
static inline bool ldc_command_computes(const LdcCommand *command)
{
    return command->kind == LDC_COMMAND_LAUNCH || command->is_graph ||
           (command->kind == LDC_COMMAND_OTHER && command->node_count);
}

// Whether a wait, while its observers run, is for no other commands than those of the lane.
bool ldc_waste_waits_only_for(const LdcCall *wait, const LdcLane *lane);

// The host's end of an upload or a download. NULL for other commands, and where it is not known.
const LdcAccess *ldc_waste_host_end(const LdcCommand *command);

// Of an upload, a download or a map. UINT64_MAX for other commands, and where it is not known.
uint64_t ldc_waste_transfer_size(const LdcCommand *command);

// Whether the command brings the device's data to the host.
static inline bool ldc_command_downloads(const LdcCommand *command)
{
    return command->kind == LDC_COMMAND_READ ||
           (command->kind == LDC_COMMAND_MAP && command->mapping.flags & LDC_MAP_READ);
}

// Whether the program has asked for such a transfer that takes less time than its call.
bool ldc_waste_is_small_transfer(const LdcCommand *command);
