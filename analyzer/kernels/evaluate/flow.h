// Cuts a slice down to the branches that decide the accesses which a question is about.
#pragma once

#include "analyzer/kernels/slice.h"

// Which rows of the slice a question needs. Detail rows depend on more branches and scalars, so
// they are left out until the accesses alone have given no answer.
typedef enum {
    LDC_ROWS_ACCESSES,
    LDC_ROWS_WITH_STEPS,
    LDC_ROWS_CONSTANT_STORES,
    LDC_ROW_SELECTIONS
} LdcRowSelection;

// The part of a slice that decides the accesses through one parameter, or through all.
typedef struct {
    const LdcKernelSlice *slice;
    size_t parameter;
    LdcRowSelection rows;
    LdcSliceBlock *blocks; // the slice's, with needless branches skipped; then one that returns
    int block_count;
    bool *needed; // by node
} LdcControlFlow;

#define LDC_ALL_PARAMETERS SIZE_MAX

void ldc_flow_init(LdcControlFlow *flow, const LdcKernelSlice *slice, size_t parameter,
                   LdcRowSelection rows);
void ldc_flow_clear(LdcControlFlow *flow);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcControlFlow, ldc_flow_clear)

static inline bool ldc_flow_keeps(const LdcControlFlow *flow, const LdcSliceAccess *access)
{
    bool is_wanted = flow->rows == LDC_ROWS_CONSTANT_STORES ? access->flags & LDC_ACCESS_OF_CONSTANT
                     : flow->rows == LDC_ROWS_WITH_STEPS ? !(access->flags & LDC_ACCESS_OF_CONSTANT)
                                                         : !(access->flags & LDC_ACCESS_DETAILS);
    return is_wanted &&
           (flow->parameter == LDC_ALL_PARAMETERS || flow->parameter == access->parameter);
}
