// Reads the operands of an operator's record.
#pragma once

#include "analyzer/intake/records.h"
#include "analyzer/model/ranges.h"
#include "analyzer/values/types.h"
#include "tracepoints/operators.h"

typedef struct {
    struct trace_operand header;
    const uint64_t *words; // a scalar's bits; or a tensor's address, sizes and any strides
    // Of a tensor.
    LdcRegion region; // by address
    bool is_exact;    // the region has no byte but the tensor's
    uint64_t size;    // of its elements together
} LdcTensor;

// Takes the next one off `rest`. Returns false at the end, and where the words make no sense.
bool ldc_tensor_read(LdcWords *rest, LdcTensor *tensor);

// Its name is the dtype's, such as "bf16".
const LdcType *ldc_tensor_type(const LdcTensor *tensor);
