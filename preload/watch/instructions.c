// Only opcodes are looked at. In a group of them, three bits of the next byte name the operation.
#include "preload/watch/instructions.h"

#include "preload/core/peek.h"

enum { ADD = 0, DECREMENT = 1, OR = 1, AND = 4, SUBTRACT = 5, LOOKAHEAD_BYTES = 32 };

static bool is_rex(uint8_t byte)
{
    return (byte & 0xf0) == 0x40;
}

static bool adds_to_memory(const uint8_t *code)
{
    unsigned opcode = code[0] & 0xfeU, operation = code[1] >> 3 & 7;
    if (opcode == 0x80 || opcode == 0x82)
        return operation == ADD || operation == SUBTRACT;
    if (opcode == 0xfe)
        return operation <= DECREMENT;
    return opcode == ADD << 3 || opcode == SUBTRACT << 3 ||
           (code[0] == 0x0f && (code[1] & 0xfe) == 0xc0); // xadd
}

static bool loads_integer(const uint8_t *code)
{
    return (code[0] & 0xfe) == 0x8a || (code[0] == 0x0f && (code[1] & 0xfe) == 0xb6);
}

// Whether the bytes may hold an `and` or an `or` of a register with a mask.
static bool may_mask(const uint8_t *code, const uint8_t *end)
{
    for (code++; code + 1 < end; code++) {
        unsigned operation = code[1] >> 3 & 7;
        bool is_on_register = code[1] >> 6 == 3;
        bool is_stack_index = code[0] == 0x24 && (code[-1] & 7) == 4 && code[-1] >> 6 != 3;
        if (((code[0] & 0xfc) == 0x80 && is_on_register && (operation == AND || operation == OR)) ||
            ((code[0] & 0xfe) == 0x24 && !is_stack_index) ||
            ((code[0] & 0xfc) == AND << 3 && is_on_register))
            return true;
    }
    return false;
}

bool instruction_uses_value(uintptr_t address, bool is_write)
{
    uint64_t words[WORDS_FOR(LOOKAHEAD_BYTES)];
    if (!peek_checked(words, (const void *)address, sizeof words).size)
        return false;
    const uint8_t *code = (const uint8_t *)words, *end = code + sizeof words;
    while (code + 2 < end && (*code == 0xf0 || *code == 0x66 || is_rex(*code))) // lock, size
        code++;
    return is_write ? adds_to_memory(code) : !(loads_integer(code) && may_mask(code, end));
}
