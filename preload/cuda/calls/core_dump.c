// A dump is an ELF file of tables. Each table's section names its parent's by `sh_link`, and the
// row there by `sh_info`: lanes belong to a warp, that to a block, and that to a processor.
#include "preload/cuda/calls/core_dump.h"

#include "tracepoints/fat_binary.h"

#include <stdio.h>

#define TYPE(number) (SHT_LOUSER + (number))
#define RELOCATED_IMAGE TYPE(7)
#define BACKTRACE TYPE(8)
#define PROCESSORS TYPE(11)
#define GRIDS TYPE(12)
#define LANES TYPE(15)
#define MODULES TYPE(16)
#define PARAMETERS TYPE(18)

// The starts of rows, which later drivers lengthen.
struct grid {
    uint64_t id, context, function, entry, module, reserved, parameters;
    uint32_t type, origin, status, registers, blocks[3], threads[3];
};
struct processor {
    uint32_t id, padding, exception, has_pc;
    uint64_t pc;
};
struct block {
    uint64_t grid;
    uint32_t index[3];
};
struct warp {
    uint64_t pc;
    uint32_t id, valid, active, is_broken, has_pc;
};
struct lane {
    uint64_t pc, offset;
    uint32_t id, index[3], exception;
};
struct frame {
    uint64_t offset, address;
};

struct dump {
    const char *bytes;
    size_t size, sections;
};

static Elf64_Shdr section_of(const struct dump *dump, size_t index)
{
    return trace_elf_section(dump->bytes, dump->size, index);
}

// Members that the dump's rows lack become zero. Returns false past the last row.
static bool read_row(const struct dump *dump, Elf64_Shdr table, size_t index, void *row,
                     size_t size)
{
    memset(row, 0, size);
    if (!table.sh_entsize || index >= table.sh_size / table.sh_entsize)
        return false;
    memcpy(row, dump->bytes + table.sh_offset + index * table.sh_entsize,
           size < table.sh_entsize ? size : table.sh_entsize);
    return true;
}

// Reads the row that the table belongs to, and returns that row's table.
static Elf64_Shdr read_parent(const struct dump *dump, Elf64_Shdr table, void *row, size_t size)
{
    Elf64_Shdr parent = section_of(dump, table.sh_link);
    read_row(dump, parent, table.sh_info, row, size);
    return parent;
}

static Elf64_Shdr find_child(const struct dump *dump, uint32_t type, size_t table, size_t row)
{
    for (size_t i = 1; i < dump->sections; i++) {
        Elf64_Shdr section = section_of(dump, i);
        if (section.sh_type == type && section.sh_link == table && section.sh_info == row)
            return section;
    }
    return (Elf64_Shdr){0};
}

static void copy_string(const char *file, Elf64_Shdr strings, uint64_t offset, char *text,
                        size_t size)
{
    if (offset < strings.sh_size)
        snprintf(text, size, "%.*s",
                 (int)(strings.sh_size - offset < size ? strings.sh_size - offset : size),
                 file + strings.sh_offset + offset);
}

static void add_frame(struct dumped_fault *fault, uint64_t address)
{
    if (fault->frame_count < TRACE_MAX_FRAMES)
        fault->frames[fault->frame_count++] = address;
}

static void name_kernel(struct dumped_fault *fault, uint64_t entry)
{
    const struct dump module = {.bytes = fault->module, .size = fault->module_size};
    Elf64_Shdr symbols = trace_elf_find(module.bytes, module.size, ".symtab");
    Elf64_Sym symbol;
    for (size_t i = 0; read_row(&module, symbols, i, &symbol, sizeof symbol); i++) {
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value == entry)
            copy_string(module.bytes, section_of(&module, symbols.sh_link), symbol.st_name,
                        fault->symbol, sizeof fault->symbol);
    }
    fault->has_lines = trace_elf_find(module.bytes, module.size, ".debug_line").sh_size > 0;
}

static void read_module(const struct dump *dump, const struct grid *grid,
                        struct dumped_fault *fault)
{
    for (size_t i = 1; i < dump->sections && !fault->symbol[0]; i++) {
        Elf64_Shdr image = section_of(dump, i);
        uint64_t handle;
        if (image.sh_type != RELOCATED_IMAGE ||
            read_parent(dump, image, &handle, sizeof handle).sh_type != MODULES ||
            handle != grid->module)
            continue;
        fault->module = dump->bytes + image.sh_offset;
        fault->module_size = image.sh_size;
        name_kernel(fault, grid->entry);
    }
}

// `lane` is NULL where only the block is known.
static void read_grid(const struct dump *dump, const struct block *block, const struct lane *lane,
                      struct dumped_fault *fault)
{
    for (size_t i = 1; i < dump->sections; i++) {
        Elf64_Shdr table = section_of(dump, i);
        struct grid grid;
        for (size_t row = 0;
             table.sh_type == GRIDS && read_row(dump, table, row, &grid, sizeof grid); row++) {
            // A fault that has no block is the only grid's.
            if (block ? grid.id != block->grid : table.sh_size != table.sh_entsize)
                continue;
            for (size_t axis = 0; axis < 3; axis++) {
                fault->global[axis] = (uint64_t)grid.blocks[axis] * grid.threads[axis];
                if (block && lane)
                    fault->item[axis] =
                        (uint64_t)block->index[axis] * grid.threads[axis] + lane->index[axis];
            }
            fault->has_item = lane != NULL;
            Elf64_Shdr values = find_child(dump, PARAMETERS, i, row);
            size_t size =
                values.sh_size < sizeof fault->values ? values.sh_size : sizeof fault->values;
            memcpy(fault->values, dump->bytes + values.sh_offset, size);
            fault->value_count = (uint32_t)(size + 7) / 8;
            read_module(dump, &grid, fault);
            return;
        }
    }
}

static bool read_faulted_lane(const struct dump *dump, size_t index, struct dumped_fault *fault)
{
    Elf64_Shdr lanes = section_of(dump, index);
    struct lane lane = {0};
    size_t row = 0;
    while (lanes.sh_type == LANES && read_row(dump, lanes, row, &lane, sizeof lane) &&
           !lane.exception)
        row++;
    if (!lane.exception)
        return false;
    struct warp warp;
    struct block block;
    read_parent(dump, read_parent(dump, lanes, &warp, sizeof warp), &block, sizeof block);
    // A lane's own address is that of the instruction that it would have run next.
    add_frame(fault, warp.has_pc ? warp.pc : lane.pc - 1);
    Elf64_Shdr frames = find_child(dump, BACKTRACE, index, row);
    struct frame frame;
    // A return address is that of the instruction after the call.
    for (size_t i = 0; read_row(dump, frames, i, &frame, sizeof frame); i++)
        add_frame(fault, frame.address - 1);
    read_grid(dump, &block, &lane, fault);
    return true;
}

// The warp may have exited before the fault was noticed.
static bool read_faulted_processor(const struct dump *dump, size_t index,
                                   struct dumped_fault *fault)
{
    Elf64_Shdr table = section_of(dump, index);
    struct processor processor = {0};
    for (size_t row = 0; table.sh_type == PROCESSORS && !processor.exception &&
                         read_row(dump, table, row, &processor, sizeof processor);)
        row++;
    if (!processor.exception)
        return false;
    if (processor.has_pc)
        add_frame(fault, processor.pc);
    read_grid(dump, NULL, NULL, fault);
    return true;
}

void core_dump_read(const char *bytes, size_t size, struct dumped_fault *fault)
{
    Elf64_Ehdr header;
    if (size < sizeof header)
        return;
    memcpy(&header, bytes, sizeof header);
    // There may be more sections than the header can count.
    const struct dump dump = {
        bytes, size, header.e_shoff < size ? (size - header.e_shoff) / sizeof(Elf64_Shdr) : 0};
    for (size_t i = 1; i < dump.sections; i++) {
        if (read_faulted_lane(&dump, i, fault))
            return;
    }
    for (size_t i = 1; i < dump.sections && !read_faulted_processor(&dump, i, fault);)
        i++;
}
