// What the slicer's files share while they work on one kernel. The slicer translates LLVM values
// into nodes on demand, starting from the accesses and branches, so whatever those do not depend on
// is left out.
//
// They rely on the names of passes and of spirv.* types, the mangling of built-in functions, the
// attribute uniform-work-group-size, Clang's code for lanes and choices of vectors, and SROA's name
// for a piece of a struct copy. Known to hold for LLVM 18 to 23.
#pragma once

#include "analyzer/kernels/frontends/compile/slicer/nodes.h"
#include "analyzer/kernels/frontends/compile/slicer/slice.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

// A lane is one scalar of a value. A pointer is translated as if it had these three.
enum {
    LDC_LANE_OFFSET,    // in bytes, from the start of what it points into
    LDC_LANE_PARAMETER, // which parameter that is, or -1
    LDC_LANE_NULL,      // whether that is NULL
};

typedef struct {
    LLVMValueRef phi;
    unsigned lane;
    LdcNodeId node;
    bool is_of_nan; // the node is that of ldc_slicer_holds_constant_nan()
} LdcOpenPhi;

typedef struct LdcUses LdcUses;

// An object that an instruction may read or write: a parameter's memory, or a variable.
typedef struct {
    LLVMValueRef instruction, origin;
    bool writes;
    ptrdiff_t row; // among the accesses, or -1
} LdcAccessedObject;

typedef struct {
    const LdcLanguage *language;
    LLVMValueRef kernel;
    LLVMTargetDataRef layout;
    bool uniform_groups;
    bool has_details; // rows are added that are no accesses; see LDC_ACCESS_DETAILS

    GPtrArray *blocks;         // those that can be reached
    GHashTable *block_numbers; // plus one
    LdcNodes nodes;
    GHashTable *translations; // arrays of nodes by lane, by value
    unsigned depth;           // of the translation in progress
    GArray *phis;             // LdcOpenPhi
    GHashTable *origins;      // by pointer
    GHashTable *data;         // values and local objects that hold buffer contents; made on demand
    GHashTable *used_lanes;   // by vector value
    const LdcUses *uses;
    // The values that may hold a constant NaN, each to whether it may get one other than from its
    // operands.
    GHashTable *constant_nans;
    GHashTable *nan_nodes; // by value, plus one

    GArray *accesses; // int64_t, LDC_ACCESS_COLUMNS for each
    GArray *accessed; // LdcAccessedObject, in the order of blocks and instructions
    bool *lost;       // by parameter
    bool follows_stored_pointers, reads_variables;
} LdcSlicer;

// slice.c
int ldc_slicer_block_number(const LdcSlicer *slicer, LLVMBasicBlockRef block);

// values.c
LdcNodeId ldc_slicer_value(LdcSlicer *slicer, LLVMValueRef value, unsigned lane);
LdcNodeId ldc_slicer_operand(LdcSlicer *slicer, LLVMValueRef user, unsigned index, unsigned lane);
LdcNodeId ldc_slicer_unmodelled(LdcSlicer *slicer, LLVMValueRef user, unsigned lane);

// pointers.c
LdcNodeId ldc_slicer_pointer(LdcSlicer *slicer, LLVMValueRef pointer, unsigned lane);
LdcNodeId ldc_slicer_compare_pointers(LdcSlicer *slicer, LLVMValueRef comparison,
                                      LdcRelation relation);
LdcNodeId ldc_slicer_pointer_difference(LdcSlicer *slicer, LLVMValueRef subtraction);
// The parameters, variables and untraceable values that a pointer or image may come from.
const GPtrArray *ldc_slicer_origins(LdcSlicer *slicer, LLVMValueRef pointer);
// The index of a buffer, local or image parameter, or -1.
int ldc_slicer_memory_parameter(const LdcSlicer *slicer, LLVMValueRef origin);
bool ldc_slicer_is_private(LdcSlicer *slicer, LLVMValueRef pointer);
int ldc_slicer_parameter_index(const LdcSlicer *slicer, LLVMValueRef value);

// loads.c
LdcNodeId ldc_slicer_load(LdcSlicer *slicer, LLVMValueRef load, unsigned lane);
LdcNodeId ldc_slicer_memory_contents(LdcSlicer *slicer, LLVMValueRef pointer, unsigned width);
LdcNodeId ldc_slicer_argument(LdcSlicer *slicer, int parameter, LLVMTypeRef type, uint64_t offset);

// builtins.c
LdcNodeId ldc_slicer_call(LdcSlicer *slicer, LLVMValueRef instruction, unsigned lane);

// accesses.c
typedef struct {
    LLVMValueRef instruction, pointer;
    bool writes;
    unsigned flags;
    LdcNodeId offset, size; // the offset counts from `pointer`
    LdcNodeId guard;
    unsigned unused_parts, unsure_parts; // see their columns in operations.h
} LdcIrAccess;

LdcIrAccess ldc_slicer_plain_access(LdcSlicer *slicer, LLVMValueRef instruction,
                                    LLVMValueRef pointer, bool writes, uint64_t size);
void ldc_slicer_add_access(LdcSlicer *slicer, LdcIrAccess access);
void ldc_slicer_find_accesses(LdcSlicer *slicer);

// memory_builtins.c: false for a function that is not known.
bool ldc_slicer_add_call_accesses(LdcSlicer *slicer, LLVMValueRef instruction);

// Some lanes of a value, each of `size` bytes in memory.
typedef struct {
    unsigned first, count, size;
} LdcLoadedLanes;

// reads.c: adds a read of those lanes, and records which of them are used.
void ldc_slicer_add_read(LdcSlicer *slicer, LdcIrAccess read, LdcLoadedLanes lanes);

// stored_values.c: fills in the traits of the stores among the accesses.
void ldc_slicer_describe_stored_values(LdcSlicer *slicer);

// constant_nans.c: the first adds a row for each store that may copy a constant NaN. The second
// gives a node that tells whether a value holds one.
void ldc_slicer_add_constant_stores(LdcSlicer *slicer);
LdcNodeId ldc_slicer_holds_constant_nan(LdcSlicer *slicer, LLVMValueRef value);

static inline int64_t *ldc_slicer_row(const LdcSlicer *slicer, ptrdiff_t index)
{
    return &g_array_index(slicer->accesses, int64_t, index * LDC_ACCESS_COLUMNS);
}
