// Remembers the frames of each address, and asks the address's module where they are not known.
#include "analyzer/symbols/module.h"
#include "analyzer/symbols/sites.h"

static guint hash_address(const void *key)
{
    const LdcAddress *address = key;
    return g_str_hash(address->build_id) ^ g_int64_hash(&address->offset);
}

// A build id names the code wherever the file lies, so the path counts only without one.
static gboolean equal_addresses(const void *left, const void *right)
{
    const LdcAddress *first = left, *second = right;
    return first->offset == second->offset && g_str_equal(first->build_id, second->build_id) &&
           (first->build_id[0] || g_str_equal(first->module, second->module));
}

static void free_site(void *data)
{
    LdcSite *site = data;
    g_array_unref(site->frames);
    g_free(site);
}

LdcSymbols *ldc_symbols_new(void)
{
    LdcSymbols *symbols = g_new0(LdcSymbols, 1);
    symbols->sites = g_hash_table_new_full(hash_address, equal_addresses, NULL, free_site);
    symbols->modules =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ldc_module_free);
    symbols->strings = g_string_chunk_new(4096);
    return symbols;
}

void ldc_symbols_free(LdcSymbols *symbols)
{
    if (!symbols)
        return;
    g_hash_table_unref(symbols->sites);
    g_hash_table_unref(symbols->modules);
    g_string_chunk_free(symbols->strings);
    g_free(symbols);
}

void ldc_symbols_trust_unidentified(LdcSymbols *symbols)
{
    symbols->trust_unidentified = true;
}

static const char *keep(LdcSymbols *symbols, const char *text)
{
    return text ? g_string_chunk_insert_const(symbols->strings, text) : NULL;
}

LdcSite *ldc_symbols_add(LdcSymbols *symbols, const LdcAddress *address, GArray *frames)
{
    LdcSite *site = g_hash_table_lookup(symbols->sites, address);
    if (site) {
        g_array_unref(frames);
        return site;
    }
    if (frames->len == 0)
        g_array_append_vals(frames, &(LdcFrame){0}, 1);
    for (guint i = 0; i < frames->len; i++) {
        LdcFrame *frame = &g_array_index(frames, LdcFrame, i);
        frame->file = keep(symbols, frame->file);
        frame->function = keep(symbols, frame->function);
        frame->type = keep(symbols, frame->type);
    }
    site = g_new0(LdcSite, 1);
    site->address = (LdcAddress){.module = keep(symbols, address->module),
                                 .build_id = keep(symbols, address->build_id),
                                 .offset = address->offset};
    site->frames = frames;
    g_hash_table_insert(symbols->sites, &site->address, site);
    return site;
}

static LdcModule *module_of(LdcSymbols *symbols, const LdcAddress *address)
{
    g_autofree char *key = g_strconcat(address->build_id, ":", address->module, NULL);
    LdcModule *module = g_hash_table_lookup(symbols->modules, key);
    if (!module) {
        module = ldc_module_open(address->module, address->build_id, LDC_DEBUG_DIRECTORY);
        g_hash_table_insert(symbols->modules, g_steal_pointer(&key), module);
    }
    return module;
}

static GArray *describe(LdcSymbols *symbols, const LdcAddress *address)
{
    GArray *frames = g_array_new(false, false, sizeof(LdcFrame));
    // The byte before a return address belongs to the call.
    if (address->offset > 0 && (address->build_id[0] || symbols->trust_unidentified))
        ldc_module_describe(module_of(symbols, address), address->offset - 1, frames);
    return frames;
}

static LdcSite *add_lines(LdcSymbols *symbols, LdcSite *stored, const LdcAddress *address)
{
    stored->may_gain_lines = false;
    g_autoptr(GArray) frames = describe(symbols, address);
    if (!frames->len || !g_array_index(frames, LdcFrame, 0).file)
        return stored;
    g_hash_table_remove(symbols->sites, address);
    return ldc_symbols_add(symbols, address, g_steal_pointer(&frames));
}

LdcFrames ldc_symbols_resolve(LdcSymbols *symbols, const LdcAddress *address)
{
    LdcSite *site = g_hash_table_lookup(symbols->sites, address);
    if (!site)
        site = ldc_symbols_add(symbols, address, describe(symbols, address));
    else if (site->may_gain_lines)
        site = add_lines(symbols, site, address);
    return (LdcFrames){&g_array_index(site->frames, LdcFrame, 0), site->frames->len};
}
