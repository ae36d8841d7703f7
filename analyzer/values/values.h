// Reads sampled bytes as the values of a type.
#pragma once

#include "analyzer/model/commands.h"

// The number in `type->size` bytes. The type is a float, signed or unsigned one, as the name says.
double ldc_value_float(const LdcType *type, const uint8_t *bytes);
int64_t ldc_value_signed(const LdcType *type, const uint8_t *bytes);
uint64_t ldc_value_unsigned(const LdcType *type, const uint8_t *bytes);

// The type of an image's channels as they are stored; NULL where they are packed.
const LdcType *ldc_image_channel_type(const LdcImage *image);

// The type of an argument's value, or of what its memory holds; NULL where unknown.
const LdcType *ldc_argument_element(const LdcLaunch *launch, size_t index);
