// Looks up the type of an image's channels, and of an argument.
#include "analyzer/model/elements.h"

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
