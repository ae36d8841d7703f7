// Prints bytes as the values of a type: as text, and as JSON.
#pragma once

#include "analyzer/values/types.h"

#include <glib.h>
#include <json.h>

typedef struct {
    const LdcType *type; // of one element; NULL, or an opaque type, prints raw words
    const uint8_t *bytes;
    size_t size;
    bool is_cut; // more follows that was not sampled
} LdcValues;

// "1, 2, 3, ...", "(1, 2), (3, 4)", "{low=1, high=3}". What is cut short ends in "...".
void ldc_append_values(GString *out, const LdcValues *values);

// An array of numbers, arrays and objects. NaN and infinities are strings, as are raw words.
json_object *ldc_values_to_json(const LdcValues *values);
