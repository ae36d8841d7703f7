// A choice of launches: a comma-separated list of `name`, `name:N` or `name:N-M`.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct LdcFilter LdcFilter;

LdcFilter *ldc_filter_parse(const char *text, GError **error);
void ldc_filter_free(LdcFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcFilter, ldc_filter_free)

// A `name` matches each kernel whose name holds it, and `*` or no name matches all.
bool ldc_filter_matches(const LdcFilter *filter, const char *kernel, uint64_t number);
