// Finds a module's files by path and build id. libdwfl would do so too, but asks the network
// unbidden.
#include "analyzer/symbols/module.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/symbols/debuginfo.h"
#include "analyzer/symbols/debuginfod.h"

struct LdcModule {
    Elf *binary, *debug_file; // either may be NULL
    LdcDwarf *dwarf;
};

static bool has_build_id(Elf *elf, const char *expected)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    g_autoptr(GString) actual = g_string_new("");
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(actual, "%02x", ((const uint8_t *)bytes)[i]);
    return g_str_equal(actual->str, expected);
}

static Elf *open_matching(const char *path, const char *build_id)
{
    // The path comes from a trace, and opening a device or a pipe may block or have effects.
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    bool usable = elf && elf_kind(elf) == ELF_K_ELF && has_build_id(elf, build_id) &&
                  elf_cntl(elf, ELF_C_FDREAD) == 0;
    close(descriptor);
    if (usable)
        return elf;
    elf_end(elf);
    return NULL;
}

// Looks where GDB does: under the build id, then under the name that the binary links to, and then
// on a server if that is wanted.
static Elf *open_debug_file(Elf *binary, const char *path, const char *build_id,
                            const char *debug_directory)
{
    size_t digits = strspn(build_id, "0123456789abcdef");
    if (digits <= 2 || build_id[digits])
        return NULL;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(candidates, g_strdup_printf("%s/.build-id/%.2s/%s.debug", debug_directory,
                                                build_id, build_id + 2));
    GElf_Word checksum;
    const char *name = binary ? dwelf_elf_gnu_debuglink(binary, &checksum) : NULL;
    if (name) {
        g_autofree char *folder = g_path_get_dirname(path);
        g_ptr_array_add(candidates, g_build_filename(folder, name, NULL));
        g_ptr_array_add(candidates, g_build_filename(folder, ".debug", name, NULL));
        g_ptr_array_add(candidates, g_build_filename(debug_directory, folder, name, NULL));
    }
    Elf *elf = NULL;
    for (guint i = 0; !elf && i < candidates->len; i++)
        elf = open_matching(candidates->pdata[i], build_id);
    char *fetched = elf ? NULL : ldc_debuginfod_fetch(build_id);
    if (fetched)
        elf = open_matching(fetched, build_id);
    free(fetched);
    return elf;
}

LdcModule *ldc_module_open(const char *path, const char *build_id, const char *debug_directory)
{
    elf_version(EV_CURRENT);
    LdcModule *module = g_new0(LdcModule, 1);
    module->binary = open_matching(path, build_id);
    if (module->binary)
        module->dwarf = ldc_dwarf_open(module->binary);
    if (!module->dwarf)
        module->debug_file = open_debug_file(module->binary, path, build_id, debug_directory);
    if (module->debug_file)
        module->dwarf = ldc_dwarf_open(module->debug_file);
    return module;
}

void ldc_module_free(LdcModule *module)
{
    g_clear_pointer(&module->dwarf, ldc_dwarf_free);
    elf_end(module->binary);
    elf_end(module->debug_file);
    g_free(module);
}

static const char *symbol_at(Elf *elf, uint64_t address)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *table = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(table, i, &symbol); i++)
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
                address - symbol.st_value < symbol.st_size)
                return elf_strptr(elf, header.sh_link, symbol.st_name);
    }
    return NULL;
}

// The text at an address among the constants, or NULL.
static const char *constant_at(Elf *elf, uint64_t address)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
            (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC ||
            address - header.sh_addr >= header.sh_size)
            continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        size_t offset = address - header.sh_addr;
        if (!data || !data->d_buf || offset >= data->d_size)
            return NULL;
        const char *text = (const char *)data->d_buf + offset;
        return memchr(text, 0, data->d_size - offset) ? text : NULL;
    }
    return NULL;
}

// Clang writes ";file;function;line;column;;" for an OpenMP construct, and
// ";expression;file;line;column;;" for a variable. A variable's address skips the first semicolon.
static bool describe_openmp(LdcModule *module, uint64_t address, GArray *frames)
{
    const char *text = constant_at(module->binary, address);
    bool is_construct = text && *text == ';';
    g_auto(GStrv) fields = g_strsplit(text ? text + is_construct : "", ";", 4);
    guint64 line;
    if (g_strv_length(fields) < 4 ||
        !g_ascii_string_to_unsigned(fields[2], 10, 1, G_MAXINT, &line, NULL))
        return false;
    LdcFrame frame = {.file = g_intern_string(fields[!is_construct]),
                      .line = (unsigned)line,
                      .function = g_intern_string(fields[is_construct])};
    if (!is_construct && module->dwarf)
        frame.type = ldc_dwarf_find_type(module->dwarf, frame.function, frame.file, frame.line);
    g_array_append_val(frames, frame);
    return true;
}

void ldc_module_describe(LdcModule *module, uint64_t address, GArray *frames)
{
    if (describe_openmp(module, address, frames))
        return;
    if (module->dwarf)
        ldc_dwarf_describe(module->dwarf, address, frames);
    if (frames->len == 0)
        g_array_append_vals(frames, &(LdcFrame){0}, 1);
    LdcFrame *outermost = &g_array_index(frames, LdcFrame, frames->len - 1);
    if (!outermost->function)
        outermost->function = symbol_at(module->binary, address);
    if (!outermost->function)
        outermost->function = symbol_at(module->debug_file, address);
}
