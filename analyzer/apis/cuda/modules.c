// Tells a module's form from its first bytes.
#include "analyzer/apis/cuda/modules.h"

#include "tracepoints/fat_binary.h"

#include <elf.h>
#include <stdint.h>
#include <string.h>

static bool begins(const char *bytes, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

static bool is_fat(const char *bytes, size_t size)
{
    const uint32_t magic = TRACE_FAT_MAGIC;
    return size >= sizeof magic && memcmp(bytes, &magic, sizeof magic) == 0;
}

static bool holds(const char *bytes, size_t size, const char *word)
{
    return size && memmem(bytes, size, word, strlen(word));
}

static bool fits(uint64_t start, uint64_t length, size_t size)
{
    return start <= size && length <= size - start;
}

const char *ldc_module_format(const char *bytes, size_t size)
{
    if (is_fat(bytes, size))
        return "fatbin";
    if (!begins(bytes, size, ELFMAG))
        return holds(bytes, size, ".version") && holds(bytes, size, ".target") ? "ptx" : NULL;
    Elf64_Ehdr header = {.e_machine = EM_CUDA};
    memcpy(&header, bytes, size < sizeof header ? size : sizeof header);
    return header.e_machine == EM_CUDA ? "cubin" : NULL;
}

bool ldc_module_is_cut(const char *bytes, size_t size)
{
    union {
        struct trace_fat_header fat;
        Elf64_Ehdr elf;
    } header;
    memset(&header, 0, sizeof header);
    memcpy(&header, bytes, size < sizeof header ? size : sizeof header);
    if (is_fat(bytes, size))
        return size < sizeof header.fat || !fits(header.fat.header_size, header.fat.size, size);
    const Elf64_Ehdr *elf = &header.elf;
    return begins(bytes, size, ELFMAG) &&
           (size < sizeof *elf ||
            !fits(elf->e_shoff, (uint64_t)elf->e_shnum * elf->e_shentsize, size) ||
            !fits(elf->e_phoff, (uint64_t)elf->e_phnum * elf->e_phentsize, size));
}
