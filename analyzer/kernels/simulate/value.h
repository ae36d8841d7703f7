// What the simulator knows of a register or of some bytes, and the operations on that.
#pragma once

#include "analyzer/kernels/body.h"

typedef enum {
    LDC_SCALAR_UNKNOWN,
    LDC_SCALAR_KNOWN,
    // A function of buffer contents. `bits` is a hash of the expression, so two with the same hash
    // are equal, and two others may be.
    LDC_SCALAR_SYMBOLIC,
} LdcScalarKind;

// These pass from operands to results.
typedef enum {
    LDC_MARK_UNSET = 1,         // it comes from bytes that nothing has written
    LDC_MARK_COMPUTED = 2,      // and is not merely a copy of them
    LDC_MARK_OVERFLOWED = 4,    // it comes from arithmetic that left its range
    LDC_MARK_ROUNDED = 8,       // a float that a device may round otherwise
    LDC_MARK_SIGNAL = 16,       // it comes from an atomic, so another work-item may signal by it
    LDC_MARK_NULL_ARGUMENT = 32 // it comes from a NULL that the host has passed
} LdcScalarMarks;

// A pointer has a region, and its bits are this plus its offset. So it also fits into 32 bits, as
// PTX keeps shared addresses, and may lie before its region without wrapping around.
#define LDC_REGION_START (INT64_C(1) << 30)

typedef struct {
    uint64_t bits;
    uint32_t origin; // the event that made it unset or overflowed, or 0
    uint16_t region; // one more than its number; 0 for none
    uint8_t kind, marks;
} LdcScalar;

static inline uint64_t ldc_bits_mask(unsigned width)
{
    return UINT64_MAX >> (64 - width);
}

static inline int64_t ldc_bits_signed(uint64_t bits, unsigned width)
{
    return (int64_t)(bits << (64 - width)) >> (64 - width);
}

static inline uint64_t ldc_bits_hash(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

static inline LdcScalar ldc_scalar_of(uint64_t bits)
{
    return (LdcScalar){.bits = bits, .kind = LDC_SCALAR_KNOWN};
}

// Whether it is a number that is the same on every device.
static inline bool ldc_scalar_is_exact(const LdcScalar *scalar)
{
    return scalar->kind == LDC_SCALAR_KNOWN && !scalar->region &&
           !(scalar->marks & LDC_MARK_ROUNDED);
}

// Whether the two differ for some contents of the buffers. False where that is not known.
bool ldc_scalars_differ(const LdcScalar *left, const LdcScalar *right);

// The result of an instruction from LDC_BODY_ADD to LDC_BODY_ALL_UNSET. Where it is the first to
// overflow, it has that mark and no origin.
LdcScalar ldc_scalar_compute(const LdcBodyInstruction *instruction, const LdcScalar *a,
                             const LdcScalar *b, const LdcScalar *c);

// floats.c: the same for known operands, of which a or the result is a float. Its marks are only
// those that it adds. It is unknown where a device's rounding may decide.
LdcScalar ldc_scalar_compute_float(const LdcBodyInstruction *instruction, const LdcScalar *a,
                                   const LdcScalar *b);
bool ldc_floats_are_close(uint64_t left, uint64_t right, unsigned width);
