// Reads source lines and inlined calls from DWARF.
#include "analyzer/symbols/debuginfo.h"

#include "analyzer/symbols/variables.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum { MAX_DEPTH = 256 };

// One stretch of the code of a compilation unit or a function.
typedef struct {
    Dwarf_Addr start, end;
    Dwarf_Die die;
} Range;

struct LdcDwarf {
    Dwarf *handle;
    GArray *units;           // of Range; made here since Clang writes no .debug_aranges
    GHashTable *functions;   // a unit's Dwarf_CU -> GArray of Range, made on first use
    LdcVariables *variables; // likewise
};

static void add_ranges(GArray *ranges, Dwarf_Die *die)
{
    Range range = {.die = *die};
    Dwarf_Addr base;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0;)
        if (range.start != 0) // where linkers put the code that they have dropped
            g_array_append_val(ranges, range);
}

static Dwarf_Die *find_range(GArray *ranges, Dwarf_Addr address)
{
    for (guint i = 0; i < ranges->len; i++) {
        Range *range = &g_array_index(ranges, Range, i);
        if (range->start <= address && address < range->end)
            return &range->die;
    }
    return NULL;
}

LdcDwarf *ldc_dwarf_open(Elf *elf)
{
    Dwarf *handle = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!handle)
        return NULL;
    LdcDwarf *dwarf = g_new0(LdcDwarf, 1);
    dwarf->handle = handle;
    dwarf->units = g_array_new(false, false, sizeof(Range));
    dwarf->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(handle, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_ranges(dwarf->units, &die);
    if (dwarf->units->len == 0)
        g_clear_pointer(&dwarf, ldc_dwarf_free);
    return dwarf;
}

void ldc_dwarf_free(LdcDwarf *dwarf)
{
    g_hash_table_unref(dwarf->functions);
    g_clear_pointer(&dwarf->variables, ldc_variables_free);
    g_array_unref(dwarf->units);
    dwarf_end(dwarf->handle);
    g_free(dwarf);
}

// Visits all children, as lambdas and OpenMP regions are nested in functions that do not hold their
// code.
static void collect_functions(Dwarf_Die *parent, GArray *ranges, unsigned depth)
{
    Dwarf_Die die;
    if (depth == MAX_DEPTH || dwarf_child(parent, &die) != 0)
        return;
    do {
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            add_ranges(ranges, &die);
        collect_functions(&die, ranges, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static Dwarf_Die *function_at(LdcDwarf *dwarf, Dwarf_Die *unit, Dwarf_Addr address)
{
    GArray *ranges = g_hash_table_lookup(dwarf->functions, unit->cu);
    if (!ranges) {
        ranges = g_array_new(false, false, sizeof(Range));
        collect_functions(unit, ranges, 0);
        g_hash_table_insert(dwarf->functions, unit->cu, ranges);
    }
    return find_range(ranges, address);
}

// Moves `scope` to its child that holds `address`, if there is one.
static bool descend(Dwarf_Die *scope, Dwarf_Addr address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

// libdw puts the compiler's working directory before the names that were relative to it.
static const char *as_given(Dwarf_Die *unit, const char *path)
{
    const char *source = text_of(unit, DW_AT_name), *directory = text_of(unit, DW_AT_comp_dir);
    if (!directory || (source && g_path_is_absolute(source)) || !g_str_has_prefix(path, directory))
        return path;
    const char *rest = path + strlen(directory);
    return rest[0] == '/' ? rest + 1 : path;
}

// Line 0 marks code that the compiler could not place.
static void place(LdcFrame *frame, Dwarf_Die *unit, const char *path, Dwarf_Word line)
{
    if (path && line > 0 && line <= G_MAXINT) {
        frame->file = as_given(unit, path);
        frame->line = (unsigned)line;
    }
}

static void place_at_inlined_call(LdcFrame *frame, Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Files *files;
    Dwarf_Word file, line;
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0 && number_of(call, DW_AT_call_file, &file) &&
        number_of(call, DW_AT_call_line, &line))
        place(frame, unit, dwarf_filesrc(files, file, NULL, NULL), line);
}

static void place_at_address(LdcFrame *frame, Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0)
        place(frame, unit, dwarf_linesrc(row, NULL, NULL), (Dwarf_Word)line);
}

void ldc_dwarf_describe(LdcDwarf *dwarf, uint64_t address, GArray *frames)
{
    Dwarf_Die *unit = find_range(dwarf->units, address);
    if (!unit)
        return;
    LdcFrame frame = {0};
    Dwarf_Die *function = function_at(dwarf, unit, address);
    if (function) {
        Dwarf_Die scope = *function;
        frame.function = text_of(&scope, DW_AT_name);
        for (unsigned depth = 0; depth < MAX_DEPTH && descend(&scope, address); depth++) {
            if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
                continue;
            place_at_inlined_call(&frame, unit, &scope);
            g_array_prepend_val(frames, frame);
            frame = (LdcFrame){.function = text_of(&scope, DW_AT_name)};
        }
    }
    place_at_address(&frame, unit, address);
    g_array_prepend_val(frames, frame);
}

const char *ldc_dwarf_find_type(LdcDwarf *dwarf, const char *expression, const char *file,
                                unsigned line)
{
    if (!dwarf->variables)
        dwarf->variables = ldc_variables_new(dwarf->handle);
    return ldc_variables_find_type(dwarf->variables, expression, file, line);
}
