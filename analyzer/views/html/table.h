// A table of distinct JSON values. The report refers to each by its index.
#pragma once

#include "analyzer/views/output.h"

typedef struct {
    GHashTable *indices; // by text
    GPtrArray *texts;
    size_t bytes;
} LdcTable;

void ldc_table_init(LdcTable *table);
void ldc_table_clear(LdcTable *table);

// Frees the value.
guint ldc_table_add(LdcTable *table, json_object *value);

// Writes `,"name":[...]`.
void ldc_table_write(const LdcTable *table, FILE *stream, const char *name);
