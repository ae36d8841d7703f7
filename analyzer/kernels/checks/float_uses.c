// Finds where a kernel does float arithmetic on a parameter, or on what it loads through one.
#include "analyzer/kernels/code.h"

// A value that reaches its use only after more turns of a loop is missed.
enum { PASSES = 3 };

// What a register may hold of the parameter.
enum { HOLDS_ADDRESS = 1, HOLDS_VALUE = 2 };

typedef struct {
    const LdcBody *body;
    size_t parameter;
    unsigned width; // of the parameter's floats, in bits
    uint8_t *registers;
} Flow;

static unsigned holding(const Flow *flow, int32_t operand)
{
    if (operand >= 0)
        return flow->registers[operand];
    const LdcBodyConstant *constant = &flow->body->constants[-1 - operand];
    if (constant->bits != flow->parameter)
        return 0;
    return constant->kind == LDC_BODY_ADDRESS    ? HOLDS_ADDRESS
           : constant->kind == LDC_BODY_ARGUMENT ? HOLDS_VALUE
                                                 : 0;
}

static unsigned result_of(const Flow *flow, const LdcBodyInstruction *instruction)
{
    unsigned a = holding(flow, instruction->operands[0]),
             b = holding(flow, instruction->operands[1]);
    switch (instruction->opcode) {
    case LDC_BODY_SET:
    case LDC_BODY_COPY:
        return a;
    case LDC_BODY_SELECT:
        return b | holding(flow, instruction->operands[2]);
    case LDC_BODY_INDEX:
    case LDC_BODY_RESIZE:
        return a & HOLDS_ADDRESS;
    case LDC_BODY_ADD:
        return (a | b) & HOLDS_ADDRESS;
    case LDC_BODY_LOAD:
        return a & HOLDS_ADDRESS && instruction->width == flow->width ? HOLDS_VALUE : 0;
    default:
        return 0;
    }
}

static bool computes(const Flow *flow, const LdcBodyInstruction *instruction)
{
    bool is_arithmetic =
        (instruction->opcode >= LDC_BODY_ADD && instruction->opcode <= LDC_BODY_REMAINDER) ||
        instruction->opcode == LDC_BODY_FUNCTION;
    return is_arithmetic && instruction->flags & LDC_BODY_FLOAT &&
           (holding(flow, instruction->operands[0]) | holding(flow, instruction->operands[1])) &
               HOLDS_VALUE;
}

// The number of the first such instruction, or -1.
static int32_t search(const LdcBody *body, size_t parameter, unsigned width)
{
    g_autofree uint8_t *registers = g_new0(uint8_t, (size_t)body->instruction_count);
    const Flow flow = {body, parameter, width, registers};
    for (int pass = 0; pass < PASSES; pass++) {
        for (int32_t i = 0; i < body->instruction_count; i++) {
            const LdcBodyInstruction *instruction = &body->instructions[i];
            if (computes(&flow, instruction))
                return i;
            int32_t target = instruction->opcode == LDC_BODY_SET ? instruction->operands[1] : i;
            registers[target] |= (uint8_t)result_of(&flow, instruction);
        }
    }
    return -1;
}

bool ldc_kernel_code_find_float_use(LdcKernelCode *kernel, size_t parameter, LdcWitness *place)
{
    enum { NOT_ASKED = -2 };
    size_t size = ldc_type_packed_float_width(kernel->parameters[parameter].type);
    if (!kernel->body || !size)
        return false;
    if (!kernel->float_uses) {
        kernel->float_uses =
            ldc_code_allocate(kernel->code, kernel->parameter_count, sizeof *kernel->float_uses);
        for (size_t i = 0; i < kernel->parameter_count; i++)
            kernel->float_uses[i] = NOT_ASKED;
    }
    int32_t *use = &kernel->float_uses[parameter];
    if (*use == NOT_ASKED)
        *use = search(kernel->body, parameter, 8 * (unsigned)size);
    if (*use < 0)
        return false;
    const LdcBodyInstruction *instruction = &kernel->body->instructions[*use];
    *place = (LdcWitness){0};
    ldc_code_locate(kernel->code, instruction->file, instruction->line, place);
    return true;
}
