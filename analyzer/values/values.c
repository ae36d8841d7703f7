// Numbers from bytes, which are little-endian as on all devices in use.
#include "analyzer/values/values.h"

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

double ldc_value_float(const LdcType *type, const uint8_t *bytes)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } value = {ldc_value_unsigned(type, bytes)};
    return type->size == 2 ? from_half(value.bits) : type->size == 4 ? value.single : value.twice;
}

const LdcType *ldc_image_channel_type(const LdcImage *image)
{
    enum { FIRST_CHANNEL_TYPE = 0x10d0 }; // CL_SNORM_INT8
#define SCALAR(type_kind, type_name, bytes)                                \
    {                                                                      \
        .kind = LDC_TYPE_##type_kind, .name = (type_name), .size = (bytes) \
    }
    static const LdcType types[] = {
        SCALAR(SIGNED, "char", 1),    SCALAR(SIGNED, "short", 2),    // CL_SNORM_INT8 and 16
        SCALAR(UNSIGNED, "uchar", 1), SCALAR(UNSIGNED, "ushort", 2), // CL_UNORM_INT8 and 16
        SCALAR(OPAQUE, NULL, 0),      SCALAR(OPAQUE, NULL, 0),       SCALAR(OPAQUE, NULL, 0),
        SCALAR(SIGNED, "char", 1),    SCALAR(SIGNED, "short", 2),    SCALAR(SIGNED, "int", 4),
        SCALAR(UNSIGNED, "uchar", 1), SCALAR(UNSIGNED, "ushort", 2), SCALAR(UNSIGNED, "uint", 4),
        SCALAR(FLOAT, "half", 2),     SCALAR(FLOAT, "float", 4),
    };
#undef SCALAR
    uint64_t index = image->channel_type - FIRST_CHANNEL_TYPE;
    return index < G_N_ELEMENTS(types) && types[index].name ? &types[index] : NULL;
}

const LdcType *ldc_argument_element(const LdcLaunch *launch, size_t index)
{
    const LdcMemory *memory = launch->arguments[index].memory;
    if (memory && memory->kind == LDC_MEMORY_IMAGE)
        return ldc_image_channel_type(&memory->image);
    return launch->parameters ? launch->parameters[index].type : NULL;
}
