// The operands of a framework's operator, as the words of an `operator` event. PyTorch's adapter,
// which is C++, includes this too.
#pragma once

#include <stdint.h>

// Each row has our name, PyTorch's, the kind of number, its bytes, and its format. The order is
// part of the trace format: add rows at the end.
#define TRACE_DTYPES(ROW)                                \
    ROW(opaque, Undefined, OPAQUE, 0, usual)             \
    ROW(bool, Bool, UNSIGNED, 1, usual)                  \
    ROW(u8, Byte, UNSIGNED, 1, usual)                    \
    ROW(u16, UInt16, UNSIGNED, 2, usual)                 \
    ROW(u32, UInt32, UNSIGNED, 4, usual)                 \
    ROW(u64, UInt64, UNSIGNED, 8, usual)                 \
    ROW(i8, Char, SIGNED, 1, usual)                      \
    ROW(i16, Short, SIGNED, 2, usual)                    \
    ROW(i32, Int, SIGNED, 4, usual)                      \
    ROW(i64, Long, SIGNED, 8, usual)                     \
    ROW(f16, Half, FLOAT, 2, half)                       \
    ROW(bf16, BFloat16, FLOAT, 2, bfloat16)              \
    ROW(f32, Float, FLOAT, 4, usual)                     \
    ROW(f64, Double, FLOAT, 8, usual)                    \
    ROW(f8e4m3fn, Float8_e4m3fn, FLOAT, 1, e4m3fn)       \
    ROW(f8e5m2, Float8_e5m2, FLOAT, 1, e5m2)             \
    ROW(f8e4m3fnuz, Float8_e4m3fnuz, FLOAT, 1, e4m3fnuz) \
    ROW(f8e5m2fnuz, Float8_e5m2fnuz, FLOAT, 1, e5m2fnuz) \
    ROW(c64, ComplexFloat, FLOAT, 4, usual)              \
    ROW(c128, ComplexDouble, FLOAT, 8, usual)

#define TRACE_DTYPE_NUMBER(name, ...) TRACE_DTYPE_##name,
enum { TRACE_DTYPES(TRACE_DTYPE_NUMBER) TRACE_DTYPE_COUNT };
#undef TRACE_DTYPE_NUMBER

// The `form` of an operand.
enum {
    TRACE_OPERAND_SCALAR = 1,   // a number that is passed by value
    TRACE_OPERAND_STRIDED = 2,  // its elements are not in rows without gaps
    TRACE_OPERAND_MUTABLE = 4,  // an argument that the operator may change
    TRACE_OPERAND_OUTPUT = 8,   // a result, or an `out` argument
    TRACE_OPERAND_IN_LIST = 16, // `item` counts
};

// An operand's first word. A scalar's bits follow it. A tensor's address does, then its sizes, and
// then any strides, which count elements.
struct trace_operand {
    uint16_t parameter, item;
    uint8_t dtype, element_size, rank, form;
};

enum { TRACE_MAX_RANK = 32, TRACE_MAX_OPERAND_WORDS = 1 << 16 };

static inline uint32_t trace_operand_words(struct trace_operand operand)
{
    return 2 + operand.rank * (operand.form & TRACE_OPERAND_STRIDED ? 2U : 1U);
}

// The `tags` of a schema.
enum { TRACE_SCHEMA_POINTWISE = 1, TRACE_SCHEMA_REDUCTION = 2 };

// The `traits` of an operator.
enum {
    TRACE_OPERATOR_CONTINUED = 1, // the thread's next `operator` event has more of its operands
    TRACE_OPERATOR_PARTIAL = 2,   // it has tensors that are not listed
    TRACE_OPERATOR_PROBED = 4,    // as a grid's `probed`, for its last launch
    TRACE_OPERATOR_BACKWARD = 8,  // autograd runs it
};

// In `sample` events and the like, this stands for an operand by its position.
#define TRACE_OPERAND_PLACE(index) ((uint32_t)(index) | UINT32_C(1) << 31)
