// The page around the report's data, which is one JSON object.
#pragma once

#include "analyzer/views/output.h"

// The data goes between these two.
void ldc_page_begin(FILE *stream);
void ldc_page_end(FILE *stream);

// Writes JSON so that no text in it can end or change the element that holds it.
void ldc_page_write(FILE *stream, const char *json);

// Writes `,"name":value`, and frees the value.
void ldc_page_write_member(FILE *stream, const char *name, json_object *value);

// Lasts as long as the value.
static inline const char *ldc_page_json(json_object *value)
{
    return json_object_to_json_string_ext(value,
                                          JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}
