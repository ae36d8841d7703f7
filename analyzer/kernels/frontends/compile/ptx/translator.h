// What the parts of the translator from PTX to LLVM's form share.
//
// They rely on the PTX that nvcc makes for remainders, unrolled loops and struct copies.
// Known to hold for nvcc 13.0 and PTX 9.0. What NVIDIA's OpenCL compiler reads from %envreg0 to
// %envreg8 was only read in published PTX.
#pragma once

#include "analyzer/kernels/frontends/compile/slicer/ir.h"
#include "analyzer/kernels/json.h"

enum { LDC_PTX_OPERANDS = 8 };

// Tokens from `begin` up to `end`.
typedef struct {
    char **begin, **end;
} LdcPtxTokens;

typedef struct {
    char kind; // b, s, u, f or p; x for a type whose values are not followed; 0 for none
    unsigned bits;
} LdcPtxType;

typedef struct {
    char **parts;        // "ld", "global", "f32"
    LdcPtxType types[2]; // the first two among the parts
    LdcPtxTokens all;    // of the operands
    LdcPtxTokens operands[LDC_PTX_OPERANDS];
    unsigned count;
} LdcPtxInstruction;

typedef struct {
    const char *name;
    LdcPtxType type;
    uint64_t size;
    bool is_array, is_pointer, is_shared;
} LdcPtxVariable;

// The names declared within one pair of braces.
typedef struct LdcPtxScope {
    struct LdcPtxScope *outer; // NULL for a function's parameters
    GHashTable *registers;     // their variables, made at the first use
    GHashTable *families;      // the type of "%r<9>", by "%r"
    GHashTable *parameters;    // their addresses
    GHashTable *labels;        // their blocks
    GHashTable *tables;        // the tokens of each list of branch targets
} LdcPtxScope;

typedef struct {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMValueRef kernel;
    LLVMValueRef elsewhere; // stands for shared and local memory
    LLVMValueRef variables; // stands for those in global and constant memory
    GHashTable *functions;  // their tokens, by name
    GPtrArray *calls;       // the functions being translated
    LdcPtxScope *scope;
    LLVMBasicBlockRef return_block;
    uint64_t place;               // the file, then 32 bits of line
    json_object *struct_pointers; // whether each parameter may point to one; NULL if all may
    json_object *members; // the request's: the pointers that are the kernel's last parameters
    GHashTable *globals;  // the parameters among those that stand for variables, by symbol
    bool is_opencl;       // from the compiler of NVIDIA's OpenCL driver
    bool ends_at_wait, has_waited;
    size_t file_count;
    uint64_t own_file;  // the kernel's
    GHashTable *places; // what each .loc stood for
    int64_t room;       // in tokens
    bool fences_device, fences_system, traps, triggers;
    // A whole translation is for the simulator. It keeps barriers, and shared and local memory.
    bool is_whole;
    GHashTable *arrays; // the variables in those, by symbol
    const char *failure;
} LdcPtx;

// syntax.c
bool ldc_ptx_is(char **token, const char *text);
char **ldc_ptx_find(char **token, const char *text); // or the end
LdcPtxType ldc_ptx_type(const char *name);
unsigned ldc_ptx_split(LdcPtxTokens list, LdcPtxTokens *items, unsigned most);
LdcPtxVariable ldc_ptx_read_variable(LdcPtxTokens declaration);
// Reads the list in parentheses at `*at`, if there is one, as LdcPtxVariable.
GArray *ldc_ptx_read_variables(char ***at);
bool ldc_ptx_has(const LdcPtxInstruction *instruction, const char *pattern);

// statements.c
void ldc_ptx_enter(LdcPtx *ptx, LdcPtxScope *scope, LdcPtxScope *outer);
void ldc_ptx_leave(LdcPtx *ptx);
void ldc_ptx_translate_body(LdcPtx *ptx, char **function);
LLVMBasicBlockRef ldc_ptx_new_block(LdcPtx *ptx);

// whole.c
void ldc_ptx_stop(LdcPtx *ptx);
void ldc_ptx_declare_variable(LdcPtx *ptx, LdcPtxTokens declaration); // ignores other declarations
void ldc_ptx_translate_meeting(LdcPtx *ptx, const LdcPtxInstruction *instruction); // likewise
// For an instruction that is not translated: whether it may write memory.
bool ldc_ptx_has_unknown_effect(const LdcPtxInstruction *instruction);

// calls.c
void ldc_ptx_translate_call(LdcPtx *ptx, const LdcPtxInstruction *instruction);

// operands.c
LLVMTypeRef ldc_ptx_integer(const LdcPtx *ptx, unsigned bits);
LLVMTypeRef ldc_ptx_value_type(const LdcPtx *ptx, LdcPtxType type);
LLVMValueRef ldc_ptx_allocate(LdcPtx *ptx, LLVMTypeRef type);
LLVMValueRef ldc_ptx_find_parameter(const LdcPtx *ptx, const char *name);
LLVMValueRef ldc_ptx_call(LdcPtx *ptx, const char *name, LLVMTypeRef result,
                          LLVMValueRef *arguments, unsigned count);
LLVMValueRef ldc_ptx_unknown(LdcPtx *ptx, LLVMTypeRef type);
LLVMValueRef ldc_ptx_address_in(LdcPtx *ptx, LLVMValueRef object);
LLVMValueRef ldc_ptx_get(LdcPtx *ptx, LdcPtxTokens operand, LdcPtxType type);
void ldc_ptx_set(LdcPtx *ptx, LdcPtxTokens operand, LLVMValueRef value, bool is_signed);
// Gives the first operand's registers unknown values: functions of the other operands if `is_pure`.
void ldc_ptx_set_unknown(LdcPtx *ptx, const LdcPtxInstruction *instruction, bool is_pure);

// arithmetic.c and memory.c: false for an instruction that is not theirs.
bool ldc_ptx_translate_arithmetic(LdcPtx *ptx, const LdcPtxInstruction *instruction);
bool ldc_ptx_translate_memory(LdcPtx *ptx, const LdcPtxInstruction *instruction);
void ldc_ptx_lose(LdcPtx *ptx, LLVMValueRef address);
LLVMValueRef ldc_ptx_locate(LdcPtx *ptx, LLVMValueRef access);       // gives it the current place
uint64_t ldc_ptx_place_of(const void *sources, LLVMValueRef access); // see LdcLanguage

// These work on the kernel once its registers are out of memory.
void ldc_ptx_use_members(LdcPtx *ptx);      // members.c
void ldc_ptx_find_remainders(LdcPtx *ptx);  // remainders.c
void ldc_ptx_count_loops(LdcPtx *ptx);      // counters.c
void ldc_ptx_recover_pointers(LdcPtx *ptx); // addresses.c
void ldc_ptx_mark_early_loads(LdcPtx *ptx); // early_loads.c
GPtrArray *ldc_ptx_list_instructions(const LdcPtx *ptx);
