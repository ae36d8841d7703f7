// The numbers within one element of a buffer or image.
#pragma once

#include "analyzer/values/types.h"

#include <glib.h>
#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

// A row of numbers of one type.
typedef struct {
    const char *name; // of a struct's field; else NULL
    LdcTypeKind kind; // signed, unsigned or float
    size_t offset, size, count;
} LdcElementRow;

typedef struct {
    size_t begin, end;
} LdcPadding;

typedef struct {
    size_t size;
    GArray *rows;    // of LdcElementRow
    GArray *padding; // of LdcPadding
} LdcElement;

// Reads `dtype`, `element_size` and `undefined` of a manifest's argument, which must outlive it.
bool ldc_element_read(LdcElement *element, json_object *argument, GError **error);

void ldc_element_clear(LdcElement *element);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcElement, ldc_element_clear)
