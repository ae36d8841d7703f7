// Floats of 8 and 16 bits. The analyzer and the shim's kernels both read them as floats of 32.
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define TRACE_ANYWHERE __host__ __device__
#else
#define TRACE_ANYWHERE
#endif

// The numbers are part of the trace format. A usual float is IEEE 754's of its size.
enum trace_float_format {
    TRACE_FLOAT_usual,
    TRACE_FLOAT_half,
    TRACE_FLOAT_bfloat16,
    TRACE_FLOAT_e4m3fn,
    TRACE_FLOAT_e5m2,
    TRACE_FLOAT_e4m3fnuz,
    TRACE_FLOAT_e5m2fnuz,
};

// In bytes. A digest's usual floats have four.
TRACE_ANYWHERE static inline unsigned trace_float_width(unsigned format)
{
    return format == TRACE_FLOAT_usual ? 4 : format <= TRACE_FLOAT_bfloat16 ? 2 : 1;
}

// The bits of the float with the same value. Formats whose names have "fn" lack infinities. Those
// with "uz" have their one NaN in place of the negative zero, and a bias that is one larger.
TRACE_ANYWHERE static inline uint32_t trace_float_widen(uint32_t bits, unsigned format)
{
    const uint32_t infinity = 0x7f800000, nan = 0x7fc00000;
    if (format == TRACE_FLOAT_usual || format == TRACE_FLOAT_bfloat16)
        return format == TRACE_FLOAT_usual ? bits : bits << 16;
    const int is_e4 = format == TRACE_FLOAT_e4m3fn || format == TRACE_FLOAT_e4m3fnuz,
              is_uz = format >= TRACE_FLOAT_e4m3fnuz;
    const unsigned digits = format == TRACE_FLOAT_half ? 10
                            : is_e4                    ? 3
                                                       : 2,
                   top = is_e4 ? 15 : 31, unit = 1U << digits;
    const uint32_t sign = bits >> (8 * trace_float_width(format) - 1) << 31;
    uint32_t exponent = bits >> digits & top, fraction = bits & (unit - 1);
    if (is_uz ? bits == 0x80 : exponent == top && (is_e4 ? fraction == unit - 1 : fraction != 0))
        return nan;
    if (!is_uz && !is_e4 && exponent == top)
        return sign | infinity;
    if (!exponent && !fraction)
        return sign;
    uint32_t wide = 127 - top / 2 - (unsigned)is_uz + (exponent ? exponent : 1);
    for (fraction |= exponent ? unit : 0; fraction < unit; fraction <<= 1)
        wide--;
    return sign | wide << 23 | (fraction - unit) << (23 - digits);
}
