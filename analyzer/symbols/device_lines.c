// Reads the line tables alone, since `nvcc -lineinfo` writes nothing else.
#include "analyzer/symbols/device_lines.h"

#include <elfutils/libdw.h>

enum { MAX_INLINING = 64 };

// The last row at or before the address, within one sequence.
static Dwarf_Line *find_row(Dwarf_Lines *lines, size_t count, uint64_t address)
{
    Dwarf_Line *found = NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr start;
        bool is_end = false;
        if (dwarf_lineaddr(line, &start) != 0 || dwarf_lineendsequence(line, &is_end) != 0)
            return NULL;
        if (start > address)
            return found;
        found = is_end ? NULL : line;
    }
    return NULL;
}

unsigned ldc_find_device_line(GBytes *image, uint64_t address, bool (*is_header)(const char *file),
                              char **file)
{
    size_t size, count;
    g_autofree char *copy = g_bytes_unref_to_data(g_bytes_ref(image), &size); // libelf may write
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(copy, size);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *lines = NULL;
    Dwarf_Line *row = NULL;
    for (Dwarf_Off at = 0;
         dwarf && !row && dwarf_next_lines(dwarf, at, &at, &unit, NULL, NULL, &lines, &count) == 0;)
        row = find_row(lines, count, address);
    int number = 0;
    for (size_t depth = 0; row && depth < MAX_INLINING; depth++) {
        const char *path = dwarf_linesrc(row, NULL, NULL);
        if (path && dwarf_lineno(row, &number) == 0) {
            g_free(*file);
            *file = g_utf8_make_valid(path, -1);
        }
        row = path && is_header(path) ? dwarf_linecontext(lines, row) : NULL;
    }
    dwarf_end(dwarf);
    elf_end(elf);
    return (unsigned)MAX(number, 0);
}
