// Reads and writes JSON members. A reader checks the type, and takes NULL for an empty object.
#pragma once

#include <glib.h>
#include <json-c/json.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

static inline json_object *ldc_json_member(json_object *object, const char *key, json_type type)
{
    json_object *member = NULL;
    json_object_object_get_ex(object, key, &member);
    return json_object_is_type(member, type) ? member : NULL;
}

static inline const char *ldc_json_string(json_object *object, const char *key)
{
    return json_object_get_string(ldc_json_member(object, key, json_type_string));
}

static inline bool ldc_json_flag(json_object *object, const char *key)
{
    return json_object_get_boolean(ldc_json_member(object, key, json_type_boolean));
}

// Returns SIZE_MAX where the member is missing or negative.
static inline size_t ldc_json_size(json_object *object, const char *key)
{
    json_object *member = ldc_json_member(object, key, json_type_int);
    return member && json_object_get_int64(member) >= 0 ? (size_t)json_object_get_int64(member)
                                                        : SIZE_MAX;
}

static inline json_object *ldc_json_array(json_object *object, const char *key, size_t *length)
{
    json_object *member = ldc_json_member(object, key, json_type_array);
    *length = member ? json_object_array_length(member) : 0;
    return member;
}

static inline void ldc_json_set_string(json_object *object, const char *key, const char *value)
{
    if (value)
        json_object_object_add(object, key, json_object_new_string(value));
}

static inline void ldc_json_set_size(json_object *object, const char *key, size_t value)
{
    json_object_object_add(object, key, json_object_new_int64((int64_t)value));
}

static inline void ldc_json_set_flag(json_object *object, const char *key, bool value)
{
    json_object_object_add(object, key, json_object_new_boolean(value));
}

static inline json_object *ldc_json_add_array(json_object *object, const char *key)
{
    json_object *array = json_object_new_array();
    json_object_object_add(object, key, array);
    return array;
}

static inline json_object *ldc_json_append_object(json_object *array)
{
    json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

static inline const char *ldc_json_text(json_object *object, size_t *length)
{
    return json_object_to_json_string_length(
        object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, length);
}
