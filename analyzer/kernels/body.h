// A body is the whole of a kernel, as instructions on scalars that the simulator runs for one
// work-item at a time. It is the same for every source language.
//
// Each instruction has one register, which bears the instruction's own number. An operand from 0 up
// is such a register, and a negative one is the constant numbered -1 - operand.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The operands are called a, b and c.
typedef enum {
    LDC_BODY_SLOT, // never run: a register in which the predecessors of a phi leave its value
    LDC_BODY_SET,  // the slot b becomes a
    LDC_BODY_COPY,
    LDC_BODY_JUMP,   // to the immediate
    LDC_BODY_BRANCH, // to the immediate's lower half if a, and else to its upper half
    LDC_BODY_RETURN,
    LDC_BODY_STOP, // something follows that the simulator cannot do

    LDC_BODY_ADD,
    LDC_BODY_SUBTRACT,
    LDC_BODY_MULTIPLY,
    LDC_BODY_DIVIDE,
    LDC_BODY_REMAINDER,
    LDC_BODY_SHIFT_LEFT,
    LDC_BODY_SHIFT_RIGHT,
    LDC_BODY_AND,
    LDC_BODY_OR,
    LDC_BODY_XOR,
    LDC_BODY_COMPARE,   // whether a stands to b in one of the immediate's LdcBodyRelations
    LDC_BODY_SELECT,    // a ? b : c
    LDC_BODY_RESIZE,    // an integer, whose width is the immediate
    LDC_BODY_INDEX,     // the pointer a, plus the signed index b times the immediate
    LDC_BODY_FACTOR_24, // a, which must fit into 24 bits
    LDC_BODY_SUBSCRIPT, // a, which must be below the immediate: the length of an array in a struct
    LDC_BODY_CONVERT,   // between floats and integers; the immediate has LdcBodyConversion
    LDC_BODY_FUNCTION,  // the immediate is an LdcBodyFunction
    LDC_BODY_MIX,       // some function of a, b and c, which the immediate names
    LDC_BODY_ALL_UNSET, // a value that is uninitialized if both a and b are
    LDC_BODY_QUERY,     // the immediate is an LdcBodyQuery, and a the dimension

    LDC_BODY_IMAGE_SIZE, // of the image a, in the dimension that is the immediate
    LDC_BODY_PIXEL,      // checks the coordinate b in that dimension, for the sampler c

    LDC_BODY_LOAD,       // at a plus the immediate
    LDC_BODY_STORE,      // b there. It is an uninitialized output if c is uninitialized
    LDC_BODY_COPY_BYTES, // c bytes from b to a. The immediate is 1 for a piece of a struct
    LDC_BODY_FILL,       // c bytes at a with b
    LDC_BODY_CLOBBER,    // anything may have been written to what a points into
    LDC_BODY_OUTPUT,     // a leaves the kernel

    LDC_BODY_BARRIER,           // a has LdcBodyFences
    LDC_BODY_SUB_GROUP_BARRIER, // a has a bit for each work-item that takes part
    LDC_BODY_STRIDE,     // the next copy steps by a elements in its target, and b in its source
    LDC_BODY_ASYNC_COPY, // c elements from b to a; the immediate is their size
    LDC_BODY_ASYNC_WAIT, // for a events, of which b is the first
    LDC_BODY_OPCODES,
} LdcBodyOpcode;

enum {
    LDC_BODY_SIGNED = 1,
    LDC_BODY_FLOAT = 2,
    LDC_BODY_MUST_FIT = 4, // signed arithmetic whose overflow is undefined
    LDC_BODY_ATOMIC = 8,
    LDC_BODY_VOLATILE = 16,
    LDC_BODY_EXCHANGES = 32,       // the store of an exchange or a compare-and-exchange
    LDC_BODY_SPECULATIVE = 64,     // the source may not make this load, or not use this operand
    LDC_BODY_GLOBAL = 128,         // the address is surely in global memory
    LDC_BODY_WRITES = 256,         // of a pixel
    LDC_BODY_CONVERGENT = 512,     // all work-items must meet at this very barrier
    LDC_BODY_ALIGNMENT_SHIFT = 12, // the bits from here on are the logarithm of a's alignment
};

typedef enum {
    LDC_BODY_EQUAL = 1,
    LDC_BODY_GREATER = 2,
    LDC_BODY_LESS = 4,
    LDC_BODY_UNORDERED = 8,
} LdcBodyRelations;

// The lowest byte is the source's width. The instruction's flags describe the result.
typedef enum {
    LDC_BODY_FROM_SIGNED = 1 << 8,
    LDC_BODY_FROM_FLOAT = 1 << 9,
    LDC_BODY_SATURATES = 1 << 10,
} LdcBodyConversion;

// As in OpenCL C, both of these and of a sampler's bits.
typedef enum { LDC_BODY_LOCAL_FENCE = 1, LDC_BODY_GLOBAL_FENCE = 2 } LdcBodyFences;
enum { LDC_BODY_NORMALIZED = 1, LDC_BODY_ADDRESSING = 0xE };

// These lists have OpenCL's own names.
// clang-format off
#define LDC_BODY_QUERIES(Q) \
    Q(global_id) Q(global_size) Q(global_offset) Q(work_dim) Q(local_id) Q(local_size) \
    Q(enqueued_local_size) Q(group_id) Q(num_groups)
#define LDC_BODY_EXACT_FUNCTIONS(F) F(floor) F(ceil) F(trunc) F(rint) F(round) F(fabs)
#define LDC_BODY_ROUNDED_FUNCTIONS(F) F(sqrt) F(exp) F(exp2) F(log) F(log2) F(log10) F(sin) F(cos)
#define LDC_BODY_FUNCTIONS(F) \
    LDC_BODY_EXACT_FUNCTIONS(F) LDC_BODY_ROUNDED_FUNCTIONS(F) \
    F(min) F(max) F(abs) F(clz) F(popcount) F(rotate) F(mul_hi)
// clang-format on

#define LDC_BODY_QUERY_NUMBER(name) LDC_BODY_GET_##name,
typedef enum { LDC_BODY_QUERIES(LDC_BODY_QUERY_NUMBER) } LdcBodyQuery;
#define LDC_BODY_FUNCTION_NUMBER(name) LDC_BODY_CALL_##name,
typedef enum { LDC_BODY_FUNCTIONS(LDC_BODY_FUNCTION_NUMBER) } LdcBodyFunction;

typedef struct {
    uint64_t immediate;
    int32_t operands[3];
    uint32_t file, line;
    uint8_t opcode;
    uint8_t width; // in bits: of the result, of what is stored or compared, or of an index
    uint16_t flags;
} LdcBodyInstruction;

typedef enum {
    LDC_BODY_UNKNOWN, // the first constant is this, and stands for any operand that is not used
    LDC_BODY_UNSET,   // the value of a variable that nothing has written
    LDC_BODY_NUMBER,
    LDC_BODY_ADDRESS,  // of the region numbered `bits`
    LDC_BODY_ARGUMENT, // the value of the scalar parameter numbered `bits`
} LdcBodyConstantKind;

enum { LDC_BODY_NO_OPERAND = -1 };

typedef struct {
    uint64_t kind, bits;
} LdcBodyConstant;

typedef enum {
    LDC_MEMORY_SPACE_PRIVATE,
    LDC_MEMORY_SPACE_GLOBAL,
    LDC_MEMORY_SPACE_CONSTANT,
    LDC_MEMORY_SPACE_LOCAL,
} LdcMemorySpace;

// An array or a struct that the kernel declares.
typedef struct {
    const char *name;
    LdcMemorySpace space;
    uint64_t size, element_size;
    bool is_dynamic;         // its size is the launch's dynamic shared memory
    const uint8_t *contents; // of a constant; or NULL
} LdcBodyVariable;

// A region is what a pointer points into. The kernel's parameters are the first, and its variables
// follow.
typedef struct {
    const LdcBodyInstruction *instructions; // the slots, and then the entry
    const LdcBodyConstant *constants;
    const LdcBodyVariable *variables;
    int32_t instruction_count, constant_count, variable_count;
    unsigned warp_size; // 0 where the driver chooses sub-groups. With warps, an exit is an arrival
} LdcBody;

static inline bool ldc_body_ends_block(const LdcBodyInstruction *instruction)
{
    return instruction->opcode >= LDC_BODY_JUMP && instruction->opcode <= LDC_BODY_STOP;
}

// Writes the instructions at which a jump or a branch goes on, and returns how many.
static inline unsigned ldc_body_targets(const LdcBodyInstruction *instruction, uint32_t targets[2])
{
    targets[0] = (uint32_t)instruction->immediate;
    targets[1] = (uint32_t)(instruction->immediate >> 32);
    return instruction->opcode == LDC_BODY_BRANCH ? 2 : instruction->opcode == LDC_BODY_JUMP;
}
