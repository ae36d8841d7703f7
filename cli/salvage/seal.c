// Keeps each file's size and a sum for each block as a GVariant, followed by a sum of that.
#include "cli/salvage/seal.h"
#include "cli/common/memory.h"

#include <string.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SEAL_TYPE "a{s(tau)}"

static uint32_t sum_of(const void *bytes, size_t size)
{
    return size ? (uint32_t)XXH3_64bits(bytes, size) : 0;
}

static uint32_t sum_of_block(const LdcTraceFile *file, size_t start)
{
    // Blocks are summed in order. Giving back those behind keeps memory from growing with the file.
    enum { RESIDENT_BYTES = 4 << 20 };
    if (start && start % RESIDENT_BYTES == 0)
        madvise((void *)(file->bytes + start - RESIDENT_BYTES), RESIDENT_BYTES, MADV_DONTNEED);
    return sum_of(file->bytes + start, MIN(LDC_BLOCK_BYTES, file->size - start));
}

// Opening a pipe would wait for ever.
static GMappedFile *map_file(const char *trace, const char *name)
{
    g_autofree char *path = g_build_filename(trace, name, NULL);
    g_autoptr(GError) error = NULL;
    GMappedFile *mapping =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, &error) : NULL;
    if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOMEM))
        ldc_memory_refuse();
    return mapping;
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *ldc_stream_names(const char *trace)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(trace, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(trace, name, NULL);
        if (name[0] != '.' && !g_str_equal(name, "metadata") && g_utf8_validate(name, -1, NULL) &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, compare_names);
    return names;
}

static void add_file(GVariantBuilder *seal, const char *trace, const char *name)
{
    g_auto(LdcTraceFile) file = ldc_trace_file_open(trace, name, NULL);
    g_autoptr(GArray) sums = g_array_new(false, false, sizeof(uint32_t));
    for (size_t start = 0; start < file.size; start += LDC_BLOCK_BYTES) {
        uint32_t sum = sum_of_block(&file, start);
        g_array_append_val(sums, sum);
    }
    g_variant_builder_add(
        seal, "{s(t@au)}", name, (guint64)file.size,
        g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, sums->data, sums->len, sizeof(uint32_t)));
}

static bool store(GVariantBuilder *builder, const char *trace, GError **error)
{
    g_autoptr(GVariant) seal = g_variant_ref_sink(g_variant_builder_end(builder));
    size_t size = g_variant_get_size(seal);
    g_autofree char *bytes = g_malloc(size + sizeof(uint32_t));
    g_variant_store(seal, bytes);
    uint32_t sum = sum_of(bytes, size);
    memcpy(bytes + size, &sum, sizeof sum);
    g_autofree char *path = g_build_filename(trace, LDC_SEAL_NAME, NULL);
    return g_file_set_contents_full(path, bytes, (gssize)(size + sizeof sum),
                                    G_FILE_SET_CONTENTS_NONE, 0660, error);
}

bool ldc_seal_write(const char *trace, GError **error)
{
    GVariantBuilder builder;
    g_variant_builder_init(&builder, G_VARIANT_TYPE(SEAL_TYPE));
    add_file(&builder, trace, "metadata");
    g_autoptr(GPtrArray) names = ldc_stream_names(trace);
    for (guint i = 0; i < names->len; i++)
        add_file(&builder, trace, names->pdata[i]);
    return store(&builder, trace, error);
}

bool ldc_seal_exists(const char *trace)
{
    g_autofree char *path = g_build_filename(trace, LDC_SEAL_NAME, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool ldc_seal_is_current(const char *trace)
{
    g_autoptr(GVariant) seal = ldc_seal_read(trace);
    g_autoptr(GPtrArray) names = ldc_stream_names(trace);
    g_ptr_array_add(names, g_strdup("metadata"));
    for (guint i = 0; seal && i < names->len; i++) {
        g_auto(LdcTraceFile) file = ldc_trace_file_open(trace, names->pdata[i], seal);
        if (!file.sums || file.size > file.sealed_size)
            return false;
    }
    return seal != NULL;
}

void ldc_seal_remove_file(const char *trace, const char *name)
{
    g_autoptr(GVariant) seal = ldc_seal_read(trace);
    if (!seal)
        return;
    GVariantBuilder builder;
    g_variant_builder_init(&builder, G_VARIANT_TYPE(SEAL_TYPE));
    for (size_t i = 0; i < g_variant_n_children(seal); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(seal, i);
        g_autoptr(GVariant) key = g_variant_get_child_value(entry, 0);
        if (!g_str_equal(g_variant_get_string(key, NULL), name))
            g_variant_builder_add_value(&builder, entry);
    }
    store(&builder, trace, NULL);
}

GVariant *ldc_seal_read(const char *trace)
{
    g_autoptr(GMappedFile) mapping = map_file(trace, LDC_SEAL_NAME);
    uint32_t sum;
    if (!mapping || g_mapped_file_get_length(mapping) <= sizeof sum)
        return NULL;
    const char *bytes = g_mapped_file_get_contents(mapping);
    size_t size = g_mapped_file_get_length(mapping) - sizeof sum;
    memcpy(&sum, bytes + size, sizeof sum);
    if (sum != sum_of(bytes, size))
        return NULL;
    g_autoptr(GBytes) copy = g_bytes_new(bytes, size);
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(SEAL_TYPE), copy, false));
}

LdcTraceFile ldc_trace_file_open(const char *trace, const char *name, GVariant *seal)
{
    LdcTraceFile file = {.mapping = map_file(trace, name)};
    if (file.mapping) {
        file.bytes = (const uint8_t *)g_mapped_file_get_contents(file.mapping);
        file.size = g_mapped_file_get_length(file.mapping);
    }
    if (seal)
        g_variant_lookup(seal, name, "(t@au)", &file.sealed_size, &file.sums);
    return file;
}

void ldc_trace_file_close(LdcTraceFile *file)
{
    g_clear_pointer(&file->mapping, g_mapped_file_unref);
    g_clear_pointer(&file->sums, g_variant_unref);
}

size_t ldc_trace_file_sound(const LdcTraceFile *file, size_t offset, size_t wanted)
{
    size_t present = offset < file->size ? MIN(wanted, file->size - offset) : 0;
    if (!file->sums || !present)
        return present;
    size_t count;
    const uint32_t *sums = g_variant_get_fixed_array(file->sums, &count, sizeof *sums);
    for (size_t block = offset / LDC_BLOCK_BYTES; block * LDC_BLOCK_BYTES < offset + present;
         block++) {
        size_t start = block * LDC_BLOCK_BYTES;
        // What a cut has left of a block has no sum to match.
        bool is_cut = file->size < MIN(file->sealed_size, start + LDC_BLOCK_BYTES);
        if (block >= count || (!is_cut && sums[block] != sum_of_block(file, start)))
            return MAX(start, offset) - offset;
    }
    return present;
}
