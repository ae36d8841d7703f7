// Computes integers and addresses, and passes hashes and marks on.
#include "analyzer/kernels/simulate/value.h"

#include <glib.h>

enum { UNSET_MARKS = LDC_MARK_UNSET | LDC_MARK_COMPUTED };

__extension__ typedef __int128 Wide;
static const LdcScalar unknown;

bool ldc_scalars_differ(const LdcScalar *left, const LdcScalar *right)
{
    if (!left->kind || !right->kind)
        return false;
    // A number may be a rounded float's neighbour, in either precision.
    if (left->kind == LDC_SCALAR_KNOWN && right->kind == LDC_SCALAR_KNOWN &&
        (left->marks | right->marks) & LDC_MARK_ROUNDED)
        return !ldc_floats_are_close(left->bits, right->bits,
                                     (left->bits | right->bits) >> 32 ? 64 : 32);
    return left->kind != right->kind || left->bits != right->bits || left->region != right->region;
}

static Wide widen(const LdcScalar *scalar, unsigned width, bool is_signed)
{
    return is_signed ? (Wide)ldc_bits_signed(scalar->bits, width) : (Wide)scalar->bits;
}

static LdcScalar truth(const LdcBodyInstruction *instruction, Wide left, Wide right)
{
    unsigned relation = left < right   ? LDC_BODY_LESS
                        : left > right ? LDC_BODY_GREATER
                                       : LDC_BODY_EQUAL;
    return ldc_scalar_of((instruction->immediate & relation) != 0);
}

static LdcScalar call_function(const LdcBodyInstruction *instruction, Wide left, Wide right)
{
    unsigned width = instruction->width, turn = (unsigned)right & (width - 1);
    uint64_t bits = (uint64_t)left & ldc_bits_mask(width);
    Wide product;
    switch (instruction->immediate) {
    case LDC_BODY_CALL_min:
        return ldc_scalar_of((uint64_t)MIN(left, right));
    case LDC_BODY_CALL_max:
        return ldc_scalar_of((uint64_t)MAX(left, right));
    case LDC_BODY_CALL_abs:
        return ldc_scalar_of((uint64_t)ABS(left));
    case LDC_BODY_CALL_clz:
        return ldc_scalar_of(bits ? (unsigned)__builtin_clzll(bits) - (64 - width) : width);
    case LDC_BODY_CALL_popcount:
        return ldc_scalar_of((unsigned)__builtin_popcountll(bits));
    case LDC_BODY_CALL_rotate:
        return ldc_scalar_of(turn ? bits << turn | bits >> (width - turn) : bits);
    case LDC_BODY_CALL_mul_hi:
        (void)__builtin_mul_overflow(left, right, &product);
        return ldc_scalar_of((uint64_t)(product >> width));
    default:
        return unknown;
    }
}

static LdcScalar convert_integer(const LdcBodyInstruction *instruction, const LdcScalar *a)
{
    Wide value =
        widen(a, (uint8_t)instruction->immediate, instruction->immediate & LDC_BODY_FROM_SIGNED);
    bool is_signed = instruction->flags & LDC_BODY_SIGNED;
    Wide highest = ldc_bits_mask(instruction->width) >> is_signed,
         lowest = is_signed ? -highest - 1 : 0;
    return ldc_scalar_of((uint64_t)(instruction->immediate & LDC_BODY_SATURATES
                                        ? CLAMP(value, lowest, highest)
                                        : value));
}

static LdcScalar with_range(Wide value, unsigned width, bool is_signed)
{
    LdcScalar result = ldc_scalar_of((uint64_t)value);
    uint64_t bits = result.bits & ldc_bits_mask(width);
    if (value != (is_signed ? (Wide)ldc_bits_signed(bits, width) : (Wide)bits))
        result.marks = LDC_MARK_OVERFLOWED;
    return result;
}

// The result may have bits above its width.
static LdcScalar compute_integer(const LdcBodyInstruction *instruction, const LdcScalar *a,
                                 const LdcScalar *b)
{
    unsigned width = instruction->width;
    bool must_fit = instruction->flags & LDC_BODY_MUST_FIT;
    bool is_signed = must_fit || instruction->flags & LDC_BODY_SIGNED;
    Wide left = widen(a, width, is_signed), right = widen(b, width, is_signed);
    switch (instruction->opcode) {
    case LDC_BODY_ADD:
        return must_fit ? with_range(left + right, width, true) : ldc_scalar_of(a->bits + b->bits);
    case LDC_BODY_SUBTRACT:
        return must_fit ? with_range(left - right, width, true) : ldc_scalar_of(a->bits - b->bits);
    case LDC_BODY_MULTIPLY:
        return must_fit ? with_range(left * right, width, true) : ldc_scalar_of(a->bits * b->bits);
    case LDC_BODY_DIVIDE:
        return right ? ldc_scalar_of((uint64_t)(left / right)) : unknown;
    case LDC_BODY_REMAINDER:
        return right ? ldc_scalar_of((uint64_t)(left % right)) : unknown;
    case LDC_BODY_SHIFT_LEFT:
        return b->bits < width ? ldc_scalar_of(a->bits << b->bits) : unknown;
    case LDC_BODY_SHIFT_RIGHT:
        return b->bits < width ? ldc_scalar_of((uint64_t)(left >> b->bits)) : unknown;
    case LDC_BODY_AND:
        return ldc_scalar_of(a->bits & b->bits);
    case LDC_BODY_OR:
        return ldc_scalar_of(a->bits | b->bits);
    case LDC_BODY_XOR:
        return ldc_scalar_of(a->bits ^ b->bits);
    case LDC_BODY_COMPARE:
        return truth(instruction, left, right);
    case LDC_BODY_RESIZE:
        return ldc_scalar_of((uint64_t)widen(a, (uint8_t)instruction->immediate, is_signed));
    case LDC_BODY_INDEX:
        return ldc_scalar_of(a->bits +
                             (uint64_t)ldc_bits_signed(b->bits, width) * instruction->immediate);
    case LDC_BODY_FACTOR_24:
        return with_range(left, 24, is_signed);
    case LDC_BODY_SUBSCRIPT:
        return (LdcScalar){a->bits, .kind = LDC_SCALAR_KNOWN,
                           .marks = a->bits < instruction->immediate ? 0 : LDC_MARK_OVERFLOWED};
    case LDC_BODY_CONVERT:
        return convert_integer(instruction, a);
    case LDC_BODY_FUNCTION:
        return call_function(instruction, left, right);
    default:
        return unknown;
    }
}

// The region that the result points into. Sets `*is_computable` unless the result depends on where
// a region lies.
static uint16_t region_of(const LdcBodyInstruction *instruction, const LdcScalar *a,
                          const LdcScalar *b, bool *is_computable)
{
    LdcBodyOpcode opcode = instruction->opcode;
    bool is_one = !a->region != !b->region, is_pair = a->region == b->region;
    bool moves = (opcode == LDC_BODY_ADD && is_one) ||
                 ((opcode == LDC_BODY_INDEX || opcode == LDC_BODY_SUBTRACT) && !b->region) ||
                 (opcode == LDC_BODY_RESIZE && instruction->width >= 32);
    const LdcScalar *other = a->region ? b : a;
    bool tests_null = is_one && ldc_scalar_is_exact(other) && other->bits == 0 &&
                      (instruction->immediate == LDC_BODY_EQUAL ||
                       instruction->immediate == (LDC_BODY_LESS | LDC_BODY_GREATER));
    *is_computable = !(instruction->flags & LDC_BODY_FLOAT) &&
                     (moves || (opcode == LDC_BODY_SUBTRACT && is_pair) ||
                      (opcode == LDC_BODY_COMPARE && (is_pair || tests_null)));
    return moves && *is_computable ? a->region | b->region : 0;
}

static bool is_number(const LdcScalar *scalar, uint64_t bits)
{
    return scalar->kind == LDC_SCALAR_KNOWN && !scalar->region && scalar->bits == bits;
}

// Whether this operand alone decides the result.
static bool absorbs(const LdcBodyInstruction *instruction, const LdcScalar *operand)
{
    return instruction->opcode == LDC_BODY_OR
               ? is_number(operand, ldc_bits_mask(instruction->width))
               : (instruction->opcode == LDC_BODY_AND ||
                  instruction->opcode == LDC_BODY_MULTIPLY) &&
                     is_number(operand, 0);
}

static bool is_neutral_truth(const LdcBodyInstruction *instruction, const LdcScalar *operand)
{
    return instruction->width == 1 && is_number(operand, instruction->opcode == LDC_BODY_AND);
}

// A mask may clear just the bits that are unset, and makes a hash of what has overflowed.
static void pass_marks(const LdcBodyInstruction *instruction, const LdcScalar *a,
                       const LdcScalar *b, const LdcScalar *c, LdcScalar *result)
{
    LdcBodyOpcode opcode = instruction->opcode;
    unsigned marks = (a->marks | b->marks | c->marks) & ~(unsigned)LDC_MARK_ROUNDED;
    bool masks = opcode == LDC_BODY_AND || opcode == LDC_BODY_OR;
    if (instruction->flags & LDC_BODY_SPECULATIVE ||
        (masks && !(a->marks & b->marks & LDC_MARK_UNSET) && !is_neutral_truth(instruction, a) &&
         !is_neutral_truth(instruction, b)) ||
        (opcode == LDC_BODY_MULTIPLY && (absorbs(instruction, a) || absorbs(instruction, b))))
        marks &= ~(unsigned)UNSET_MARKS;
    if (masks || opcode == LDC_BODY_XOR || opcode == LDC_BODY_REMAINDER ||
        opcode == LDC_BODY_SHIFT_RIGHT || opcode == LDC_BODY_COMPARE ||
        opcode == LDC_BODY_FUNCTION || (opcode == LDC_BODY_RESIZE && instruction->width < 32))
        marks &= ~(unsigned)LDC_MARK_OVERFLOWED;
    // Shifts and resizes also take the pieces of a copied struct apart.
    if (marks & LDC_MARK_UNSET && opcode != LDC_BODY_RESIZE && opcode != LDC_BODY_SHIFT_LEFT &&
        opcode != LDC_BODY_SHIFT_RIGHT && opcode != LDC_BODY_OR)
        marks |= LDC_MARK_COMPUTED;
    unsigned traced = marks & LDC_MARK_UNSET ? LDC_MARK_UNSET : marks & LDC_MARK_OVERFLOWED;
    result->origin = a->marks & traced   ? a->origin
                     : b->marks & traced ? b->origin
                     : traced            ? c->origin
                                         : 0;
    result->marks |= (uint8_t)marks;
}

static LdcScalar hash_of(const LdcBodyInstruction *instruction, const LdcScalar *const operands[3],
                         unsigned count)
{
    uint64_t hash = ldc_bits_hash(ldc_bits_hash(instruction->opcode, instruction->immediate),
                                  (uint64_t)instruction->width << 16 |
                                      (instruction->flags & (LDC_BODY_SIGNED | LDC_BODY_FLOAT)));
    bool is_symbolic = false;
    for (unsigned i = 0; i < count; i++) {
        if (!operands[i]->kind || operands[i]->marks & LDC_MARK_ROUNDED)
            return unknown;
        is_symbolic |= operands[i]->kind == LDC_SCALAR_SYMBOLIC;
        hash = ldc_bits_hash(ldc_bits_hash(hash, operands[i]->bits), operands[i]->region);
    }
    return is_symbolic ? (LdcScalar){.bits = hash, .kind = LDC_SCALAR_SYMBOLIC} : unknown;
}

// Where the condition is not known, either side may be the one that is never used.
static LdcScalar choose(const LdcBodyInstruction *instruction, const LdcScalar *a,
                        const LdcScalar *b, const LdcScalar *c)
{
    LdcScalar result;
    if (a->kind == LDC_SCALAR_KNOWN) {
        result = a->bits ? *b : *c;
    } else {
        bool are_equal = b->kind && c->kind && !ldc_scalars_differ(b, c);
        result = are_equal ? *b : hash_of(instruction, (const LdcScalar *[]){a, b, c}, 3);
        result.region = b->region == c->region ? b->region : 0;
        result.marks &= LDC_MARK_ROUNDED;
        result.marks |= (b->marks | c->marks) & LDC_MARK_SIGNAL;
        if (a->marks & LDC_MARK_UNSET && !are_equal && !((b->marks | c->marks) & LDC_MARK_UNSET)) {
            result.marks |= UNSET_MARKS;
            result.origin = a->origin;
        }
    }
    result.marks |= a->marks & LDC_MARK_SIGNAL;
    return result;
}

static unsigned count_operands(const LdcBodyInstruction *instruction)
{
    LdcBodyOpcode opcode = instruction->opcode;
    if (opcode == LDC_BODY_MIX)
        return 3;
    return opcode == LDC_BODY_RESIZE || (opcode >= LDC_BODY_FACTOR_24 && opcode <= LDC_BODY_CONVERT)
               ? 1
               : 2;
}

LdcScalar ldc_scalar_compute(const LdcBodyInstruction *instruction, const LdcScalar *a,
                             const LdcScalar *b, const LdcScalar *c)
{
    LdcBodyOpcode opcode = instruction->opcode;
    if (opcode == LDC_BODY_SELECT)
        return choose(instruction, a, b, c);
    if (opcode == LDC_BODY_ALL_UNSET)
        return b->marks & LDC_MARK_UNSET ? *a : unknown;

    unsigned count = count_operands(instruction);
    bool is_computable = true;
    uint16_t region = a->region | b->region ? region_of(instruction, a, b, &is_computable) : 0;
    bool is_float = instruction->flags & LDC_BODY_FLOAT ||
                    (opcode == LDC_BODY_CONVERT && instruction->immediate & LDC_BODY_FROM_FLOAT);
    LdcScalar result;
    if (!is_computable)
        result = unknown;
    else if (a->kind != LDC_SCALAR_KNOWN || count > 2 || (count > 1 && b->kind != LDC_SCALAR_KNOWN))
        result = !is_float && (absorbs(instruction, a) || absorbs(instruction, b))
                     ? ldc_scalar_of(opcode == LDC_BODY_OR ? UINT64_MAX : 0)
                     : hash_of(instruction, (const LdcScalar *[]){a, b, c}, count);
    else if (is_float)
        result = ldc_scalar_compute_float(instruction, a, b);
    else
        result =
            (a->marks | b->marks) & LDC_MARK_ROUNDED ? unknown : compute_integer(instruction, a, b);
    if (result.kind == LDC_SCALAR_KNOWN && opcode != LDC_BODY_INDEX)
        result.bits &= ldc_bits_mask(instruction->width);
    result.region = region;
    if (a->marks | b->marks | c->marks)
        pass_marks(instruction, a, b, c, &result);
    return result;
}
