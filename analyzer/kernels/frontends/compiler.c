// Runs the helper executable, and holds the cache of each front end.
#include "analyzer/kernels/frontends/compiler.h"

#include "analyzer/kernels/frontends/subprocess.h"
#include "analyzer/kernels/limits.h"

#include <unistd.h>

struct LdcCompiler {
    char *helper;
    GHashTable *caches; // by LdcCacheKind
};

LdcCompiler *ldc_compiler_new(const char *directory)
{
    LdcCompiler *compiler = g_new(LdcCompiler, 1);
    compiler->helper = g_build_filename(directory, "ldchecker-compile", NULL);
    compiler->caches = g_hash_table_new(NULL, NULL);
    return compiler;
}

static void free_cache(void *kind, void *cache, void *data)
{
    (void)data;
    ((const LdcCacheKind *)kind)->free(cache);
}

void ldc_compiler_free(LdcCompiler *compiler)
{
    if (!compiler)
        return;
    g_hash_table_foreach(compiler->caches, free_cache, NULL);
    g_hash_table_unref(compiler->caches);
    g_free(compiler->helper);
    g_free(compiler);
}

void *ldc_compiler_cache(LdcCompiler *compiler, const LdcCacheKind *kind)
{
    void *cache = g_hash_table_lookup(compiler->caches, kind);
    if (!cache) {
        cache = kind->make();
        g_hash_table_insert(compiler->caches, (void *)kind, cache);
    }
    return cache;
}

bool ldc_compiler_has_helper(const LdcCompiler *compiler, GError **error)
{
    if (g_file_test(compiler->helper, G_FILE_TEST_EXISTS))
        return true;
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                "'%s' is missing; check the trace with a whole ldchecker", compiler->helper);
    return false;
}

json_object *ldc_compiler_ask(LdcCompiler *compiler, char *language, char *tool,
                              const char *request, size_t length, GError **error)
{
    if (!ldc_compiler_has_helper(compiler, error))
        return NULL;
    LdcSubprocessOptions options = {.input = ldc_memory_file_new(request, length, error),
                                    .output_limit = LDC_LIMIT_REPLY_BYTES};
    if (options.input < 0)
        return NULL;
    g_auto(LdcSubprocessResult) result = {0};
    bool ran = ldc_subprocess_run((char *[]){compiler->helper, language, tool, NULL}, &options,
                                  &result, error);
    close(options.input);
    if (!ran)
        return NULL;

    const char *failure = ldc_subprocess_failure(&result);
    const char *output = g_bytes_get_data(result.output, NULL);
    json_object *reply = failure || !output ? NULL : json_tokener_parse(output);
    if (!reply) {
        const char *messages = g_bytes_get_data(result.messages, NULL);
        int shown = messages ? (int)MIN(strcspn(messages, "\n"), 200) : 0;
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "ldchecker-compile %s%s%.*s",
                    failure ? failure : "gave no valid answer", shown ? ": " : "", shown,
                    shown ? messages : "");
    }
    return reply;
}
