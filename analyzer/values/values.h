// Reads numbers from bytes.
#pragma once

#include "analyzer/values/types.h"

// The half, float or double, by `size`, that the low bits of `bits` encode.
double ldc_float_decode(uint64_t bits, size_t size);

// That of a float of 8 or 16 bits, or of a vector or array of them; else TRACE_FLOAT_usual.
unsigned ldc_float_format(const LdcType *type);

// The number in `type->size` bytes. The type is a float, signed or unsigned one, as the name says.
double ldc_value_float(const LdcType *type, const uint8_t *bytes);
int64_t ldc_value_signed(const LdcType *type, const uint8_t *bytes);
uint64_t ldc_value_unsigned(const LdcType *type, const uint8_t *bytes);

// The same for a type of any of the three kinds. A long double holds each of them exactly.
long double ldc_value_number(const LdcType *type, const uint8_t *bytes);
