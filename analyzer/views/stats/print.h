// The other formats, which are made from the JSON so that all three agree.
#pragma once

#include "analyzer/views/output.h"

void ldc_stats_print_text(LdcOutput *output, json_object *stats);
void ldc_stats_print_csv(LdcOutput *output, json_object *stats);

// Returns a member of a row, or NULL for null. Rows of different tables name their count and their
// total time differently; this accepts either name.
json_object *ldc_stats_field(json_object *row, const char *name);

static inline json_object *ldc_stats_item(json_object *array, size_t index)
{
    return json_object_array_get_idx(array, index); // NULL past the end
}

static inline const char *ldc_stats_text(json_object *object, const char *name)
{
    return json_object_get_string(json_object_object_get(object, name));
}
