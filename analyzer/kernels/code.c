// Owns the memory of an analyzed program, and answers what holds for every launch of its kernels.
#include "analyzer/kernels/code.h"
#include "analyzer/kernels/slice.h"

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
    if (kernel->questions)
        kernel->free_questions(kernel->questions);
    if (kernel->simulations)
        kernel->free_simulations(kernel->simulations);
    g_free(kernel);
}

static void file_clear(void *data)
{
    LdcSourceFile *file = data;
    g_clear_pointer(&file->lines, g_hash_table_unref);
    g_clear_pointer(&file->origins, g_hash_table_unref);
}

void ldc_code_unref(LdcCode *code)
{
    if (!code || --code->references > 0)
        return;
    g_hash_table_unref(code->kernels);
    g_array_unref(code->files);
    g_ptr_array_unref(code->allocated);
    g_clear_pointer(&code->hints, g_ptr_array_unref);
    g_clear_pointer(&code->candidates, g_ptr_array_unref);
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
    LdcCode *code = g_new0(LdcCode, 1);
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
    witness->code = code;
    witness->source = file;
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

const char *const *ldc_kernel_code_variables(const LdcKernelCode *kernel)
{
    static const char *const none[] = {NULL};
    return kernel && kernel->variables ? kernel->variables : none;
}

void ldc_kernel_code_fit_grid(const LdcKernelCode *kernel, LdcGrid *grid)
{
    if (!kernel || !kernel->block[0])
        return;
    bool has_block = grid->local[0] != 1 || grid->local[1] != 1 || grid->local[2] != 1;
    for (unsigned i = 0; i < 3; i++) {
        if (!has_block)
            grid->global[i] *= grid->local[i] = MAX(kernel->block[i], 1);
        grid->global[i] *= MAX(kernel->cluster[i], 1);
        grid->dimensions = grid->global[i] > 1 ? MAX(grid->dimensions, i + 1) : grid->dimensions;
    }
}

bool ldc_kernel_code_is_tiled(const LdcKernelCode *kernel)
{
    return kernel->is_tiled;
}

bool ldc_kernel_code_may_trap(const LdcKernelCode *kernel)
{
    return kernel->slice && kernel->slice->traps;
}

bool ldc_kernel_code_may_trigger(const LdcKernelCode *kernel)
{
    return kernel->slice && kernel->slice->triggers;
}

bool ldc_kernel_code_is_atomic(const LdcKernelCode *kernel, size_t parameter,
                               LdcDirection direction)
{
    const LdcKernelSlice *slice = kernel ? kernel->slice : NULL;
    if (!slice || parameter >= kernel->parameter_count || slice->lost[parameter])
        return false;
    for (int i = 0; i < slice->access_count; i++) {
        const LdcSliceAccess *access = &slice->accesses[i];
        if (access->parameter == parameter && access->direction == direction &&
            !(access->flags & (LDC_ACCESS_ATOMIC | LDC_ACCESS_DETAILS)))
            return false;
    }
    return true;
}

static bool may_listen(const LdcKernelSlice *slice)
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
    const LdcKernelSlice *slice = kernel ? kernel->slice : NULL;
    return slice && (slice->fences_system || (slice->fences_device && listener && listener->slice &&
                                              may_listen(listener->slice)));
}
