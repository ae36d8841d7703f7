// Which bytes of each value reach a store to a buffer, an address or a branch.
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

// Bytes that are surely used if the work-item takes these steps after it has made the value.
typedef struct {
    LdcBytes bytes;
    LdcBytes passed; // those that the value's operands have heard of
    const LdcUseStep *first;
    bool is_carried; // the first may come in a later iteration of a loop around the value
} LdcRoute;

typedef struct {
    LdcBytes used;                     // may be
    LdcBytes sure;                     // are, whenever the value is made
    LdcBytes used_passed, sure_passed; // as in a route
    GArray *routes;                    // of LdcRoute, for some of the others; may be NULL
    bool is_open;                      // its operands have yet to hear of a change
} LdcUse;

// Adds nodes to `slicer`, which is therefore not the one that writes the slice.
LdcUses *ldc_uses_new(LdcSlicer *slicer);
void ldc_uses_free(LdcUses *uses);

LdcUse ldc_uses_of(const LdcUses *uses, LLVMValueRef value);
