// Builds an analyzed program from the helper's reply, and owns its memory.
#include "analyzer/kernels/code.h"

#include "analyzer/kernels/questions.h"

#include <gio/gio.h>

enum { SHOWN_LINE_BYTES = 400 };

void *ldc_code_allocate(LdcCode *code, size_t count, size_t size)
{
    void *memory = g_malloc0_n(MAX(count, 1), size);
    g_ptr_array_add(code->allocated, memory);
    return memory;
}

const char *ldc_code_keep_string(LdcCode *code, const char *text)
{
    char *copy = g_strdup(text);
    g_ptr_array_add(code->allocated, copy);
    return copy;
}

static void kernel_free(void *data)
{
    LdcKernelCode *kernel = data;
    ldc_questions_free(kernel->questions);
    g_free(kernel);
}

static void file_clear(void *data)
{
    LdcSourceFile *file = data;
    g_clear_pointer(&file->lines, g_hash_table_unref);
}

void ldc_code_unref(LdcCode *code)
{
    if (!code || --code->references > 0)
        return;
    g_hash_table_unref(code->kernels);
    g_array_unref(code->files);
    g_ptr_array_unref(code->allocated);
    g_free(code);
}

void ldc_code_add_file(LdcCode *code, const char *path, const char *text)
{
    LdcSourceFile file = {.path = ldc_code_keep_string(code, path),
                          .text = ldc_code_keep_string(code, text ? text : "")};
    g_array_append_val(code->files, file);
}

LdcCode *ldc_code_new_empty(void)
{
    LdcCode *code = g_new(LdcCode, 1);
    code->references = 1;
    code->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, kernel_free);
    code->allocated = g_ptr_array_new_with_free_func(g_free);
    code->files = g_array_new(false, false, sizeof(LdcSourceFile));
    g_array_set_clear_func(code->files, file_clear);
    return code;
}

LdcKernelCode *ldc_code_add_kernel(LdcCode *code, const char *name)
{
    LdcKernelCode *kernel = g_new0(LdcKernelCode, 1);
    kernel->code = code;
    g_hash_table_replace(code->kernels, g_strdup(name), kernel);
    return kernel;
}

static bool add_kernel(LdcCode *code, json_object *description)
{
    const char *name = ldc_json_string(description, "name");
    if (!name)
        return false;
    LdcKernelCode *kernel = ldc_code_add_kernel(code, name);
    if (!ldc_kernel_code_read_parameters(kernel, description))
        return false;
    kernel->unanalyzed = ldc_code_keep_string(code, ldc_json_string(description, "unanalyzed"));
    if (!kernel->unanalyzed)
        kernel->slice =
            ldc_slice_read(kernel, ldc_json_member(description, "slice", json_type_object));
    return kernel->unanalyzed || kernel->slice;
}

LdcCode *ldc_code_new(json_object *reply, const LdcUnit *units, size_t unit_count, GError **error)
{
    const char *reason = ldc_json_string(reply, "error");
    if (reason) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "%.*s", (int)strcspn(reason, "\n"),
                    reason);
        return NULL;
    }
    LdcCode *code = ldc_code_new_empty();
    for (const LdcUnit *unit = units; unit < units + unit_count; unit++) {
        ldc_code_add_file(code, NULL, unit->source);
        for (size_t i = 0; i < unit->header_count; i++)
            ldc_code_add_file(code, unit->headers[i].path, unit->headers[i].text);
    }

    size_t count;
    json_object *kernels = ldc_json_array(reply, "kernels", &count);
    bool valid = kernels != NULL;
    for (size_t i = 0; valid && i < count; i++)
        valid = add_kernel(code, json_object_array_get_idx(kernels, i));
    if (!valid) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    "ldchecker-compile gave no valid answer");
        g_clear_pointer(&code, ldc_code_unref);
    }
    return code;
}

static char *copy_line(const char *text, unsigned number)
{
    if (number == 0)
        return g_strdup("");
    for (; number > 1 && *text; number--) {
        text += strcspn(text, "\r\n");
        if (*text)
            text += text[0] == '\r' && text[1] == '\n' ? 2 : 1;
    }
    text += strspn(text, " \t");
    size_t length = MIN(strcspn(text, "\r\n"), SHOWN_LINE_BYTES);
    return g_strstrip(g_utf8_make_valid(text, (gssize)length));
}

void ldc_code_locate(LdcCode *code, unsigned file, unsigned line, LdcWitness *witness)
{
    LdcSourceFile *source = &g_array_index(code->files, LdcSourceFile, file);
    if (!source->lines)
        source->lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    char *text = g_hash_table_lookup(source->lines, GUINT_TO_POINTER(line));
    if (!text) {
        text = copy_line(source->text, line);
        g_hash_table_insert(source->lines, GUINT_TO_POINTER(line), text);
    }
    witness->file = source->path;
    witness->line = line;
    witness->text = text;
}

LdcKernelCode *ldc_code_find_kernel(LdcCode *code, const char *name)
{
    return g_hash_table_lookup(code->kernels, name);
}

const LdcParameter *ldc_kernel_code_parameters(const LdcKernelCode *kernel, size_t *count)
{
    *count = kernel->parameter_count;
    return kernel->parameters;
}

const char *ldc_kernel_code_unanalyzed(const LdcKernelCode *kernel)
{
    return kernel->unanalyzed;
}

bool ldc_kernel_code_follows_stored_pointers(const LdcKernelCode *kernel)
{
    return kernel->slice && kernel->slice->follows_stored_pointers;
}

bool ldc_kernel_code_reads_variables(const LdcKernelCode *kernel)
{
    return kernel->slice && kernel->slice->reads_variables;
}

bool ldc_kernel_code_is_atomic(const LdcKernelCode *kernel, size_t parameter,
                               LdcDirection direction)
{
    const LdcSlice *slice = kernel ? kernel->slice : NULL;
    if (!slice || parameter >= kernel->parameter_count || slice->lost[parameter])
        return false;
    for (int i = 0; i < slice->access_count; i++) {
        const LdcAccess *access = &slice->accesses[i];
        if (access->parameter == parameter && access->direction == direction &&
            !(access->flags & (LDC_ACCESS_ATOMIC | LDC_ACCESS_DETAILS)))
            return false;
    }
    return true;
}

static bool may_listen(const LdcSlice *slice)
{
    for (int i = 0; i < slice->access_count; i++) {
        if (slice->accesses[i].direction == LDC_READ &&
            slice->accesses[i].flags & LDC_ACCESS_ATOMIC)
            return true;
    }
    // Its flag may be a __device__ variable, which is no parameter's.
    return slice->fences_device;
}

bool ldc_kernel_code_may_signal(const LdcKernelCode *kernel, const LdcKernelCode *listener)
{
    const LdcSlice *slice = kernel ? kernel->slice : NULL;
    return slice && (slice->fences_system || (slice->fences_device && listener && listener->slice &&
                                              may_listen(listener->slice)));
}
