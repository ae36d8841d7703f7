// An abstract interpreter. It runs a program on intervals, for a box of work-items at once or for a
// single work-item, and reports each access that they may make.
//
// A branch whose condition is unknown is taken both ways. An edge is open from when it is taken
// until its target runs. A single work-item is certain to run a block if no other edge is open
// then, which is also the case after the two sides of a branch have joined.
#pragma once

#include "analyzer/kernels/evaluate/interval.h"
#include "analyzer/kernels/evaluate/program.h"

// Work-items from `first` to `last` in each dimension, counted without the global offset.
typedef struct {
    uint64_t first[3], last[3];
} LdcBox;

// An uncertainty is 0 for what is certain to happen. Otherwise it has this bit, and the taints of
// the conditions that decide it.
enum { LDC_UNCERTAIN = 8 };

typedef struct {
    const LdcSliceAccess *access;
    LdcExtent extent; // covers all that it may touch
    bool exact;       // it touches just that
    unsigned taint;   // of the extent
    unsigned uncertainty;
} LdcAccessEvent;

typedef struct {
    unsigned directions;    // one bit for each LdcDirection
    unsigned skipped_flags; // accesses with any of these are left out
    LdcExtent within;
    bool (*observe)(const LdcAccessEvent *event, void *data); // false ends the run
    void *data;
} LdcWatch;

typedef struct {
    int arrivals;  // open edges into the block
    int bypassing; // edges that were open elsewhere when it ran
    uint8_t arriving_uncertainty, uncertainty;
} LdcBlockState;

typedef enum { LDC_PASS_OBSERVED, LDC_PASS_PROBING, LDC_PASS_SILENT } LdcPassKind;

// To find a loop's bounds, or iterations that can be skipped, its body is also run on trial. A
// trial pass stays within `blocks`, and reports no access.
typedef struct {
    LdcPassKind kind;
    LdcIndexRange blocks;
    bool stepwise; // loops are followed iteration by iteration
    // Control left `blocks`, or a probing pass met a watched access.
    bool has_effect;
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
    int open_edges;
    int64_t steps; // that are left; negative once a run was cut short for lack of them
    bool stopped;
} LdcMachine;

LdcMachine *ldc_machine_new(const LdcProgram *program);
void ldc_machine_free(LdcMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcMachine, ldc_machine_free)

// Loads a launch's words, and sets `all` to the box of its work-items, with size 1 in each
// dimension that the program does not use. Returns false if the launch has no work-items.
bool ldc_machine_load(LdcMachine *machine, const uint64_t *words, LdcBox *all);

// Reports to `watch` what the work-items may touch. Returns whether it got to the end.
bool ldc_machine_run(LdcMachine *machine, const LdcBox *box, bool stepwise, const LdcWatch *watch);

// For loops.c, which runs a loop whose header has arrivals.
void ldc_machine_run_loop(LdcMachine *machine, int header);
bool ldc_machine_evaluate(LdcMachine *machine, LdcIndexRange range);
void ldc_machine_enter(LdcMachine *machine, int index);
void ldc_machine_run_iteration(LdcMachine *machine, int first); // runs that block's subtree once
void ldc_machine_follow(LdcMachine *machine, const LdcEdge *edge, unsigned uncertainty);

static inline bool ldc_extent_is_any(LdcExtent extent)
{
    return extent.begin == INT64_MIN && extent.end == INT64_MAX;
}
