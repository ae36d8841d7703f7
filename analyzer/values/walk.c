// Visits the elements and fields of a value. The depth of a type is limited where it is read.
#include "analyzer/values/walk.h"

static LdcValuePart child_of(const LdcValuePart *parent, size_t index)
{
    LdcValuePart child = {.offset = parent->offset, .index = index, .parent = parent};
    if (ldc_type_has_fields(parent->type)) {
        const LdcField *field = &parent->type->fields[index];
        child.type = field->type;
        child.offset += field->offset;
        child.name = field->name && *field->name ? field->name : NULL;
    } else {
        child.type = parent->type->element;
        child.offset += index * child.type->size;
    }
    return child;
}

bool ldc_walk_children(const LdcValuePart *parent, LdcEnterPart *enter, LdcLeavePart *leave,
                       void *data)
{
    size_t count = ldc_type_is_scalar(parent->type) ? 0 : parent->type->count;
    for (size_t i = 0; i < count; i++) {
        LdcValuePart child = child_of(parent, i);
        LdcWalkStep step = enter(&child, data);
        if (step == LDC_WALK_OUT)
            break;
        if (step == LDC_WALK_STOP ||
            (step == LDC_WALK_INTO && !ldc_walk_children(&child, enter, leave, data)))
            return false;
    }
    if (leave)
        leave(parent, data);
    return true;
}
