// Reads a kernel's body from the helper's reply, and checks every number that the simulator trusts.
#include "analyzer/kernels/frontends/reply.h"
#include "analyzer/kernels/limits.h"

// NULL where the member is missing.
static void *decode(LdcCode *code, json_object *description, const char *name, size_t *size)
{
    const char *text = ldc_json_string(description, name);
    *size = 0;
    void *bytes = text ? g_base64_decode(text, size) : NULL;
    g_ptr_array_add(code->allocated, bytes);
    return bytes;
}

static bool read_variable(LdcCode *code, json_object *description, LdcBodyVariable *variable)
{
    size_t space = ldc_json_size(description, "space"), known;
    *variable = (LdcBodyVariable){
        .name = ldc_code_keep_string(code, ldc_json_string(description, "name")),
        .space = (LdcMemorySpace)space,
        .size = ldc_json_size(description, "size"),
        .element_size = ldc_json_size(description, "element_size"),
        .is_dynamic = ldc_json_flag(description, "is_dynamic"),
        .contents = decode(code, description, "contents", &known),
    };
    return variable->name && space <= LDC_MEMORY_SPACE_LOCAL && variable->size <= INT64_MAX &&
           variable->element_size - 1 < INT64_MAX &&
           (!variable->contents || (known == variable->size && !variable->is_dynamic));
}

static bool is_valid_constant(const LdcKernelCode *kernel, const LdcBody *body,
                              const LdcBodyConstant *constant)
{
    if (constant->kind == LDC_BODY_ADDRESS)
        return constant->bits < kernel->parameter_count + (size_t)body->variable_count;
    return constant->kind == LDC_BODY_ARGUMENT ? constant->bits < kernel->parameter_count
                                               : constant->kind < LDC_BODY_ARGUMENT;
}

static bool is_valid_instruction(const LdcKernelCode *kernel, const LdcBody *body,
                                 const LdcBodyInstruction *instruction)
{
    for (size_t i = 0; i < G_N_ELEMENTS(instruction->operands); i++)
        if (instruction->operands[i] >= body->instruction_count ||
            instruction->operands[i] < -body->constant_count)
            return false;
    uint32_t targets[2];
    for (unsigned i = ldc_body_targets(instruction, targets); i-- > 0;)
        if (targets[i] >= (uint32_t)body->instruction_count)
            return false;
    LdcBodyOpcode opcode = instruction->opcode;
    if (opcode == LDC_BODY_SET && instruction->operands[1] < 0)
        return false;
    if ((opcode == LDC_BODY_IMAGE_SIZE || opcode == LDC_BODY_PIXEL) && instruction->immediate > 2)
        return false;
    if ((opcode == LDC_BODY_RESIZE || opcode == LDC_BODY_CONVERT) &&
        (uint8_t)(instruction->immediate - 1) >= 64)
        return false;
    bool needs_width = opcode >= LDC_BODY_ADD && opcode <= LDC_BODY_FILL;
    return opcode < LDC_BODY_OPCODES && instruction->width <= 64 &&
           instruction->width >=
               (opcode == LDC_BODY_LOAD || opcode == LDC_BODY_STORE ? 8 : needs_width) &&
           instruction->file < kernel->code->files->len;
}

LdcBody *ldc_body_read(const LdcKernelCode *kernel, json_object *description)
{
    LdcCode *code = kernel->code;
    size_t instruction_bytes, constant_bytes, count;
    json_object *list = ldc_json_array(description, "variables", &count);
    if (!list || count > LDC_LIMIT_BODY_VARIABLES)
        return NULL;
    LdcBodyVariable *variables = ldc_code_allocate(code, count, sizeof *variables);
    LdcBody *body = ldc_code_allocate(code, 1, sizeof *body);
    body->instructions = decode(code, description, "instructions", &instruction_bytes);
    body->constants = decode(code, description, "constants", &constant_bytes);
    body->variables = variables;
    body->instruction_count = (int32_t)(instruction_bytes / sizeof *body->instructions);
    body->constant_count = (int32_t)(constant_bytes / sizeof *body->constants);
    body->variable_count = (int32_t)count;
    body->warp_size = (unsigned)ldc_json_size(description, "warp_size");

    bool is_valid = body->instruction_count > 0 &&
                    body->instruction_count <= LDC_LIMIT_BODY_INSTRUCTIONS &&
                    ldc_body_ends_block(&body->instructions[body->instruction_count - 1]);
    for (size_t i = 0; is_valid && i < count; i++)
        is_valid = read_variable(code, json_object_array_get_idx(list, i), &variables[i]);
    for (int32_t i = 0; is_valid && i < body->constant_count; i++)
        is_valid = is_valid_constant(kernel, body, &body->constants[i]);
    for (int32_t i = 0; is_valid && i < body->instruction_count; i++)
        is_valid = is_valid_instruction(kernel, body, &body->instructions[i]);
    return is_valid ? body : NULL;
}
