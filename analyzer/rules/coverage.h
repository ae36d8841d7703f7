// How much of each kernel's launches the rules could check, and why not more.
#pragma once

#include "analyzer/model/commands.h"

#define LDC_TRY_DEEP "record with --deep, which may tell more"

// What a rule may be unable to tell about an analyzed launch.
typedef enum {
    LDC_OPEN_BOUNDS,
    LDC_OPEN_STORED_POINTER,
    LDC_OPEN_ALLOCATION,
    LDC_OPEN_ACCESS_FLAG,
    LDC_OPEN_FIRST_READ,
    LDC_OPEN_OVERLAP,
    LDC_OPEN_HAND_OFF,
    LDC_OPEN_NAN,
    LDC_OPEN_INSIDE,
    LDC_OPEN_STORES,
    LDC_OPEN_LENGTH,
    LDC_OPEN_LOCAL_SIZE,
    LDC_OPEN_CODE,
    LDC_OPEN_INPUTS,
    LDC_OPEN_TILE,
} LdcOpenQuestion;

// Why some launches were not checked, or not wholly.
typedef struct {
    const char *text;         // lives as long as the model
    const char *first_kernel; // NULL where it is unknown
    uint64_t launches;
    bool needs_inputs; // the launch's data may settle it
} LdcCoverageReason;

typedef struct {
    const char *kernel; // NULL for the launches of unknown kernels, and for the total
    uint64_t launches, unanalyzed;
    uint64_t undecided; // analyzed, but with a question that stayed open
    GArray *unanalyzed_reasons, *undecided_reasons; // of LdcCoverageReason
} LdcKernelCoverage;

typedef struct {
    LdcKernelCoverage total;
    GPtrArray *kernels; // of LdcKernelCoverage, in the order of their first launches
    GHashTable *by_name;
    // Those of interfaces whose kernels can be expected to come with their source.
    uint64_t source_launches, analyzed_source_launches;
    uint64_t partly_simulated_launches; // of which some work-groups were left out
    bool has_inputs;                    // of some launch, as under --deep
} LdcCoverage;

void ldc_coverage_init(LdcCoverage *coverage);
void ldc_coverage_clear(LdcCoverage *coverage);

// For each launch that the driver took.
void ldc_coverage_add(LdcCoverage *coverage, const LdcCommand *launch);

void ldc_coverage_leave_open(LdcCoverage *coverage, LdcCommand *launch, LdcOpenQuestion question);
void ldc_coverage_settle(LdcCoverage *coverage, LdcCommand *launch, LdcOpenQuestion question);

// A new string. It suggests --deep where that may help, and was not used.
char *ldc_coverage_describe(const LdcCoverage *coverage, const LdcCoverageReason *reason);
