// Finds the work-items that may make a watched access, by bisecting the box of ids. A box in which
// the machine reports no such access is skipped; the others are halved down to single work-items.
#pragma once

#include "analyzer/kernels/checks/questions.h"

typedef struct LdcBisection LdcBisection;

struct LdcBisection {
    LdcMachine *machine;
    LdcWatch watch; // the bisection sets its own observer
    // Whether a box with this event is worth halving; NULL for always.
    bool (*is_worth_halving)(const LdcAccessEvent *event, void *data);
    // Runs one work-item. False ends the bisection.
    bool (*examine)(const LdcBox *item, void *data);
    void *data;
    bool unsure; // some access was left unexamined
    // Running a box iteration by iteration has run out of steps once, and is not tried again.
    bool skips_stepwise_runs;
};

// Goes through the box in order. Returns false if it was ended early, or ran out of steps.
bool ldc_bisection_run(LdcBisection *bisection, const LdcBox *box);

// Whether any work-item may make the watched access. It has a budget of its own, and leaves the
// machine's steps as they were.
bool ldc_bisection_may_access(LdcBisection *bisection, const LdcBox *all);

// Runs one work-item under the bisection's watch. Returns whether it got to the end.
bool ldc_bisection_run_item(LdcBisection *bisection, const LdcBox *item,
                            bool (*observe)(const LdcAccessEvent *event, void *data));

// One search of one launch.
typedef struct {
    LdcKernelCode *kernel;
    size_t parameter;
    LdcRowSelection rows;
    LdcDirection direction;
    LdcExtent within;
    LdcMachine *machine; // loaded with the launch
    LdcBox all;
    int64_t budget;
} LdcQuestion;

LdcWitness ldc_question_witness(const LdcQuestion *question, const LdcBox *item,
                                const LdcAccessEvent *event);

// These spend the machine's steps.
LdcSearch ldc_question_find_access(const LdcQuestion *question, LdcWitness *witness);
LdcSearch ldc_question_find_first_read(const LdcQuestion *question, LdcWitness *witness);

// Adds each store's LdcSliceAccess. Returns false where that list may lack some.
bool ldc_question_find_stores(const LdcQuestion *question, GPtrArray *accesses);

// Follows the work-item from a read at a known offset to the uses of its value. Returns the parts
// of the read that it is not known to use.
unsigned ldc_question_find_unsure_parts(const LdcQuestion *question, const LdcBox *item,
                                        const LdcAccessEvent *read);
