// Walks a value of some type depth first, in the order of its declaration: the value itself, then
// each element or field of it, and so on down to the scalars.
#pragma once

#include "analyzer/values/types.h"

// The value, or one element or field within it.
typedef struct LdcValuePart LdcValuePart;
struct LdcValuePart {
    const LdcType *type;
    size_t offset;              // from the start of the bytes, not from the parent
    const char *name;           // of a field; NULL for an element and for an anonymous field
    size_t index;               // among the parent's elements or fields
    const LdcValuePart *parent; // NULL for the value itself
    void *state;                // NULL, until the visitor sets it for the part's children
};

// Where the walk goes after a part.
typedef enum {
    LDC_WALK_INTO, // to the part's elements or fields, if it has any
    LDC_WALK_OVER, // to its next sibling
    LDC_WALK_OUT,  // out of its parent, past the remaining siblings
    LDC_WALK_STOP,
} LdcWalkStep;

typedef LdcWalkStep LdcEnterPart(LdcValuePart *part, void *data);
typedef void LdcLeavePart(const LdcValuePart *part, void *data);

// As ldc_walk(), for the elements or fields of `parent`.
bool ldc_walk_children(const LdcValuePart *parent, LdcEnterPart *enter, LdcLeavePart *leave,
                       void *data);

// Walks the value at `offset`. `leave`, which may be NULL, is called after the children of a part
// that was walked into. Returns false if the walk was stopped. Most values are scalars, for which
// inlining this leaves no indirect call.
static inline bool ldc_walk(const LdcType *type, size_t offset, LdcEnterPart *enter,
                            LdcLeavePart *leave, void *data)
{
    LdcValuePart value = {.type = type, .offset = offset};
    LdcWalkStep step = enter(&value, data);
    return step == LDC_WALK_INTO ? ldc_walk_children(&value, enter, leave, data)
                                 : step != LDC_WALK_STOP;
}
