// Reads the names of parameters from the DWARF 2 that nvcc -G writes into PTX as lists of numbers.
//
// That form is not documented. Known to hold for nvcc 13.0.
#include "analyzer/kernels/frontends/cuda/ptx.h"

#include <dwarf.h>

enum { UNIT_HEADER_BYTES = 11, MOST_ATTRIBUTES = 64 };

typedef struct {
    const uint8_t *at, *end;
} Reader;

typedef struct {
    uint64_t tag;
    bool has_children;
    const char *name, *symbol;
} Entry;

// Turns a section's lists of numbers into bytes. The value of a label does not matter, as no name
// depends on it.
static GByteArray *assemble(const char *text)
{
    GByteArray *bytes = g_byte_array_new();
    unsigned size = 0;
    bool expects_value = false;
    for (LdcToken token;
         text && (token = ldc_ptx_next_token(&text)).length && *token.start != '}';) {
        if (expects_value) {
            uint64_t value = GUINT64_TO_LE(g_ascii_strtoull(token.start, NULL, 0));
            g_byte_array_append(bytes, (const uint8_t *)&value, size);
        }
        bool is_directive = g_str_has_prefix(token.start, ".b") && g_ascii_isdigit(token.start[2]);
        if (is_directive)
            size = (unsigned)MIN(g_ascii_strtoull(token.start + 2, NULL, 10) / 8, 8);
        expects_value = is_directive || *token.start == ',';
    }
    g_byte_array_append(bytes, (const uint8_t *)"", 1); // ends a string that is cut off
    return bytes;
}

static void skip(Reader *reader, uint64_t size)
{
    reader->at += MIN(size, (uint64_t)(reader->end - reader->at));
}

static uint64_t read_fixed(Reader *reader, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size && reader->at < reader->end; i++)
        value |= (uint64_t)*reader->at++ << 8 * i;
    return value;
}

static uint64_t read_number(Reader *reader)
{
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80 && shift < 64; shift += 7) {
        byte = read_fixed(reader, 1);
        value |= (byte & 0x7f) << shift;
    }
    return value;
}

static bool skip_value(Reader *reader, uint64_t form)
{
    static const uint8_t sizes[] = {
        [DW_FORM_addr] = 8,  [DW_FORM_data1] = 1,    [DW_FORM_data2] = 2,
        [DW_FORM_data4] = 4, [DW_FORM_data8] = 8,    [DW_FORM_flag] = 1,
        [DW_FORM_strp] = 4,  [DW_FORM_ref_addr] = 8, [DW_FORM_ref4] = 4};
    if (form == DW_FORM_string)
        skip(reader, strlen((const char *)reader->at) + 1);
    else if (form == DW_FORM_udata || form == DW_FORM_sdata)
        read_number(reader);
    else if (form == DW_FORM_block1 || form == DW_FORM_block2)
        skip(reader, read_fixed(reader, form == DW_FORM_block1 ? 1 : 2));
    else if (form < G_N_ELEMENTS(sizes) && sizes[form])
        skip(reader, sizes[form]);
    else
        return false;
    return true;
}

static bool read_entry(Reader *info, Reader layout, Entry *entry)
{
    *entry = (Entry){.tag = read_number(&layout)};
    entry->has_children = read_fixed(&layout, 1);
    for (int i = 0; i < MOST_ATTRIBUTES; i++) {
        uint64_t attribute = read_number(&layout), form = read_number(&layout);
        if (form == DW_FORM_string && attribute == DW_AT_name)
            entry->name = (const char *)info->at;
        if (form == DW_FORM_string &&
            (attribute == DW_AT_MIPS_linkage_name || attribute == DW_AT_linkage_name))
            entry->symbol = (const char *)info->at;
        if (!attribute || !skip_value(info, form))
            return !attribute;
    }
    return false;
}

GHashTable *ldc_ptx_module_read_names(const LdcPtxModule *module)
{
    GHashTable *functions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GByteArray) abbreviations = assemble(module->debug_abbreviations);
    g_autoptr(GByteArray) bytes = assemble(module->debug_info);
    g_autoptr(GPtrArray) layouts = g_ptr_array_new();
    Reader table = {abbreviations->data, abbreviations->data + abbreviations->len - 1};
    while (read_number(&table) == layouts->len + 1) {
        g_ptr_array_add(layouts, (void *)table.at);
        read_number(&table);
        skip(&table, 1);
        for (uint64_t attribute = 1; attribute; read_number(&table))
            attribute = read_number(&table);
    }

    Reader info = {bytes->data, bytes->data + bytes->len - 1};
    skip(&info, UNIT_HEADER_BYTES);
    GPtrArray *names = NULL;
    for (int depth = 0, names_depth = 0; info.at < info.end && depth >= 0;) {
        uint64_t code = read_number(&info);
        Entry entry = {0};
        if (code > layouts->len ||
            (code && !read_entry(&info, (Reader){layouts->pdata[code - 1], table.end}, &entry)))
            break;
        if (depth < names_depth)
            names = NULL;
        if (entry.tag == DW_TAG_subprogram && entry.symbol &&
            g_hash_table_contains(module->entries, entry.symbol)) {
            names = g_ptr_array_new_with_free_func(g_free);
            names_depth = depth + 1;
            g_hash_table_insert(functions, g_strdup(entry.symbol), names);
        } else if (entry.tag == DW_TAG_formal_parameter && names && depth == names_depth) {
            g_ptr_array_add(names, g_utf8_make_valid(entry.name ? entry.name : "", -1));
        }
        depth += code ? entry.has_children : -1;
    }
    return functions;
}
