// Runs a program for a box of work-items at once, or for a single one.
//
// A branch that cannot be decided is taken both ways. For a single work-item, a block is certain
// to run when no other way is still open, which also holds again once the ways have rejoined.
#pragma once

#include "analyzer/kernels/evaluate/interval.h"
#include "analyzer/kernels/evaluate/program.h"

// Work-items from `first` to `last` in each dimension, counted without the global offset.
typedef struct {
    uint64_t first[3], last[3];
} LdcBox;

// A doubt is 0 for what is certain; else this bit, and the taints of the conditions behind it.
enum { LDC_DOUBT = 8 };

typedef struct {
    const LdcSliceAccess *access;
    LdcExtent extent; // covers all that it may touch
    bool exact;       // it touches just that
    unsigned taint;   // of the extent
    unsigned doubt;
} LdcAccessEvent;

typedef struct {
    unsigned directions;    // one bit for each LdcDirection
    unsigned skipped_flags; // accesses with any of these are left out
    LdcExtent within;
    bool (*observe)(const LdcAccessEvent *event, void *data); // false ends the run
    void *data;
} LdcWatch;

typedef struct {
    int arrivals;  // ways into the block that have been taken, but not followed yet
    int bypassing; // ways that were open elsewhere when it ran
    uint8_t arriving_doubt, doubt;
} LdcBlockState;

typedef enum { LDC_PASS_OBSERVED, LDC_PASS_PROBING, LDC_PASS_SILENT } LdcPassKind;

// Loops are also run on trial. Such a pass stays within `fence`, and reports no access.
typedef struct {
    LdcPassKind kind;
    LdcIndexRange fence;
    bool stepwise;  // loops are followed iteration by iteration
    bool disturbed; // control left the fence, or a probing pass met a watched access
} LdcPass;

typedef struct {
    const LdcProgram *program;
    LdcInterval *registers;
    LdcInterval *arriving, *entering; // by phi: joined over the arrivals; as its loop was entered
    LdcBlockState *states;
    uint64_t grid[LDC_WORD_INPUTS];

    LdcBox box;
    const LdcWatch *watch;
    LdcPass pass;
    int open_ways;
    int64_t steps; // that are left; negative once a run was cut short for lack of them
    bool stopped;
} LdcMachine;

LdcMachine *ldc_machine_new(const LdcProgram *program);
void ldc_machine_free(LdcMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcMachine, ldc_machine_free)

// Takes a launch's words, and gives the box of all work-items that differ. False if there is none.
bool ldc_machine_load(LdcMachine *machine, const uint64_t *words, LdcBox *all);

// Reports to `watch` what the work-items may touch. Returns whether it got to the end.
bool ldc_machine_run(LdcMachine *machine, const LdcBox *box, bool stepwise, const LdcWatch *watch);

// For loops.c, which runs a loop whose header has arrivals.
void ldc_machine_run_loop(LdcMachine *machine, int header);
bool ldc_machine_evaluate(LdcMachine *machine, LdcIndexRange range);
void ldc_machine_enter(LdcMachine *machine, int index);
void ldc_machine_run_iteration(LdcMachine *machine, int first); // runs that block's subtree once
void ldc_machine_follow(LdcMachine *machine, const LdcEdge *edge, unsigned doubt);

static inline bool ldc_extent_is_any(LdcExtent extent)
{
    return extent.begin == INT64_MIN && extent.end == INT64_MAX;
}
