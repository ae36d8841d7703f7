// The operations and columns of a slice: what the helper writes, and the analyzer evaluates.
//
// Every value is a scalar of 1 to 64 bits. A vector is one value for each lane, a pointer is its
// offset, and a float is a 64-bit key that sorts as the number does.
#pragma once

#include <stdint.h>
#include <string.h>

typedef enum {
    LDC_OP_CONSTANT,
    LDC_OP_ARGUMENT, // immediate: parameter + LDC_ARGUMENT_OFFSET_UNIT * byte offset
    LDC_OP_IS_NULL,  // immediate: parameter
    LDC_OP_DIMENSIONS,
    LDC_OP_GLOBAL_SIZE, // immediate: the dimension, from here to LDC_OP_GROUP_ID
    LDC_OP_GLOBAL_OFFSET,
    LDC_OP_ENQUEUED_LOCAL_SIZE,
    LDC_OP_GROUP_COUNT,

    // From here on, an operation without operands may differ between work-items.
    LDC_OP_LOCAL_SIZE,
    LDC_OP_GLOBAL_ID,
    LDC_OP_LOCAL_ID,
    LDC_OP_GROUP_ID,
    LDC_OP_DATA,   // read from a buffer or image
    LDC_OP_OPAQUE, // not followed
    LDC_OP_PHI,    // immediate: its block

    LDC_OP_ADD,
    LDC_OP_SUBTRACT,
    LDC_OP_MULTIPLY,
    LDC_OP_SIGNED_DIVIDE,
    LDC_OP_UNSIGNED_DIVIDE,
    LDC_OP_SIGNED_REMAINDER,
    LDC_OP_UNSIGNED_REMAINDER,
    LDC_OP_AND,
    LDC_OP_OR,
    LDC_OP_XOR,
    LDC_OP_SHIFT_LEFT,
    LDC_OP_SIGNED_SHIFT_RIGHT,
    LDC_OP_UNSIGNED_SHIFT_RIGHT,
    LDC_OP_SIGNED_MINIMUM,
    LDC_OP_UNSIGNED_MINIMUM,
    LDC_OP_SIGNED_MAXIMUM,
    LDC_OP_UNSIGNED_MAXIMUM,
    LDC_OP_ABSOLUTE,
    LDC_OP_TRUNCATE,
    LDC_OP_SIGN_EXTEND,
    LDC_OP_ZERO_EXTEND,
    LDC_OP_FIT_24_BITS,    // unknown unless it fits; immediate: whether signed
    LDC_OP_SIGNED_COMPARE, // immediate: LdcRelation
    LDC_OP_UNSIGNED_COMPARE,
    LDC_OP_FLOAT_COMPARE,
    LDC_OP_SELECT,     // operands: if true, if false, condition
    LDC_OP_UNMODELLED, // some function of its operands

    LDC_OP_FLOAT_FROM_BITS, // immediate: the result's precision in bits, from here to FLOOR
    LDC_OP_FLOAT_FROM_SIGNED,
    LDC_OP_FLOAT_FROM_UNSIGNED,
    LDC_OP_FLOAT_ADD,
    LDC_OP_FLOAT_MULTIPLY,
    LDC_OP_FLOAT_DIVIDE,
    LDC_OP_FLOAT_MINIMUM,
    LDC_OP_FLOAT_NARROW,
    LDC_OP_FLOAT_FLOOR,
    LDC_OP_FLOAT_TO_INTEGER, // immediate: whether signed

    // The helper never writes these. The emitter adds them where a branch tells more about a value,
    // and each gives a narrower range for its first operand.
    LDC_OP_ASSUME_SIGNED, // that it stands in the immediate's relation to the second
    LDC_OP_ASSUME_UNSIGNED,
    LDC_OP_ASSUME_FLOAT,
    LDC_OP_ASSUME_EQUAL,     // to the second
    LDC_OP_ASSUME_TRUNCATED, // that its low bits are the second
    LDC_OP_ASSUME_PRODUCT,   // that the second is its product with the third
    LDC_OP_COUNT,
} LdcOperation;

enum { LDC_ARGUMENT_OFFSET_UNIT = 1 << 16 };

// A comparison is the set of outcomes for which it is true.
typedef enum {
    LDC_EQUAL = 1,
    LDC_GREATER = 2,
    LDC_LESS = 4,
    LDC_UNORDERED = 8,
} LdcRelation;

typedef enum {
    LDC_ACCESS_IMAGE = 1,     // has no offset
    LDC_ACCESS_COPY = 2,      // of a whole struct, so it may include padding
    LDC_ACCESS_DISCARDED = 4, // a read whose value goes unused, such as that of some exchanges
    LDC_ACCESS_ATOMIC = 8,    // or volatile in PTX, whose memory model treats the two alike
    LDC_ACCESS_EARLY = 16,    // a read in PTX that the source may make only under a condition
    // A row with either of the next two flags is no access. Such detail rows are evaluated only
    // where the accesses alone leave a question open.
    LDC_ACCESS_STEP = 32,        // a condition on the way from a read to a use of its value
    LDC_ACCESS_OF_CONSTANT = 64, // repeats a store, but only where its value may be a constant NaN
    LDC_ACCESS_DETAILS = LDC_ACCESS_STEP | LDC_ACCESS_OF_CONSTANT,
    // A step that still counts after a later iteration has repeated its read.
    LDC_ACCESS_CARRIED = 128,
    // program.c adds these where the work-item always accesses the same bytes in the other
    // direction first.
    LDC_ACCESS_WRITE_AFTER_READ = 256,
    LDC_ACCESS_READ_AFTER_WRITE = 512,
} LdcAccessFlags;

// In the helper's reply a slice is four flat lists of integers, with these columns. A missing node
// or block is -1.
enum { LDC_NODE_COLUMNS = 6 };  // operation, width, immediate, three earlier nodes
enum { LDC_BLOCK_COLUMNS = 3 }; // condition, next block (if true), next block if false
enum { LDC_INPUT_COLUMNS = 3 }; // phi, the block that control comes from, value
enum {
    LDC_COLUMN_BLOCK,
    LDC_COLUMN_PARAMETER,
    LDC_COLUMN_DIRECTION,
    LDC_COLUMN_FLAGS,
    LDC_COLUMN_GUARD,
    LDC_COLUMN_OFFSET,
    LDC_COLUMN_SIZE,
    LDC_COLUMN_FILE,
    LDC_COLUMN_LINE,
    LDC_COLUMN_UNUSED_PARTS, // of a read: those whose value is never used
    // Those, and the parts that are not always used. Of a step: the parts that are not surely used
    // even after it.
    LDC_COLUMN_UNSURE_PARTS,
    LDC_COLUMN_TRAITS,   // of a store: LdcStoreTraits
    LDC_COLUMN_PREVIOUS, // of a step: the row of the read, or of the step before
    LDC_ACCESS_COLUMNS
};

// To record which bytes of a read are used, it is divided into at most this many equal parts. A set
// of parts is then a bit mask.
enum { LDC_PARTS = 16, LDC_ALL_PARTS = (1 << LDC_PARTS) - 1 };

static inline uint64_t ldc_part_size(uint64_t read_size)
{
    return (read_size - 1) / LDC_PARTS + 1;
}

static inline int64_t ldc_float_key(double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static inline double ldc_float_of_key(int64_t key)
{
    int64_t bits = key < 0 ? key ^ INT64_MAX : key;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static inline int64_t ldc_sign_extend(uint64_t bits, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    return (int64_t)((bits & (sign - 1)) - (bits & sign));
}
