// Keeps each value as its JSON text.
#include "analyzer/views/html/table.h"

#include "analyzer/views/html/page.h"

#include <string.h>

void ldc_table_init(LdcTable *table)
{
    *table = (LdcTable){g_hash_table_new(g_str_hash, g_str_equal),
                        g_ptr_array_new_with_free_func(g_free), 0};
}

void ldc_table_clear(LdcTable *table)
{
    g_hash_table_unref(table->indices);
    g_ptr_array_unref(table->texts);
}

guint ldc_table_add(LdcTable *table, json_object *value)
{
    const char *text = ldc_page_json(value);
    void *index;
    if (!g_hash_table_lookup_extended(table->indices, text, NULL, &index)) {
        char *copy = g_strdup(text);
        index = GUINT_TO_POINTER(table->texts->len);
        g_ptr_array_add(table->texts, copy);
        g_hash_table_insert(table->indices, copy, index);
        table->bytes += strlen(copy);
    }
    json_object_put(value);
    return GPOINTER_TO_UINT(index);
}

void ldc_table_write(const LdcTable *table, FILE *stream, const char *name)
{
    fprintf(stream, ",\n\"%s\":[", name);
    for (guint i = 0; i < table->texts->len; i++) {
        fputs(i ? ",\n" : "", stream);
        ldc_page_write(stream, table->texts->pdata[i]);
    }
    fputc(']', stream);
}
