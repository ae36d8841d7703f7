// Looks for a label in the field's own enumeration, which may have only some. All stand in the
// event class `call`, or for an interface with many functions in `ldchecker:NAME_functions`.
#include "plugins/labels.h"

#include <glib.h>

static const char *label_in(const bt_field_class *class, uint64_t number)
{
    bt_field_class_enumeration_mapping_label_array labels;
    uint64_t count = 0;
    if (bt_field_class_get_type(class) != BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION ||
        bt_field_class_enumeration_unsigned_get_mapping_labels_for_value(class, number, &labels,
                                                                         &count))
        return NULL;
    return count ? labels[0] : NULL;
}

static const char *declared_label(const bt_stream_class *stream, uint64_t number)
{
    for (uint64_t i = 0; i < bt_stream_class_get_event_class_count(stream); i++) {
        const bt_event_class *class = bt_stream_class_borrow_event_class_by_index_const(stream, i);
        const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(class);
        const char *name = bt_event_class_get_name(class);
        if (!name || !payload ||
            !(g_str_equal(name, "ldchecker:call") ||
              g_pattern_match_simple("ldchecker:*_functions", name)))
            continue;
        const bt_field_class_structure_member *member =
            bt_field_class_structure_borrow_member_by_name_const(payload, "function");
        const char *label =
            member
                ? label_in(bt_field_class_structure_member_borrow_field_class_const(member), number)
                : NULL;
        if (label)
            return label;
    }
    return NULL;
}

const char *ldc_function_label(const bt_event_class *class, const bt_field *field)
{
    uint64_t number = bt_field_integer_unsigned_get_value(field);
    const char *label = label_in(bt_field_borrow_class_const(field), number);
    return label ? label : declared_label(bt_event_class_borrow_stream_class_const(class), number);
}
