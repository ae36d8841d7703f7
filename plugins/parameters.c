// The table of parameters, and the check of each one's type.
#include "plugins/parameters.h"

#include <string.h>

#define MEMBER(name) offsetof(LdcSinkParameters, name)

static const struct {
    const char *name;
    bt_value_type type;
    size_t offset;
} known_parameters[] = {
    {"format", BT_VALUE_TYPE_STRING, MEMBER(view.format)},
    {"kernel", BT_VALUE_TYPE_STRING, MEMBER(view.kernel)},
    {"names-only", BT_VALUE_TYPE_BOOL, MEMBER(view.names_only)},
    {"full", BT_VALUE_TYPE_BOOL, MEMBER(view.full)},
    {"folder", BT_VALUE_TYPE_STRING, MEMBER(view.folder)},
    {"program-of", BT_VALUE_TYPE_STRING, MEMBER(view.program_of)},
    {"expectations", BT_VALUE_TYPE_STRING, MEMBER(view.expectations)},
    {"expectations-name", BT_VALUE_TYPE_STRING, MEMBER(view.expectations_name)},
    {"calls", BT_VALUE_TYPE_BOOL, MEMBER(view.calls)},
    {"buffer", BT_VALUE_TYPE_SIGNED_INTEGER, MEMBER(view.buffer)},
    {"last", BT_VALUE_TYPE_SIGNED_INTEGER, MEMBER(view.last)},
    {"notes", BT_VALUE_TYPE_BOOL, MEMBER(view.notes)},
    {"suppress", BT_VALUE_TYPE_STRING, MEMBER(view.suppress)},
    {"suppress-text", BT_VALUE_TYPE_STRING, MEMBER(view.suppress_text)},
    {"ending", BT_VALUE_TYPE_STRING, MEMBER(ending)},
    {"running", BT_VALUE_TYPE_BOOL, MEMBER(is_running)},
    {"fault", BT_VALUE_TYPE_STRING, MEMBER(fault)},
    {"recorded-rank", BT_VALUE_TYPE_STRING, MEMBER(recorded_rank)},
    {"processes", BT_VALUE_TYPE_SIGNED_INTEGER, MEMBER(processes)},
    {"unrecorded", BT_VALUE_TYPE_SIGNED_INTEGER, MEMBER(unrecorded)},
    {"coverage", BT_VALUE_TYPE_BOOL, MEMBER(view.coverage)},
    {"rank", BT_VALUE_TYPE_STRING, MEMBER(rank)},
    {"trace", BT_VALUE_TYPE_STRING, MEMBER(trace)},
    {"file", BT_VALUE_TYPE_STRING, MEMBER(file)},
    {"output", BT_VALUE_TYPE_STRING, MEMBER(output)},
};

typedef struct {
    LdcSinkParameters *parameters;
    const char *help;
    GError **error;
} Reading;

// Returns NULL, or what the value should have been.
static const char *store(void *member, bt_value_type type, const bt_value *value)
{
    if (type == BT_VALUE_TYPE_STRING) {
        if (!bt_value_is_string(value))
            return "text in double quotes";
        *(const char **)member = bt_value_string_get(value);
    } else if (type == BT_VALUE_TYPE_BOOL) {
        if (!bt_value_is_bool(value))
            return "yes or no";
        *(bool *)member = bt_value_bool_get(value);
    } else if (bt_value_is_unsigned_integer(value)) {
        *(LdcNumber *)member = (LdcNumber){true, bt_value_integer_unsigned_get(value)};
    } else if (bt_value_is_signed_integer(value) && bt_value_integer_signed_get(value) >= 0) {
        *(LdcNumber *)member = (LdcNumber){true, (uint64_t)bt_value_integer_signed_get(value)};
    } else {
        return "a whole number from 0 on";
    }
    return NULL;
}

static bool is_listed(const char *help, const char *name)
{
    g_autofree char *entry = g_strdup_printf("\n  %s=", name);
    return !help || strstr(help, entry);
}

static bt_value_map_foreach_entry_const_func_status
read_parameter(const char *name, const bt_value *value, void *data)
{
    Reading *reading = data;
    for (size_t i = 0; i < G_N_ELEMENTS(known_parameters); i++) {
        if (!g_str_equal(name, known_parameters[i].name) || !is_listed(reading->help, name))
            continue;
        const char *wanted = store((char *)reading->parameters + known_parameters[i].offset,
                                   known_parameters[i].type, value);
        if (!wanted)
            return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_OK;
        g_set_error(reading->error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "the parameter '%s' takes %s", name, wanted);
        return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_INTERRUPT;
    }
    g_set_error(reading->error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION,
                "the parameter '%s' is unknown to this sink", name);
    return BT_VALUE_MAP_FOREACH_ENTRY_CONST_FUNC_STATUS_INTERRUPT;
}

bool ldc_sink_parameters_read(LdcSinkParameters *parameters, const bt_value *map, const char *help,
                              GError **error)
{
    *parameters = (LdcSinkParameters){0};
    return !bt_value_map_foreach_entry_const(map, read_parameter,
                                             &(Reading){parameters, help, error});
}
