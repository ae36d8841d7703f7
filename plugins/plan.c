// Checks an event class against the schema once, and then reads its events by index.
#include "plugins/plan.h"

#include "analyzer/model/api.h"
#include "plugins/labels.h"
#include "tracepoints/format.h"

#include <inttypes.h>
#include <string.h>

#define PROVIDER "ldchecker:"

enum { MAX_FUNCTION_NUMBER = 1 << 16 };

static bool is_of_class(const bt_field_class *class, bt_field_class_type type)
{
    return class && bt_field_class_type_is(bt_field_class_get_type(class), type);
}

static bool has_type(const bt_field_class *class, LdcFieldType type)
{
    static const bt_field_class_type types[] = {
        [LDC_FIELD_UNSIGNED] = BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER,
        [LDC_FIELD_SIGNED] = BT_FIELD_CLASS_TYPE_SIGNED_INTEGER,
        [LDC_FIELD_TIME] = BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER,
        [LDC_FIELD_FUNCTION] = BT_FIELD_CLASS_TYPE_UNSIGNED_ENUMERATION,
        [LDC_FIELD_STRING] = BT_FIELD_CLASS_TYPE_STRING,
        [LDC_FIELD_WORDS] = BT_FIELD_CLASS_TYPE_ARRAY,
        [LDC_FIELD_WORD] = BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER,
    };
    return is_of_class(class, types[type]) &&
           (type != LDC_FIELD_WORDS ||
            has_type(bt_field_class_array_borrow_element_field_class_const(class),
                     LDC_FIELD_UNSIGNED));
}

static bool find_member(const bt_field_class *payload, const char *name, LdcFieldType type,
                        uint64_t *index)
{
    uint64_t count = is_of_class(payload, BT_FIELD_CLASS_TYPE_STRUCTURE)
                         ? bt_field_class_structure_get_member_count(payload)
                         : 0;
    for (*index = 0; *index < count; ++*index) {
        const bt_field_class_structure_member *member =
            bt_field_class_structure_borrow_member_by_index_const(payload, *index);
        if (g_str_equal(bt_field_class_structure_member_get_name(member), name))
            return has_type(bt_field_class_structure_member_borrow_field_class_const(member), type);
    }
    return false;
}

bool ldc_check_format_version(const bt_event *event, GError **error)
{
    const bt_field *payload = bt_event_borrow_payload_field_const(event);
    uint64_t index;
    if (!payload ||
        !find_member(bt_field_borrow_class_const(payload), "version", LDC_FIELD_UNSIGNED, &index))
        return true;
    uint64_t version = bt_field_integer_unsigned_get_value(
        bt_field_structure_borrow_member_field_by_index_const(payload, index));
    if (version <= TRACE_FORMAT_VERSION)
        return true;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                "the trace has format version %" PRIu64
                ", and this ldchecker reads up to %d; upgrade it",
                version, TRACE_FORMAT_VERSION);
    return false;
}

static bool fit_to_schema(LdcPlan *plan, const bt_event *event, const char *name, GError **error)
{
    // First, as a newer format may have changed any other field.
    if (g_str_equal(name, "process") && !ldc_check_format_version(event, error))
        return false;
    const bt_stream_class *stream = bt_event_class_borrow_stream_class_const(plan->class);
    if (!bt_stream_class_borrow_default_clock_class_const(stream)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "the trace is damaged: its events have no times");
        return false;
    }
    plan->schema = ldc_schema_find(name);
    const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(plan->class);
    for (size_t i = 0; plan->schema->fields[i].name; i++) {
        const LdcFieldSchema *field = &plan->schema->fields[i];
        if (field->type != LDC_FIELD_CONSTANT &&
            find_member(payload, field->name, field->type, &plan->indices[i]))
            continue;
        plan->indices[i] = LDC_NO_FIELD;
        plan->is_damaged |= field->type != LDC_FIELD_CONSTANT && !field->is_added;
    }
    return true;
}

LdcPlan *ldc_plan_new(const bt_event *event, GError **error)
{
    LdcPlan *plan = g_new(LdcPlan, 1);
    *plan = (LdcPlan){.class = bt_event_borrow_class_const(event), .functions = g_ptr_array_new()};
    bt_event_class_get_ref(plan->class);
    const char *name = bt_event_class_get_name(plan->class);
    if (name && g_str_has_prefix(name, PROVIDER) &&
        !fit_to_schema(plan, event, name + strlen(PROVIDER), error))
        g_clear_pointer(&plan, ldc_plan_free);
    return plan;
}

void ldc_plan_free(void *data)
{
    LdcPlan *plan = data;
    bt_event_class_put_ref(plan->class);
    g_ptr_array_unref(plan->functions);
    g_free(plan);
}

static bool read_function(LdcPlan *plan, const bt_field *field, const LdcFunction **function)
{
    uint64_t number = bt_field_integer_unsigned_get_value(field);
    *function = number < plan->functions->len ? plan->functions->pdata[number] : NULL;
    if (*function || number == TRACE_FUNCTION_none)
        return true;
    const char *label =
        number < MAX_FUNCTION_NUMBER ? ldc_function_label(plan->class, field) : NULL;
    if (!label || !(*function = ldc_find_function(label)))
        return false;
    if (number >= plan->functions->len)
        g_ptr_array_set_size(plan->functions, (int)number + 1);
    plan->functions->pdata[number] = (void *)*function;
    return true;
}

static LdcWords read_words(LdcRecord *record, const bt_field *field)
{
    uint64_t count = bt_field_array_get_length(field);
    uint64_t *items = ldc_record_allocate(record, count * sizeof *items);
    for (uint64_t i = 0; i < count; i++)
        items[i] = bt_field_integer_unsigned_get_value(
            bt_field_array_borrow_element_field_by_index_const(field, i));
    return (LdcWords){items, count};
}

static LdcWords read_word(LdcRecord *record, const bt_field *field)
{
    uint64_t *word = ldc_record_allocate(record, sizeof *word);
    *word = bt_field_integer_unsigned_get_value(field);
    return (LdcWords){word, 1};
}

static const char *read_string(LdcRecord *record, const bt_field *field)
{
    size_t length = bt_field_string_get_length(field);
    char *text = ldc_record_allocate(record, length + 1);
    if (length)
        memcpy(text, bt_field_string_get_value(field), length);
    text[length] = '\0';
    return text;
}

// Such a time lies before that of its event, or a little after where a device's clock is off.
static bool read_time(const LdcRecord *record, const bt_field *field, uint64_t clock, int64_t *time)
{
    uint64_t age = clock - bt_field_integer_unsigned_get_value(field);
    return age + LDC_LONGEST_NS < 2 * LDC_LONGEST_NS &&
           !__builtin_sub_overflow(record->time, (int64_t)age, time);
}

// Returns false for a value that the format does not have.
static bool read_field(LdcPlan *plan, const LdcFieldSchema *schema, const bt_field *field,
                       uint64_t clock, LdcRecord *record)
{
    void *member = (char *)record + schema->offset;
    // Most fields are of this type, and a jump by the table is hard to predict.
    if (G_LIKELY(schema->type == LDC_FIELD_UNSIGNED))
        return (*(uint64_t *)member = bt_field_integer_unsigned_get_value(field)) <= schema->limit;
    switch (schema->type) {
    case LDC_FIELD_SIGNED:
        *(int64_t *)member = bt_field_integer_signed_get_value(field);
        break;
    case LDC_FIELD_TIME:
        return read_time(record, field, clock, member);
    case LDC_FIELD_FUNCTION:
        return read_function(plan, field, member);
    case LDC_FIELD_STRING:
        *(const char **)member = read_string(record, field);
        break;
    case LDC_FIELD_WORD:
        *(LdcWords *)member = read_word(record, field);
        break;
    default:
        *(LdcWords *)member = read_words(record, field);
        break;
    }
    return true;
}

bool ldc_plan_read(LdcPlan *plan, const bt_event *event, uint64_t clock, LdcRecord *record)
{
    if (plan->is_damaged)
        return false;
    const bt_field *payload = bt_event_borrow_payload_field_const(event);
    for (size_t i = 0; plan->schema->fields[i].name; i++) {
        const LdcFieldSchema *schema = &plan->schema->fields[i];
        if (plan->indices[i] == LDC_NO_FIELD) {
            *(uint64_t *)((char *)record + schema->offset) = schema->is_added ? 0 : schema->limit;
            continue;
        }
        const bt_field *field =
            bt_field_structure_borrow_member_field_by_index_const(payload, plan->indices[i]);
        if (!read_field(plan, schema, field, clock, record))
            return false;
    }
    return true;
}
