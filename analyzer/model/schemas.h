// The operators of a framework, and what each does with its tensors.
#pragma once

#include "analyzer/model/process.h"
#include "tracepoints/operators.h"

typedef struct LdcSchema LdcSchema;

// The handler of `schema` records.
void ldc_schemas_take(LdcProcess *process, const LdcRecord *record);

// NULL where the trace does not have it.
const LdcSchema *ldc_schemas_find(const LdcProcess *process, uint64_t number);

// Both are interned.
const char *ldc_schema_name(const LdcSchema *schema);
const char *ldc_schema_parameter(const LdcSchema *schema, size_t index);

// Whether it is one of PyTorch's own, which keep to their schemas.
bool ldc_schema_is_trusted(const LdcSchema *schema);

// What a launch shows of one of its operator's tensors.
typedef struct {
    struct trace_operand operand;
    bool is_passed;          // its address is among the kernel's parameters
    bool is_first_output;    // of the operator's
    bool is_beside_unlisted; // the operator has a tensor that cannot be described
    bool is_multiplied_by_0; // a scalar `beta` or `alpha` of 0 applies to it
} LdcOperandUse;

// Sets the operand's shares, and whether it is filled and used.
void ldc_schema_apply(const LdcSchema *schema, const LdcOperandUse *use, LdcOperand *operand);
