// Finds which bytes of each value are used, which means that they reach a store to a buffer, an
// address or a branch.
//
// A use may lie under up to four conditions, such as a branch, a select or a variable lane index.
// It is not certain where the value is multiplied by a constant 0, or goes into a private array at
// a variable index, or may be overwritten there.
#pragma once

#include "analyzer/kernels/frontends/compile/slicer/demands.h"
#include "analyzer/kernels/frontends/compile/slicer/slicer.h"

// One step on a value's way to a use: the work-item comes to a block, and a condition holds there.
typedef struct LdcUseStep LdcUseStep;
struct LdcUseStep {
    LLVMBasicBlockRef block;
    LdcCondition condition;
    const LdcUseStep *next; // NULL after the last
};

// A route from a value to a use: the bytes are surely used if the work-item takes these steps after
// it has computed the value.
typedef struct {
    LdcBytes bytes;
    LdcBytes propagated; // those that have been propagated to the value's operands
    const LdcUseStep *first;
    bool is_carried; // the first may come in a later iteration of a loop around the value
} LdcRoute;

typedef struct {
    LdcBytes used;                             // possibly used
    LdcBytes sure;                             // surely used whenever the value is computed
    LdcBytes used_propagated, sure_propagated; // as in a route
    GArray *routes;                            // of LdcRoute, for some of the others; may be NULL
    bool is_open;                              // a change has yet to be propagated to its operands
} LdcUse;

// Adds nodes to `slicer`, which is therefore not the one that writes the slice.
LdcUses *ldc_uses_new(LdcSlicer *slicer);
void ldc_uses_free(LdcUses *uses);

LdcUse ldc_uses_of(const LdcUses *uses, LLVMValueRef value);
