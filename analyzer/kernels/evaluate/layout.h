// Orders blocks so that every edge leads forward, except for the back edges of loops.
//
// The blocks form a tree, listed in preorder. A block's parent is its nearest dominator that lies
// in no loop which the block is outside of. So a loop is exactly the subtree of its header.
#pragma once

#include "analyzer/kernels/evaluate/flow.h"

typedef struct {
    int block; // in the flow
    // This and the following members are indices into `places`.
    int parent;
    int end;  // of its subtree
    int loop; // the innermost one's header, which may be the block itself, or LDC_NONE
    // The only predecessor, not counting back edges; or LDC_NONE.
    int only_entry;
} LdcLayoutBlock;

typedef struct {
    LdcLayoutBlock *places;
    int count;
    int *place_of; // by block; LDC_NONE where it cannot be reached
} LdcBlockLayout;

// False where loops nest too deeply or have several entries.
bool ldc_block_layout_init(LdcBlockLayout *layout, const LdcControlFlow *flow);
void ldc_block_layout_clear(LdcBlockLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcBlockLayout, ldc_block_layout_clear)

static inline bool ldc_block_layout_is_under(const LdcBlockLayout *layout, int place, int ancestor)
{
    return place >= ancestor && place < layout->places[ancestor].end;
}
