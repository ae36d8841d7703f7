// Only opcodes are looked at. In a group of them, three bits of the next byte name the operation.
#include "preload/watch/instructions.h"

#include "preload/core/peek.h"

enum { ADD = 0, DECREMENT = 1, OR = 1, AND = 4, SUBTRACT = 5, PUSH = 6 };
enum { LOOKAHEAD_BYTES = 32, LONGEST_COPY = 11 };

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

// Where the bytes that name a place in memory end; NULL if they name a register.
static const uint8_t *skip_operand(const uint8_t *code)
{
    unsigned mode = code[0] >> 6;
    bool has_index = (code[0] & 7) == 4, has_no_base = mode == 0 && (code[has_index] & 7) == 5;
    return mode == 3 ? NULL : code + 1 + has_index + (mode == 2 || has_no_base ? 4 : mode);
}

// In the order in which AVX numbers them.
enum prefix { NO_PREFIX, PREFIX_66, PREFIX_F3, PREFIX_F2 };

static enum prefix prefix_of(uint8_t byte)
{
    return byte == 0x66   ? PREFIX_66
           : byte == 0xf3 ? PREFIX_F3
           : byte == 0xf2 ? PREFIX_F2
                          : NO_PREFIX;
}

static enum load vector_load(uint8_t opcode, enum prefix prefix)
{
    enum { MOVUPS = 0x10, MOVAPS = 0x28, MOVDQU = 0x6f };
    bool moves_floats = opcode == MOVUPS || opcode == MOVAPS;
    if (moves_floats && prefix == PREFIX_66)
        return LOAD_DOUBLES;
    return opcode == MOVDQU || (moves_floats && prefix == NO_PREFIX) ? LOAD_COPY : LOAD_EXACT;
}

// `code` is past the prefix. Unless the load is exact, `end` becomes the instruction's end.
static enum load decode_load(const uint8_t *code, enum prefix prefix, const uint8_t **end)
{
    size_t avx_bytes = code[0] == 0xc5 ? 2 : code[0] == 0xc4 ? 3 : code[0] == 0x62 ? 4 : 0;
    if (avx_bytes) {
        *end = skip_operand(code + avx_bytes + 1);
        return vector_load(code[avx_bytes], code[avx_bytes == 2 ? 1 : 2] & 3);
    }
    bool is_wide = (code[0] & 0xf8) == 0x48;
    code += is_rex(code[0]);
    if (code[0] == 0x0f) {
        *end = skip_operand(code + 2);
        return vector_load(code[1], prefix);
    }
    bool is_string = (code[0] & 0xfe) == 0xa4 && prefix == PREFIX_F3; // rep movs
    *end = is_string ? code + 1 : skip_operand(code + 1);
    return is_string || (is_wide && code[0] == 0x8b) ||
                   (code[0] == 0xff && (code[1] >> 3 & 7) == PUSH)
               ? LOAD_COPY
               : LOAD_EXACT;
}

enum load instruction_load_at(uintptr_t address)
{
    uint64_t words[WORDS_FOR(LOOKAHEAD_BYTES)];
    if (!peek_checked(words, (const void *)address, sizeof words).size)
        return LOAD_COPY;
    const uint8_t *code = (const uint8_t *)words, *end;
    return decode_load(code + (prefix_of(*code) != NO_PREFIX), prefix_of(*code), &end);
}

enum load instruction_load_before(uintptr_t address)
{
    uint64_t words[WORDS_FOR(LOOKAHEAD_BYTES)];
    if (!peek_checked(words, (const void *)(address - sizeof words / 2), sizeof words).size)
        return LOAD_COPY;
    const uint8_t *next = (const uint8_t *)words + sizeof words / 2, *end;
    // The copy of a string stops in its middle, and is then the next instruction still.
    if (prefix_of(next[0]) == PREFIX_F3 && (next[1 + is_rex(next[1])] & 0xfe) == 0xa4)
        return LOAD_COPY;
    for (const uint8_t *code = next - LONGEST_COPY; code < next; code++) {
        enum load load = decode_load(code, prefix_of(code[is_rex(code[-1]) ? -2 : -1]), &end);
        if (load != LOAD_EXACT && end == next)
            return load;
    }
    return LOAD_EXACT;
}
