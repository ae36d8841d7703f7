// Describes bytes as NumPy does.
#pragma once

#include "analyzer/model/objects.h"

#include <json.h>

// Each adds `dtype`, `shape`, `element_size` and any `undefined` to an argument of a manifest.
// `type` may be NULL.
void ldc_dtype_add_value(json_object *argument, const LdcType *type, uint64_t size);
void ldc_dtype_add_array(json_object *argument, const LdcType *type, uint64_t size);
void ldc_dtype_add_image(json_object *argument, const LdcImage *image);
