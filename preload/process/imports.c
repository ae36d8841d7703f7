// Rewrites entries of a loaded library's global offset table and dynamic section.
#include "preload/process/imports.h"

#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct request {
    const char *library;
    const struct import *imports;
    size_t count;
    bool drops_destructors;
};

// glibc has already added the load address to the tags that are addresses.
static uintptr_t value_of(const ElfW(Dyn) * dynamic, ElfW(Sxword) tag)
{
    while (dynamic->d_tag != DT_NULL && dynamic->d_tag != tag)
        dynamic++;
    return dynamic->d_tag == tag ? dynamic->d_un.d_ptr : 0;
}

static void rewrite(const struct request *request, uintptr_t bias, const ElfW(Dyn) * dynamic,
                    ElfW(Sxword) list_tag, ElfW(Sxword) size_tag)
{
    const ElfW(Sym) *symbols = (const void *)value_of(dynamic, DT_SYMTAB);
    const char *names = (const char *)value_of(dynamic, DT_STRTAB);
    const ElfW(Rela) *list = (const void *)value_of(dynamic, list_tag);
    if (!symbols || !names || !list)
        return;
    size_t count = request->count ? value_of(dynamic, size_tag) / sizeof *list : 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = names + symbols[ELF64_R_SYM(list[i].r_info)].st_name;
        for (size_t j = 0; j < request->count; j++) {
            if (strcmp(name, request->imports[j].name) == 0)
                __atomic_store_n((void **)(bias + list[i].r_offset),
                                 request->imports[j].replacement, __ATOMIC_RELEASE);
        }
    }
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct request *request = data;
    if (strncmp(basename(info->dlpi_name), request->library, strlen(request->library)) != 0)
        return 0;
    ElfW(Dyn) *dynamic = NULL;
    uintptr_t page_mask = -(uintptr_t)getpagesize(), read_only = 0, read_only_end = 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            dynamic = (void *)start;
        if (segment->p_type == PT_GNU_RELRO) {
            read_only = start & page_mask;
            read_only_end = (start + segment->p_memsz) & page_mask;
        }
    }
    if (!dynamic ||
        mprotect((void *)read_only, read_only_end - read_only, PROT_READ | PROT_WRITE) != 0)
        return 0;
    rewrite(request, info->dlpi_addr, dynamic, DT_JMPREL, DT_PLTRELSZ);
    rewrite(request, info->dlpi_addr, dynamic, DT_RELA, DT_RELASZ);
    for (; request->drops_destructors && dynamic->d_tag != DT_NULL; dynamic++) {
        if (dynamic->d_tag == DT_FINI_ARRAYSZ)
            dynamic->d_un.d_val = 0;
    }
    mprotect((void *)read_only, read_only_end - read_only, PROT_READ);
    return 1;
}

// Two threads must not change the protection of the same pages at once. dl_iterate_phdr() prevents
// that, as it holds the dynamic linker's lock.
bool imports_redirect(const char *library, const struct import *imports, size_t count)
{
    return dl_iterate_phdr(visit, &(struct request){library, imports, count, false});
}

bool imports_drop_destructors(const char *library)
{
    return dl_iterate_phdr(visit, &(struct request){library, .drops_destructors = true});
}
