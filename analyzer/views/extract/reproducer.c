// Turns a manifest into the tables that reproducer.c.in works from.
#include "analyzer/views/extract/reproducer.h"

#include <inttypes.h>
#include <string.h>

#define MARK "/* The capture's tables go here. */\n"
#define COMMON_MARK "/* The common part goes here. */\n"

static const unsigned char template[] = {
#include "analyzer/views/extract/reproducer.c.in.h"
    0};

static void append_string(GString *code, const char *text)
{
    g_string_append_c(code, '"');
    for (; *text; text++) {
        // A question mark could begin a trigraph.
        if (g_ascii_isprint(*text) && !strchr("\"\\?", *text))
            g_string_append_c(code, *text);
        else
            g_string_append_printf(code, "\\%03o", (unsigned char)*text);
    }
    g_string_append_c(code, '"');
}

static void append_value(GString *code, json_object *value);

// A nested list is flattened.
static void append_items(GString *code, json_object *list)
{
    for (size_t i = 0; list && i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        if (json_object_is_type(item, json_type_array)) {
            append_items(code, item);
        } else {
            append_value(code, item);
            g_string_append(code, ", ");
        }
    }
}

// The members that the template's structs have too. A list ends with a 0.
static void append_members(GString *code, json_object *object)
{
    static const char *const known[] = {
        "kernel",       "number",     "global",  "local",         "offset",       "device",
        "name",         "missing",    "kind",    "size",          "in",           "out",
        "element_size", "undefined",  "storage", "origin",        "flags",        "image",
        "width",        "height",     "depth",   "channel_order", "channel_type", "sampler",
        "normalized",   "addressing", "filter",  "file",          "options",      "include",
        "symbol",       "shared",     "stray",   "sure",          "of",           "member",
        "constants",    NULL};
    json_object_object_foreach(object, name, value)
    {
        // An argument's type is a text for people, and an image's is a number.
        bool is_image_type = g_str_equal(name, "type") && json_object_is_type(value, json_type_int);
        if (!value || !(g_strv_contains(known, name) || is_image_type))
            continue;
        g_string_append_printf(code, ".%s = ", name);
        append_value(code, value);
        g_string_append(code, ", ");
    }
}

static void append_value(GString *code, json_object *value)
{
    if (json_object_is_type(value, json_type_string)) {
        append_string(code, json_object_get_string(value));
    } else if (json_object_is_type(value, json_type_object)) {
        g_string_append_c(code, '{');
        append_members(code, value);
        g_string_append_c(code, '}');
    } else if (json_object_is_type(value, json_type_array)) {
        json_object *first = json_object_array_get_idx(value, 0);
        if (first)
            g_string_append(code, json_object_is_type(first, json_type_string)
                                      ? "(const char *const[]){"
                                      : "(const size_t[]){");
        append_items(code, value);
        g_string_append(code, first ? "0}" : "NULL");
    } else {
        g_string_append_printf(code, "%" PRIu64 "u", json_object_get_uint64(value));
    }
}

static void append_table(GString *code, const char *declaration, json_object *rows)
{
    g_string_append_printf(code, "\nstatic const struct %s[] = {\n", declaration);
    for (size_t i = 0; rows && i < json_object_array_length(rows); i++) {
        g_string_append(code, "    ");
        append_value(code, json_object_array_get_idx(rows, i));
        g_string_append(code, ",\n");
    }
    g_string_append(code, "    {0},\n};\n");
}

void ldc_reproducer_write(LdcDraft *draft, json_object *manifest, const char *own)
{
    json_object *program = json_object_object_get(manifest, "program");
    const char *mark = strstr((const char *)template, MARK);
    const char *common_mark = strstr(own, COMMON_MARK);
    g_autoptr(GString) code = g_string_new_len(own, common_mark - own);
    g_string_append_len(code, (const char *)template, mark - (const char *)template);
    g_string_append(code, "static const struct launch launch = {\n    ");
    append_members(code, manifest);
    g_string_append_printf(code, "\n    .dimensions = %zu, .origin = ",
                           json_object_array_length(json_object_object_get(manifest, "global")));
    append_string(code,
                  program ? json_object_get_string(json_object_object_get(program, "origin")) : "");
    g_string_append(code, "};\n");
    append_table(code, "unit units", json_object_object_get(program, "units"));
    append_table(code, "argument arguments", json_object_object_get(manifest, "args"));
    g_string_append(code, mark + strlen(MARK));
    g_string_append(code, common_mark + strlen(COMMON_MARK));
    ldc_draft_append(draft, "replay.c", code->str, code->len);
}
