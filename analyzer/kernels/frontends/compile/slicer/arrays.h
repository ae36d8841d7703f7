// Matches the stores to private and local memory with the loads that may get their bytes back.
#pragma once

#include "analyzer/kernels/frontends/compile/slicer/demands.h"
#include "analyzer/kernels/frontends/compile/slicer/slicer.h"

typedef struct LdcArrays LdcArrays;

// Adds nodes to `slicer`, which is therefore not the one that writes the slice.
LdcArrays *ldc_arrays_new(LdcSlicer *slicer);
void ldc_arrays_free(LdcArrays *arrays);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcArrays, ldc_arrays_free)

// Whether the value that an instruction stores is used.
typedef enum {
    LDC_STORED_USED,        // it goes to a buffer, or the instruction is no store
    LDC_STORED_MAY_BE_USED, // it may be used
    LDC_STORED_FOLLOWED,    // it is used where ldc_arrays_follow() leads to it
} LdcStoredUse;

LdcStoredUse ldc_arrays_stored_use(LdcArrays *arrays, LLVMValueRef instruction);

// `bytes` are those of the store's first operand. `is_shared` says that any work-item may be the
// one that loads them. The condition is as for an LdcDemandVisitor.
typedef void LdcStoreVisitor(void *data, LLVMValueRef store, LdcBytes bytes,
                             const LdcCondition *condition, bool is_shared);

// Visits the stores that the `wanted` bytes of a value may come from, if it is a load.
void ldc_arrays_follow(LdcArrays *arrays, LLVMValueRef value, LdcBytes wanted,
                       LdcStoreVisitor *visit, void *data);

// The offset of a load or store, or of a call that stands for one.
LdcNodeId ldc_arrays_offset(LdcSlicer *slicer, LLVMValueRef access);
