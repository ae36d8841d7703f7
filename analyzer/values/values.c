// Numbers from bytes, which are little-endian as on all devices in use.
#include "analyzer/values/values.h"

#include <glib.h>
#include <math.h>
#include <string.h>

uint64_t ldc_value_unsigned(const LdcType *type, const uint8_t *bytes)
{
    uint64_t value = 0;
    memcpy(&value, bytes, MIN(type->size, sizeof value));
    return value;
}

int64_t ldc_value_signed(const LdcType *type, const uint8_t *bytes)
{
    uint64_t sign = UINT64_C(1) << (8 * CLAMP(type->size, 1, 8) - 1);
    return (int64_t)((ldc_value_unsigned(type, bytes) ^ sign) - sign);
}

static double from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 0x1f);
    double fraction = (double)(bits & 0x3ff);
    double magnitude = exponent == 0   ? ldexp(fraction, -24)
                       : exponent < 31 ? ldexp(fraction + 1024, exponent - 25)
                       : fraction == 0 ? INFINITY
                                       : NAN;
    return bits & 0x8000 ? -magnitude : magnitude;
}

double ldc_float_decode(uint64_t bits, size_t size)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } value = {bits};
    return size == 2 ? from_half(bits) : size == 4 ? value.single : value.twice;
}

double ldc_value_float(const LdcType *type, const uint8_t *bytes)
{
    return ldc_float_decode(ldc_value_unsigned(type, bytes), type->size);
}

long double ldc_value_number(const LdcType *type, const uint8_t *bytes)
{
    if (type->kind == LDC_TYPE_FLOAT)
        return ldc_value_float(type, bytes);
    return type->kind == LDC_TYPE_SIGNED ? (long double)ldc_value_signed(type, bytes)
                                         : (long double)ldc_value_unsigned(type, bytes);
}
