// Sizes, flags and names as text.
#include "analyzer/model/text.h"
#include "analyzer/model/api.h"

#include <inttypes.h>
#include <string.h>

void ldc_append_size(GString *out, uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes && bytes % 1024 == 0 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    g_string_append_printf(out, "%" PRIu64 " %s", bytes,
                           bytes == 1 && !unit ? "byte" : units[unit]);
}

void ldc_append_memory_flags(GString *out, uint64_t flags)
{
    LDC_WORDING(ldc_api_of_memory(flags), append_memory_flags)(out, flags);
}

// "const float*", where the source says `global const real *`. Not escaped.
static void append_parameter_type(GString *out, const LdcParameter *parameter)
{
    static const char *const qualifiers[] = {"local ", "constant ", "const ", "volatile "};
    const LdcType *type = parameter->type;
    const char *rest = parameter->spelling;
    bool is_number = type->kind != LDC_TYPE_OPAQUE && type->kind <= LDC_TYPE_VECTOR;
    if (!is_number || parameter->kind > LDC_PARAMETER_LOCAL) {
        g_string_append(out, rest);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++) {
        if (g_str_has_prefix(rest, qualifiers[i])) {
            g_string_append(out, qualifiers[i]);
            rest += strlen(qualifiers[i]);
        }
    }
    g_string_append(out, type->name);
    if (parameter->kind != LDC_PARAMETER_VALUE)
        g_string_append_c(out, '*');
}

void ldc_append_status(GString *out, const LdcCall *call)
{
    const LdcApi *api = call->function->api;
    const char *name = api->name_status ? api->name_status(call->function, call->status) : NULL;
    if (name)
        g_string_append(out, name);
    else
        g_string_append_printf(out, "error %" PRId32, call->status);
}

static GString *scratch(void)
{
    static GString *strings[8];
    static size_t next;
    GString **string = &strings[next++ % G_N_ELEMENTS(strings)];
    if (!*string)
        *string = g_string_new(NULL);
    return g_string_truncate(*string, 0);
}

const char *ldc_size_text(uint64_t bytes)
{
    GString *text = scratch();
    ldc_append_size(text, bytes);
    return text->str;
}

const char *ldc_object_text(const void *object)
{
    GString *text = scratch();
    ldc_object_append_name(text, object);
    return text->str;
}

const char *ldc_storage_text(const LdcMemory *memory)
{
    GString *text = scratch();
    ldc_memory_append_storage_name(text, memory);
    if (memory->storage->variable)
        g_string_append_printf(text, " ('%s')", memory->storage->variable);
    return text->str;
}

const char *ldc_command_text(const LdcCommand *command)
{
    GString *text = scratch();
    ldc_command_append_name(text, command);
    return text->str;
}

const char *ldc_type_text(const LdcParameter *parameter)
{
    GString *text = scratch();
    append_parameter_type(text, parameter);
    return text->str;
}

const char *ldc_status_text(const LdcCall *call)
{
    GString *text = scratch();
    ldc_append_status(text, call);
    return text->str;
}

const char *ldc_item_text(const uint64_t item[3], unsigned dimensions)
{
    GString *text = scratch();
    for (unsigned i = 0; i < CLAMP(dimensions, 1, 3); i++)
        g_string_append_printf(text, "%s%" PRIu64, i ? "," : dimensions > 1 ? "(" : "", item[i]);
    return g_string_append(text, dimensions > 1 ? ")" : "")->str;
}

const char *ldc_range_text(LdcRange range)
{
    GString *text = scratch();
    if (range.end - range.begin == 1)
        g_string_printf(text, "byte %" PRIu64, range.begin);
    else
        g_string_printf(text, "bytes %" PRIu64 " to %" PRIu64, range.begin, range.end - 1);
    return text->str;
}

const char *ldc_parameter_text(const LdcParameter *parameters, size_t index)
{
    GString *text = scratch();
    if (parameters)
        g_string_printf(text, "'%s'", parameters[index].name);
    else
        g_string_printf(text, "#%zu", index);
    return text->str;
}

char *ldc_capture_explain_absence(const LdcCapture *capture)
{
    if (capture->state == LDC_CAPTURE_OVER_LIMIT)
        return g_strdup_printf("its %s would pass the --capture-limit of %s",
                               ldc_size_text(capture->bytes), ldc_size_text(capture->limit));
    if (capture->state == LDC_CAPTURE_UNCHAINED)
        return g_strdup(
            "no read could be put around it, as while a command waits for a user event");
    return NULL;
}

const char *ldc_capture_explain_gap(const LdcCommand *command, size_t index, LdcMoment moment)
{
    const LdcContents *contents = &command->launch.capture->arguments[index].contents[moment];
    if (ldc_contents_is_whole(contents))
        return NULL;
    if (contents->fault == LDC_CAPTURE_OFF_LIMITS)
        return "it is mapped for writing, shared with another interface, or a pipe";
    if (contents->fault == LDC_CAPTURE_REFUSED)
        return "memory ran out, or the driver refused the read";
    if (command->launch.arguments[index].is_released)
        return "it had been released";
    if (contents->size)
        return "the trace holds only a part of it";
    return ldc_command_is_finished(command) ? "the trace does not hold it"
                                            : "the launch was never seen to finish";
}
