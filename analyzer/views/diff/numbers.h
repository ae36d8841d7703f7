// Where the numbers lie in bytes of some type, kept as one mark for each byte.
#pragma once

#include "analyzer/values/types.h"

// 0 marks padding, an address, and each byte of a number but its first.
typedef uint8_t LdcMark;

enum {
    LDC_MARK_KIND_SHIFT = 4,
    // A byte that may or may not be part of a number. It is read as an unsigned one.
    LDC_MARK_UNSURE = LDC_TYPE_UNION << LDC_MARK_KIND_SHIFT | 1,
};

typedef struct {
    bool has_floats;
    bool has_holes; // bytes that are part of no number
} LdcMakeup;

// Whether bytes of the type have a known meaning. It may be NULL.
bool ldc_type_is_known(const LdcType *type);

// Marks the numbers that lie wholly in `size` bytes of an array of a known type. The bytes of a
// union beyond its smallest member get the mark `rest`.
void ldc_marks_fill(LdcMark *marks, size_t size, const LdcType *element, LdcMark rest);

LdcMakeup ldc_type_makeup(const LdcType *type);

// The type of the number at a mark that is not 0.
LdcType ldc_mark_type(LdcMark mark);
