// Has the helper compile a program in OpenCL C or SPIR-V, and remembers the answer.
#include "analyzer/kernels/frontends/compiler.h"
#include "analyzer/kernels/frontends/reply.h"
#include "analyzer/kernels/frontends/tools.h"
#include "analyzer/kernels/limits.h"

#include <gio/gio.h>

// Programs with no other reference are dropped from the cache each time it has grown by this many.
enum { KEPT_ANSWERS = 256 };

typedef struct {
    LdcCode *code;
    GError *error;
} Answer;

static void answer_free(void *data)
{
    Answer *answer = data;
    ldc_code_unref(answer->code);
    g_clear_error(&answer->error);
    g_free(answer);
}

typedef struct {
    GHashTable *answers; // by the digest of the request
    unsigned next_sweep;
} Programs;

static void *programs_new(void)
{
    Programs *programs = g_new(Programs, 1);
    programs->answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, answer_free);
    programs->next_sweep = KEPT_ANSWERS;
    return programs;
}

static void programs_free(void *data)
{
    Programs *programs = data;
    g_hash_table_unref(programs->answers);
    g_free(programs);
}

static const LdcCacheKind program_cache = {programs_new, programs_free};

static size_t length_of(const char *text)
{
    return text ? strlen(text) : 0;
}

static bool check_limits(const LdcUnit *units, size_t unit_count, GError **error)
{
    if (unit_count == 0 || unit_count > LDC_LIMIT_UNITS) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    "the program has %zu units of source, not 1 to %d", unit_count,
                    LDC_LIMIT_UNITS);
        return false;
    }
    size_t bytes = 0;
    for (const LdcUnit *unit = units; unit < units + unit_count; unit++) {
        if (unit->header_count > LDC_LIMIT_HEADERS) {
            g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                        "the program has more than %d headers", LDC_LIMIT_HEADERS);
            return false;
        }
        bytes += length_of(unit->source) + length_of(unit->options) + length_of(unit->directory) +
                 unit->spirv_size + length_of(unit->constants);
        for (size_t i = 0; i < unit->header_count; i++)
            bytes += length_of(unit->headers[i].path) + length_of(unit->headers[i].text);
    }
    if (bytes > LDC_LIMIT_SOURCE_BYTES) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    "the program's code is larger than %d MiB", LDC_LIMIT_SOURCE_BYTES >> 20);
        return false;
    }
    return true;
}

static json_object *request_new(const LdcUnit *units, size_t unit_count, const LdcTarget *target)
{
    json_object *request = json_object_new_object();
    ldc_json_set_string(request, "version", target->version);
    ldc_json_set_string(request, "extensions", target->extensions);
    ldc_json_set_size(request, "address_bits", target->address_bits);
    ldc_json_set_flag(request, "images", target->images);
    json_object *list = ldc_json_add_array(request, "units");
    for (const LdcUnit *unit = units; unit < units + unit_count; unit++) {
        json_object *entry = ldc_json_append_object(list);
        g_autofree char *spirv =
            unit->spirv ? g_base64_encode(unit->spirv, unit->spirv_size) : NULL;
        ldc_json_set_string(entry, "spirv", spirv);
        ldc_json_set_string(entry, "constants", unit->constants);
        ldc_json_set_string(entry, "source", unit->source);
        ldc_json_set_string(entry, "options", unit->options);
        ldc_json_set_string(entry, "directory", unit->directory);
        json_object *headers = ldc_json_add_array(entry, "headers");
        for (size_t i = 0; i < unit->header_count; i++) {
            json_object *header = ldc_json_append_object(headers);
            ldc_json_set_string(header, "path", unit->headers[i].path);
            ldc_json_set_string(header, "text", unit->headers[i].text);
        }
    }
    return request;
}

static json_object *ask_helper(LdcCompiler *compiler, bool is_spirv, const char *request,
                               size_t length, GError **error)
{
    if (!ldc_compiler_has_helper(compiler, error))
        return NULL;
    g_autofree char *tool = is_spirv ? ldc_find_translator() : ldc_find_clang();
    if (!tool) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                    "%s is not on the PATH; install it, and check the trace again",
                    is_spirv ? "llvm-spirv-" LDC_LLVM_VERSION : LDC_CLANG);
        return NULL;
    }
    return ldc_compiler_ask(compiler, is_spirv ? LDC_LANGUAGE_SPIRV : LDC_LANGUAGE_OPENCL_C, tool,
                            request, length, error);
}

static gboolean is_unused(void *key, void *value, void *data)
{
    (void)key, (void)data;
    const Answer *answer = value;
    return !answer->code || answer->code->references == 1;
}

static void remember(Programs *programs, char *digest, Answer *answer)
{
    if (g_hash_table_size(programs->answers) >= programs->next_sweep) {
        g_hash_table_foreach_remove(programs->answers, is_unused, NULL);
        programs->next_sweep = g_hash_table_size(programs->answers) + KEPT_ANSWERS;
    }
    g_hash_table_insert(programs->answers, digest, answer);
}

LdcCode *ldc_compiler_analyze(LdcCompiler *compiler, const LdcUnit *units, size_t unit_count,
                              const LdcTarget *target, GError **error)
{
    if (!check_limits(units, unit_count, error))
        return NULL;
    g_autoptr(json_object) request = request_new(units, unit_count, target);
    size_t length;
    const char *text = ldc_json_text(request, &length);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

    Programs *programs = ldc_compiler_cache(compiler, &program_cache);
    Answer *answer = g_hash_table_lookup(programs->answers, digest);
    if (!answer) {
        answer = g_new0(Answer, 1);
        g_autoptr(json_object) reply =
            ask_helper(compiler, units->spirv, text, length, &answer->error);
        if (reply)
            answer->code = ldc_code_new(reply, units, unit_count, &answer->error);
        remember(programs, g_steal_pointer(&digest), answer);
    }
    if (!answer->code) {
        g_propagate_error(error, g_error_copy(answer->error));
        return NULL;
    }
    answer->code->references++;
    return answer->code;
}
