// A slice in the form that runs: instructions over registers, in blocks ordered as in layout.h.
#pragma once

#include "analyzer/kernels/evaluate/flow.h"

typedef struct {
    int64_t immediate; // for an argument: which of the program's inputs
    int result;
    int operands[3]; // register 0 in place of a missing one
    uint8_t operation, width;
} LdcInstruction;

typedef struct {
    int begin, end;
} LdcIndexRange;

// Phi number i lives in register i.
typedef struct {
    unsigned width;
    int step;       // the register that each iteration of its loop adds, or LDC_NONE
    bool subtracts; // the step
} LdcPhi;

typedef struct {
    int phi, source;
} LdcMove;

typedef struct {
    int target; // or LDC_NONE
    LdcIndexRange instructions, moves;
} LdcEdge;

typedef struct {
    int parent, end;
    LdcIndexRange phis, instructions, accesses;
    int condition; // a register, or LDC_NONE
    LdcEdge edges[2];

    bool is_loop;
    bool has_live_out;   // whether a value leaves the loop
    LdcIndexRange setup; // computes the steps, once on entry
} LdcBlock;

// The bytes of an argument, or with size 0 whether it is NULL.
typedef struct {
    uint32_t parameter, offset, size;
} LdcInput;

typedef struct {
    GArray *constants, *uniforms, *instructions; // evaluated once; for each launch; by blocks
    GArray *phis, *moves, *accesses, *inputs;
    LdcBlock *blocks;
    int block_count, register_count;
    bool uses_dimension[3]; // whether work-items can differ along it
} LdcProgram;

// Returns NULL where the program would be too complex, or need more registers than `room`.
LdcProgram *ldc_program_new(const LdcKernelSlice *slice, size_t parameter, LdcRowSelection rows,
                            int room);
void ldc_program_free(LdcProgram *program);

// A launch as the program sees it, packed into 64-bit words: the grid, the inputs, and a bit for
// each input that is unknown. Equal words give equal answers, so they are the key of the caches.
enum {
    LDC_WORD_DIMENSIONS,
    LDC_WORD_GLOBAL,
    LDC_WORD_OFFSET = 4,
    LDC_WORD_LOCAL = 7,
    LDC_WORD_INPUTS = 10
};

size_t ldc_program_word_count(const LdcProgram *program);
void ldc_program_read_launch(const LdcProgram *program, const LdcInvocation *invocation,
                             uint64_t *words);
