// A slice is a kernel reduced to its memory accesses, its branches, and the operations that decide
// them. It is a control-flow graph in SSA form, and is the same for every source language.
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
} LdcSliceAccess;

struct LdcKernelSlice {
    LdcSliceNode *nodes;
    LdcSliceBlock *blocks; // the first is the entry
    LdcPhiInput *inputs;
    LdcSliceAccess *accesses;
    int node_count, block_count, input_count, access_count;
    bool *lost;      // by parameter
    bool *has_steps; // likewise
    bool has_constant_stores;
    bool follows_stored_pointers, reads_variables;
    bool fences_device, fences_system;
    bool traps, triggers;
};
