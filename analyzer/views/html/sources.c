// The texts of builds, each once, up to a limit.
#include "analyzer/views/html/sources.h"

#include "analyzer/views/html/table.h"

enum { MAX_BYTES = 16 << 20, MAX_REMEMBERED = 256 };

struct LdcSources {
    LdcTable table;
    GHashTable *indices; // by build, which it holds
};

LdcSources *ldc_sources_new(void)
{
    LdcSources *sources = g_new(LdcSources, 1);
    ldc_table_init(&sources->table);
    sources->indices = g_hash_table_new_full(NULL, NULL, ldc_build_unref, NULL);
    return sources;
}

void ldc_sources_free(LdcSources *sources)
{
    ldc_table_clear(&sources->table);
    g_hash_table_unref(sources->indices);
    g_free(sources);
}

static json_object *absence_to_json(const char *reason)
{
    json_object *object = json_object_new_object();
    ldc_json_add(object, "absent", ldc_json_string(reason));
    return object;
}

static json_object *build_to_json(const LdcBuild *build, size_t room)
{
    if (!build || ldc_build_origin(build) != LDC_ORIGIN_SOURCE || !ldc_build_is_whole(build))
        return absence_to_json("the trace does not hold it");
    const GArray *texts = ldc_build_texts(build);
    size_t bytes = 0;
    for (guint i = 0; i < texts->len; i++)
        bytes += g_array_index(texts, LdcText, i).contents->len;
    if (bytes > room)
        return absence_to_json("a report holds at most 16 MiB of sources");

    json_object *object = json_object_new_object(), *files = json_object_new_array();
    for (guint i = 0; i < texts->len; i++) {
        const LdcText *text = &g_array_index(texts, LdcText, i);
        if (text->role != LDC_TEXT_SOURCE && text->role != LDC_TEXT_HEADER)
            continue;
        json_object *file = json_object_new_object();
        ldc_json_add(file, "name",
                     ldc_json_string(text->role == LDC_TEXT_HEADER ? text->name : NULL));
        ldc_json_add(file, "text", ldc_json_string(text->contents->str));
        json_object_array_add(files, file);
    }
    ldc_json_add(object, "options", ldc_json_string(ldc_build_text(build, LDC_TEXT_OPTIONS)));
    ldc_json_add(object, "files", files);
    return object;
}

guint ldc_sources_add(LdcSources *sources, const LdcBuild *build)
{
    void *known;
    if (g_hash_table_lookup_extended(sources->indices, build, NULL, &known))
        return GPOINTER_TO_UINT(known);
    size_t room = MAX_BYTES - MIN(sources->table.bytes, MAX_BYTES);
    guint index = ldc_table_add(&sources->table, build_to_json(build, room));
    if (g_hash_table_size(sources->indices) >= MAX_REMEMBERED)
        g_hash_table_remove_all(sources->indices);
    g_hash_table_insert(sources->indices, ldc_build_ref((LdcBuild *)build),
                        GUINT_TO_POINTER(index));
    return index;
}

void ldc_sources_write(const LdcSources *sources, FILE *stream)
{
    ldc_table_write(&sources->table, stream, "sources");
}
