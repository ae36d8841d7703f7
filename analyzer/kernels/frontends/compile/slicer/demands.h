// Demanded bytes: which bytes of its operands an instruction needs, to compute given bytes of its
// result.
#pragma once

#include "analyzer/kernels/frontends/compile/slicer/ir.h"

// One bit for each byte of a value. A value that is larger, or an aggregate, is taken as a whole.
__extension__ typedef unsigned __int128 LdcBytes;
enum { LDC_MOST_BYTES = 128 };

static inline LdcBytes ldc_bytes_run(unsigned first, unsigned count)
{
    return count ? ~(LdcBytes)0 >> (LDC_MOST_BYTES - count) << first : 0;
}

LdcBytes ldc_bytes_all(LLVMValueRef value);

// 0 for a value that is taken as a whole.
unsigned ldc_bytes_per_lane(LLVMValueRef value);

// A condition on one lane of an integer: its bits in `mask` equal `expected`, or with `is_negated`
// do not. With `is_of_offset`, `value` is a load or store, and the integer is its offset. A
// condition with no value always holds.
typedef struct {
    LLVMValueRef value;
    uint64_t mask, expected;
    unsigned lane;
    bool is_negated, is_of_offset;
} LdcCondition;

// The bytes are surely needed where the condition holds. If it is NULL they only may be.
typedef void LdcDemandVisitor(void *data, LdcBytes bytes, const LdcCondition *condition);

// Whether the instruction needs its operands only if its result is used. False for a store or a
// branch, for example.
bool ldc_demands_pass_through(LLVMValueRef instruction);

// Tells `visit` what the `wanted` bytes of such an instruction need of one operand.
void ldc_demands_follow(LLVMValueRef user, unsigned index, LdcBytes wanted, LdcDemandVisitor *visit,
                        void *data);
