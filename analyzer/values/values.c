// Numbers from bytes, which are little-endian as on all devices in use.
#include "analyzer/values/values.h"
#include "tracepoints/narrow_floats.h"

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

double ldc_float_decode(uint64_t bits, size_t size)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } value = {size == 2 ? trace_float_widen((uint16_t)bits, TRACE_FLOAT_half) : bits};
    return size == 2 || size == 4 ? value.single : value.twice;
}

unsigned ldc_float_format(const LdcType *type)
{
    if (ldc_type_has_elements(type))
        return ldc_float_format(type->element);
    return type->kind == LDC_TYPE_FLOAT && type->size == 2 && !type->format ? TRACE_FLOAT_half
                                                                            : type->format;
}

double ldc_value_float(const LdcType *type, const uint8_t *bytes)
{
    uint64_t bits = ldc_value_unsigned(type, bytes);
    return type->format
               ? ldc_float_decode(trace_float_widen((uint32_t)bits, type->format), sizeof(float))
               : ldc_float_decode(bits, type->size);
}

long double ldc_value_number(const LdcType *type, const uint8_t *bytes)
{
    if (type->kind == LDC_TYPE_FLOAT)
        return ldc_value_float(type, bytes);
    return type->kind == LDC_TYPE_SIGNED ? (long double)ldc_value_signed(type, bytes)
                                         : (long double)ldc_value_unsigned(type, bytes);
}
