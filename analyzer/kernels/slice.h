// A kernel reduced to its accesses, its branches, and the operations that decide them.
#pragma once

#include "analyzer/kernels/code.h"
#include "analyzer/kernels/operations.h"

enum { LDC_NONE = -1 }; // in place of a node, block, register or list entry

typedef struct {
    int64_t immediate;
    LdcOperation operation;
    unsigned width;
    int operands[3];
    int first_input; // of a phi
    unsigned depth;
    bool uniform; // the same for all work-items and iterations of a launch
} LdcSliceNode;

typedef struct {
    int condition;
    int next[2]; // if true or unconditional; if false
    int first_access, first_input;
} LdcSliceBlock;

typedef struct {
    int phi, from, value;
    int next_of_phi, next_of_block; // the latter lists the inputs that leave `from`
} LdcPhiInput;

typedef struct {
    int block;
    unsigned parameter;
    LdcDirection direction;
    unsigned flags;
    int guard, offset, size; // nodes in a slice, registers in a program
    unsigned file, line;
    unsigned unused_parts, unsure_parts, traits; // see their columns in operations.h
    int row, previous;
    int next_of_block;
} LdcAccess;

struct LdcSlice {
    LdcSliceNode *nodes;
    LdcSliceBlock *blocks; // the first is the entry
    LdcPhiInput *inputs;
    LdcAccess *accesses;
    int node_count, block_count, input_count, access_count;
    bool *lost;      // by parameter
    bool *has_steps; // likewise
    bool has_constant_stores;
    bool follows_stored_pointers, reads_variables;
    bool fences_device, fences_system;
};

// Returns NULL if the description is malformed. The kernel's program owns the result.
LdcSlice *ldc_slice_read(const LdcKernelCode *kernel, json_object *description);

// The rows that a question needs. Details bring in more branches and scalars, so that they are
// left out until the accesses alone have given no answer.
typedef enum {
    LDC_ROWS_ACCESSES,
    LDC_ROWS_WITH_STEPS,
    LDC_ROWS_CONSTANT_STORES,
    LDC_ROW_CHOICES
} LdcRows;

// The part of a slice that decides the accesses through one parameter, or through all.
typedef struct {
    const LdcSlice *slice;
    size_t parameter;
    LdcRows rows;
    LdcSliceBlock *blocks; // the slice's, with needless branches skipped; then one that returns
    int block_count;
    bool *needed; // by node
} LdcFlow;

#define LDC_ALL_PARAMETERS SIZE_MAX

void ldc_flow_init(LdcFlow *flow, const LdcSlice *slice, size_t parameter, LdcRows rows);
void ldc_flow_clear(LdcFlow *flow);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcFlow, ldc_flow_clear)

static inline bool ldc_flow_keeps(const LdcFlow *flow, const LdcAccess *access)
{
    bool is_wanted = flow->rows == LDC_ROWS_CONSTANT_STORES ? access->flags & LDC_ACCESS_OF_CONSTANT
                     : flow->rows == LDC_ROWS_WITH_STEPS ? !(access->flags & LDC_ACCESS_OF_CONSTANT)
                                                         : !(access->flags & LDC_ACCESS_DETAILS);
    return is_wanted &&
           (flow->parameter == LDC_ALL_PARAMETERS || flow->parameter == access->parameter);
}
