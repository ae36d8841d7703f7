// Reads versioned dynamic symbols with libelf, and asks ldd for libraries.
#include "cli/launcher/linkage.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { VERSION_INDEX = 0x7fff };

typedef struct {
    Elf_Data *data; // NULL where the file has no such section
    size_t strings, count;
} Table;

static Table find_table(Elf *elf, GElf_Word type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return (Table){elf_getdata(section, NULL), header.sh_link, header.sh_info};
    }
    return (Table){0};
}

static void name_needed_versions(Elf *elf, const char *library, GHashTable *versions)
{
    Table table = find_table(elf, SHT_GNU_verneed);
    GElf_Verneed file;
    for (size_t at = 0; at <= INT_MAX && gelf_getverneed(table.data, (int)at, &file);
         at += file.vn_next) {
        const char *name = elf_strptr(elf, table.strings, file.vn_file);
        GElf_Vernaux version;
        for (size_t next = at + file.vn_aux;
             name && g_str_has_prefix(name, library) && next <= INT_MAX &&
             gelf_getvernaux(table.data, (int)next, &version);
             next += version.vna_next) {
            g_hash_table_insert(versions, GUINT_TO_POINTER(version.vna_other & VERSION_INDEX),
                                elf_strptr(elf, table.strings, version.vna_name));
            if (!version.vna_next)
                break;
        }
        if (!file.vn_next)
            break;
    }
}

static void name_defined_versions(Elf *elf, GHashTable *versions)
{
    Table table = find_table(elf, SHT_GNU_verdef);
    GElf_Verdef version;
    GElf_Verdaux name;
    for (size_t at = 0; at <= INT_MAX && gelf_getverdef(table.data, (int)at, &version) &&
                        gelf_getverdaux(table.data, (int)(at + version.vd_aux), &name);
         at += version.vd_next) {
        g_hash_table_insert(versions, GUINT_TO_POINTER(version.vd_ndx),
                            elf_strptr(elf, table.strings, name.vda_name));
        if (!version.vd_next)
            break;
    }
}

// `library` is NULL for the file's own.
static GPtrArray *list_symbols(const char *path, const char *library)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return names;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    g_autoptr(GHashTable) versions = g_hash_table_new(NULL, NULL);
    if (library)
        name_needed_versions(elf, library, versions);
    else
        name_defined_versions(elf, versions);
    Table symbols = find_table(elf, SHT_DYNSYM), indices = find_table(elf, SHT_GNU_versym);
    GElf_Sym symbol;
    GElf_Versym index;
    for (int i = 0;
         gelf_getsym(symbols.data, i, &symbol) && gelf_getversym(indices.data, i, &index); i++) {
        const char *version =
            g_hash_table_lookup(versions, GUINT_TO_POINTER(index & VERSION_INDEX));
        const char *name = version ? elf_strptr(elf, symbols.strings, symbol.st_name) : NULL;
        if (name)
            g_ptr_array_add(names, g_strconcat(name, "@", version, NULL));
    }
    elf_end(elf);
    close(descriptor);
    return names;
}

GPtrArray *ldc_linkage_imports(const char *path, const char *library)
{
    return list_symbols(path, library);
}

GPtrArray *ldc_linkage_exports(const char *path)
{
    return list_symbols(path, NULL);
}

GPtrArray *ldc_linkage_libraries(const char *program, const char *preload, GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    if (preload) {
        g_autofree char *all = g_strjoin(":", preload, g_getenv("LD_PRELOAD"), NULL);
        environment = g_environ_setenv(environment, "LD_PRELOAD", all, true);
    }
    // Through a link, $ORIGIN would be another folder than when the program runs.
    g_autofree char *real = realpath(program, NULL);
    g_autofree char *output = NULL;
    if (!g_spawn_sync(NULL, (char *[]){"ldd", real ? real : (char *)program, NULL}, environment,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL,
                      NULL, error))
        return NULL;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *arrow = strstr(*line, " => "), *end = g_strrstr(*line, " (0x");
        const char *start = arrow ? arrow + strlen(" => ") : *line + strspn(*line, "\t");
        if (end && end > start)
            g_ptr_array_add(paths, g_strndup(start, (size_t)(end - start)));
    }
    return paths;
}
