// Has the translator turn SPIR-V's built-in instructions into the functions of OpenCL C 2.0.
#include "analyzer/kernels/frontends/compile/spirv/translator.h"

#include "analyzer/kernels/frontends/subprocess.h"
#include "analyzer/kernels/limits.h"

#include <stdint.h>
#include <unistd.h>

// From SPIR-V's specification.
enum { HEADER_WORDS = 5, OP_EXTENSION = 10, OP_EXT_INST_IMPORT = 11, OP_EXT_INST = 12 };

static GBytes *run(const char *translator, GBytes *module, const char *constants, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(module, &size);
    LdcSubprocessOptions options = {.input = ldc_memory_file_new(bytes, size, error),
                                    .output_limit = LDC_LIMIT_BITCODE_BYTES};
    if (options.input < 0)
        return NULL;
    g_autofree char *values = *constants ? g_strconcat("--spec-const=", constants, NULL) : NULL;
    char *arguments[] = {(char *)translator,
                         "-r",
                         "--spirv-target-env=CL2.0",
                         "/proc/self/fd/0",
                         "-o",
                         "-",
                         values,
                         NULL};
    g_auto(LdcSubprocessResult) result = {0};
    bool has_run = ldc_subprocess_run(arguments, &options, &result, error);
    close(options.input);
    const char *failure = has_run ? ldc_subprocess_failure(&result) : NULL;
    if (!failure)
        return g_steal_pointer(&result.output);
    const char *messages = g_bytes_get_data(result.messages, NULL);
    g_autofree char *line = g_utf8_make_valid(
        messages ? messages : "", messages ? (gssize)MIN(strcspn(messages, "\n"), 200) : 0);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED,
                "%s %s on its SPIR-V%s%s; a newer llvm-spirv on the PATH may read it",
                basename(translator), failure, *line ? ": " : "", line);
    return NULL;
}

static bool is_named(const uint32_t *words, size_t count, const char *prefix)
{
    return count * sizeof *words >= strlen(prefix) && memcmp(words, prefix, strlen(prefix)) == 0;
}

// The specification lets any consumer drop the instructions of a non-semantic set. Returns NULL for
// a module that has none.
static GBytes *drop_non_semantic(GBytes *module)
{
    size_t size;
    const uint32_t *words = g_bytes_get_data(module, &size);
    size_t count = size / sizeof *words;
    g_autoptr(GHashTable) sets = g_hash_table_new(NULL, NULL);
    g_autoptr(GByteArray) kept = g_byte_array_new();
    g_byte_array_append(kept, (const guint8 *)words,
                        (guint)MIN(size, HEADER_WORDS * sizeof *words));
    for (size_t at = HEADER_WORDS, length; at < count; at += length) {
        const uint32_t *instruction = words + at;
        unsigned opcode = instruction[0] & 0xffff;
        length = instruction[0] >> 16;
        if (!length || length > count - at)
            return NULL;
        if (opcode == OP_EXT_INST_IMPORT && length > 2 &&
            is_named(instruction + 2, length - 2, "NonSemantic."))
            g_hash_table_add(sets, GUINT_TO_POINTER(instruction[1]));
        else if (!(opcode == OP_EXTENSION &&
                   is_named(instruction + 1, length - 1, "SPV_KHR_non_semantic_info")) &&
                 !(opcode == OP_EXT_INST && length > 3 &&
                   g_hash_table_contains(sets, GUINT_TO_POINTER(instruction[3]))))
            g_byte_array_append(kept, (const guint8 *)instruction, (guint)(length * sizeof *words));
    }
    return g_hash_table_size(sets) ? g_byte_array_free_to_bytes(g_steal_pointer(&kept)) : NULL;
}

// SYCL's debug information is such a set, and an older translator refuses it. The kernels are then
// analyzed without names and lines.
GBytes *ldc_spirv_translate(const char *translator, GBytes *module, const char *constants,
                            GError **error)
{
    g_autoptr(GBytes) plain = drop_non_semantic(module);
    GBytes *bitcode = run(translator, module, constants, plain ? NULL : error);
    return bitcode || !plain ? bitcode : run(translator, plain, constants, error);
}
