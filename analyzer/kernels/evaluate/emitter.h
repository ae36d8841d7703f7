// Turns a slice's nodes into instructions where they are needed.
//
// A branch tells more about the values that it tests. They get new, narrower registers, and what
// was computed from them is computed again, so that `if (x < width)` also bounds an index made of x
// before the test.
#pragma once

#include "analyzer/kernels/evaluate/layout.h"
#include "analyzer/kernels/evaluate/program.h"

typedef struct {
    int result;      // the register that holds the node at this point, or LDC_NONE
    int operands[3]; // the registers that it was computed from
    bool narrowed;
} LdcNodeRegister;

typedef struct {
    const LdcControlFlow *flow;
    const LdcBlockLayout *layout;
    LdcProgram *program;
    LdcNodeRegister *bindings; // by node
    GArray *undo_log;          // the bindings that were replaced, for ldc_emitter_rewind()
    int *checked;              // by node: the epoch in which its binding was last found up to date
    int epoch;
    int room, work; // registers and visits of nodes that are left
    int facts;      // how many more facts may be derived from the present branch
    bool failed;
} LdcEmitter;

void ldc_emitter_init(LdcEmitter *emitter, const LdcControlFlow *flow, const LdcBlockLayout *layout,
                      LdcProgram *program, int room);
void ldc_emitter_clear(LdcEmitter *emitter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcEmitter, ldc_emitter_clear)

// Returns the register that holds a node.
int ldc_emitter_value(LdcEmitter *emitter, int id);

// Narrows values by the branch condition that holds on an edge, or on the only edge into a block.
void ldc_emitter_assume_edge(LdcEmitter *emitter, int from, int to);
void ldc_emitter_assume_entry(LdcEmitter *emitter, int place);

// Undoes all narrowing since the undo log had this length.
void ldc_emitter_rewind(LdcEmitter *emitter, unsigned length);
