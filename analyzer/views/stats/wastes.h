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
    char *(*describe)(const LdcWaste *waste);
    const char *fix;
} LdcWasteClass;

struct LdcWaste {
    const LdcWasteClass *class;
    const LdcLocation *location, *earlier; // `earlier` may be NULL
    bool is_certain;
    uint64_t count, bytes;
    uint64_t timed, cost; // how many of `count` have a cost, and its sum in nanoseconds
    int64_t last_time;
};

extern const LdcWasteClass ldc_waste_upload, ldc_waste_wait, ldc_waste_build;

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
